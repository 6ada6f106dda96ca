"""`python -m ebbnet` says which library `import mxnet` loads, and exits with 0 only if that is Ebbnet's."""

from __future__ import annotations

import importlib.util
import platform
import sys

import numpy as np

from . import __version__


def main() -> int:
    print(f"Ebbnet {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    if importlib.util.find_spec("mxnet") is None:
        print("MXNet's front end is not installed. Add it with: pip install --no-deps mxnet==1.9.1")
        return 1
    import mxnet

    is_ebbnet = hasattr(mxnet.base._LIB, "EbbGetMemoryStatistics")
    runtime = "Ebbnet" if is_ebbnet else "another library"
    print(f"mxnet {mxnet.__version__} runs on {runtime}: {mxnet.base._LIB._name}")
    return 0 if is_ebbnet else 1


if __name__ == "__main__":
    sys.exit(main())
