"""Finds and loads libmxnet.so, and turns its failures into exceptions."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from pathlib import Path


class Error(RuntimeError):
    """The library refused a model or an input, or ran out of memory."""


_EXCEPTIONS: dict[str, type[Exception]] = {
    "ValueError": ValueError,
    "TypeError": TypeError,
    "IndexError": IndexError,
    "NotImplementedError": NotImplementedError,
}


def packaged_file(name: str) -> Path:
    """A file that the build put in the package. An editable install has the package in two places."""
    for folder in sys.modules["ebbnet"].__path__:
        path = Path(folder, name)
        if path.is_file():
            return path
    raise FileNotFoundError(
        f"this copy of ebbnet has no {name}. Install it with `pip install .` in its checkout"
    )


def library_path() -> Path:
    """The library that `import mxnet` loads: MXNET_LIBRARY_PATH if that is set, or else the package's own."""
    chosen = os.environ.get("MXNET_LIBRARY_PATH")
    if not chosen:
        return packaged_file("lib/libmxnet.so")
    if not os.path.isfile(chosen):
        raise FileNotFoundError(
            f"MXNET_LIBRARY_PATH is {chosen!r}, which is not a file. Unset it to use Ebbnet"
        )
    return Path(os.path.abspath(chosen))


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    """The library of MXNet's front end, so that the two share a ledger, unless that is not Ebbnet."""
    loaded = ctypes.CDLL(str(library_path()))
    if not hasattr(loaded, "EbbGetMemoryStatistics"):
        loaded = ctypes.CDLL(str(packaged_file("lib/libmxnet.so")))
    loaded.MXGetLastError.restype = ctypes.c_char_p
    return loaded


def check(status: int, context: str = "") -> None:
    """Raises the calling thread's last error, if `status` is a failure."""
    if status != 0:
        kind, _, message = library().MXGetLastError().decode(errors="replace").partition(": ")
        raise _EXCEPTIONS.get(kind, Error)(f"{context}: {message}" if context else message)
