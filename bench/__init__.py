"""Compares Ebbnet with MXNet and other runtimes. This level needs only Python's standard library."""
