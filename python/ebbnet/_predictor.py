"""One predictor of the C API: a model at one set of input shapes."""

from __future__ import annotations

import ctypes
import itertools
import weakref
from typing import TYPE_CHECKING, Any, Iterable, Mapping

import numpy as np

from ._library import check, library

if TYPE_CHECKING:
    from numpy.typing import NDArray

# In the order of MXNet's type numbers.
DTYPES = [np.dtype(name) for name in ("f4", "f8", "f2", "u1", "i4", "i1", "i8", "?")]


def c_names(names: Iterable[str]) -> ctypes.Array[ctypes.c_char_p]:
    encoded = [name.encode(errors="surrogateescape") for name in names]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def _c_sizes(sizes: Iterable[int]) -> ctypes.Array[ctypes.c_uint32]:
    listed = list(sizes)
    return (ctypes.c_uint32 * len(listed))(*listed)


def _data(array: NDArray[Any]) -> tuple[ctypes.c_void_p, ctypes.c_uint32]:
    if array.size >= 2**32:
        raise ValueError(f"an array of shape {array.shape} is past the limit of 2**32 - 1 elements")
    return ctypes.c_void_p(array.ctypes.data), ctypes.c_uint32(array.size)


class Predictor:
    """For one thread at a time."""

    def __init__(self, model: ctypes.c_void_p, shapes: Mapping[str, tuple[int, ...]], outputs: int) -> None:
        self.shapes = shapes
        self._handle = ctypes.c_void_p()
        bounds = _c_sizes(itertools.accumulate(map(len, shapes.values()), initial=0))
        dims = _c_sizes(itertools.chain(*shapes.values()))
        check(
            library().EbbModelCreatePredictor(
                model, len(shapes), c_names(shapes), bounds, dims, ctypes.byref(self._handle)
            )
        )
        self.free = weakref.finalize(self, library().MXPredFree, self._handle)
        self._output_types = [self._output_type(index) for index in range(outputs)]

    def _output_type(self, index: int) -> tuple[list[int], np.dtype[Any]]:
        dims, rank, code = ctypes.POINTER(ctypes.c_uint32)(), ctypes.c_uint32(), ctypes.c_int()
        check(library().MXPredGetOutputShape(self._handle, index, ctypes.byref(dims), ctypes.byref(rank)))
        check(library().MXPredGetOutputType(self._handle, index, ctypes.byref(code)))
        return [dims[axis] for axis in range(rank.value)], DTYPES[code.value]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """The inputs are contiguous, and have this predictor's shapes and the model's types."""
        for name, array in inputs.items():
            check(
                library().MXPredSetInput(self._handle, name.encode(errors="surrogateescape"), *_data(array))
            )
        check(library().MXPredForward(self._handle))
        outputs = [np.empty(shape, dtype) for shape, dtype in self._output_types]
        for index, array in enumerate(outputs):
            check(library().MXPredGetOutput(self._handle, index, *_data(array)))
        return outputs
