"""The library's ledger of memory."""

from __future__ import annotations

import ctypes
import operator
from typing import NamedTuple

from ._library import check, library


class Memory(NamedTuple):
    """What the library holds at one moment. The fields are those of EbbMemoryStatistics, in its order."""

    tensor_bytes: int  # the sum of weights, packed weights, activations, arrays and cached pages
    peak_tensor_bytes: int  # since the library was loaded
    limit_bytes: int  # 0 for none
    weight_bytes: int
    packed_bytes: int
    activation_bytes: int
    array_bytes: int
    metadata_bytes: int
    live_handles: int
    cached_bytes: int  # pages kept for reuse, which go back by themselves
    gpu_bytes: int  # the part of tensor_bytes that is on GPUs
    peak_gpu_bytes: int

    def __str__(self) -> str:
        lines = [
            f"{name[: -len('_bytes')].replace('_', ' '):12}{size / 2**20:10.1f} MiB"
            for name, size in self._asdict().items()
            if name.endswith("_bytes")
            and (size or name not in ("limit_bytes", "gpu_bytes", "peak_gpu_bytes"))
        ]
        return "\n".join([*lines, f"{'handles':12}{self.live_handles:8}"])


def memory() -> Memory:
    """What the library holds now, for models and for `mxnet` alike."""
    fields = (ctypes.c_uint64 * len(Memory._fields))()
    check(library().EbbGetMemoryStatistics(fields, ctypes.c_size_t(ctypes.sizeof(fields))))
    return Memory(*fields)


def set_memory_limit(limit_bytes: int | None) -> None:
    """Makes any call fail that would take `tensor_bytes` past the limit. None or 0 removes it."""
    limit = 0 if limit_bytes is None else operator.index(limit_bytes)
    if not 0 <= limit < 2**64:
        raise ValueError(f"the memory limit is {limit}, but must be a number of bytes from 0 to 2**64 - 1")
    check(library().EbbSetMemoryLimit(ctypes.c_uint64(limit)))
