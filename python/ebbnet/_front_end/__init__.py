"""Runs the stock `mxnet` package, as it is on disk, on Ebbnet and on today's Python and NumPy."""
