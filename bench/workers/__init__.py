"""Programs that the benchmark starts, each in the Python environment of the engine that it drives."""
