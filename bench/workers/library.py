"""Drives either libmxnet.so through the C predict API."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, byref, c_char_p, c_float, c_uint32, c_void_p
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CPU = 1


class Library:
    def __init__(self, path: str) -> None:
        self._functions = ctypes.CDLL(path)
        self._functions.MXGetLastError.restype = c_char_p

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self._functions, function)(*arguments):
            raise RuntimeError(f"{function}: {self._functions.MXGetLastError().decode(errors='replace')}")

    def version(self) -> str:
        number = ctypes.c_int()
        self.call("MXGetVersion", byref(number))
        return f"{number.value // 10000}.{number.value // 100 % 100}.{number.value % 100}"

    def read_weights(self, prefix: str) -> dict[str, Array]:
        content = Path(f"{prefix}-0000.params").read_bytes()
        handle, count = c_void_p(), c_uint32()
        self.call("MXNDListCreate", content, len(content), byref(handle), byref(count))
        weights = {}
        for index in range(count.value):
            key, data, shape, rank = c_char_p(), POINTER(c_float)(), POINTER(c_uint32)(), c_uint32()
            self.call("MXNDListGet", handle, index, byref(key), byref(data), byref(shape), byref(rank))
            name = (key.value or b"").decode().partition(":")[2]
            weights[name] = np.ctypeslib.as_array(data, tuple(shape[: rank.value])).copy()
        self.call("MXNDListFree", handle)
        return weights


def shape_arguments(inputs: dict[str, Array]) -> list[object]:
    def numbers(values: list[int]) -> object:
        return (c_uint32 * len(values))(*values)

    return [
        len(inputs),
        (c_char_p * len(inputs))(*map(str.encode, inputs)),
        numbers([0, *accumulate(array.ndim for array in inputs.values())]),
        numbers([extent for array in inputs.values() for extent in array.shape]),
    ]


class Predictor:
    """Lives as long as its process."""

    def __init__(self, library: Library, prefix: str, inputs: dict[str, Array]) -> None:
        self._call = library.call
        self._handle = c_void_p()
        graph, weights = (Path(prefix + ending).read_bytes() for ending in ("-symbol.json", "-0000.params"))
        self._call(
            "MXPredCreate",
            graph,
            weights,
            len(weights),
            CPU,
            0,
            *shape_arguments(inputs),
            byref(self._handle),
        )

    def reshape(self, inputs: dict[str, Array]) -> None:
        old, self._handle = self._handle, c_void_p()
        self._call("MXPredReshape", *shape_arguments(inputs), old, byref(self._handle))
        self._call("MXPredFree", old)

    def predict(self, inputs: dict[str, Array]) -> Array:
        """The first output, for row-major float32 inputs."""
        for name, array in inputs.items():
            self._call("MXPredSetInput", self._handle, name.encode(), c_void_p(array.ctypes.data), array.size)
        self._call("MXPredForward", self._handle)
        shape, rank = POINTER(c_uint32)(), c_uint32()
        self._call("MXPredGetOutputShape", self._handle, 0, byref(shape), byref(rank))
        output = np.empty(shape[: rank.value], np.float32)
        self._call("MXPredGetOutput", self._handle, 0, c_void_p(output.ctypes.data), output.size)
        return output
