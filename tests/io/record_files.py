"""Saves small arrays with Apache MXNet 1.9.1 and NumPy, so that the readers are tested on those writers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
MXNET_TYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64"]
NUMPY_TYPES = [*MXNET_TYPES, "int16", "uint16", "uint32", "uint64"]
COUNTING = np.arange(24).reshape(2, 3, 4)


def save_params() -> None:
    arrays = {name: mx.nd.array(COUNTING, dtype=name) for name in MXNET_TYPES}
    mx.nd.save(str(FIXTURES / "v2.params"), arrays)
    mx.nd.save(str(FIXTURES / "unnamed.params"), [arrays["float32"], arrays["int8"]])

    matrix = mx.nd.array([[0, 1, 0], [0, 0, 0], [2, 0, 3]])
    sparse = {
        "rows": matrix.tostype("row_sparse"),
        "csr": matrix.tostype("csr"),
        "zero_rows": mx.nd.sparse.zeros("row_sparse", (3, 3)),
        "zero_csr": mx.nd.sparse.zeros("csr", (3, 3)),
    }
    mx.nd.waitall()
    mx.nd.save(str(FIXTURES / "sparse.params"), sparse)

    with mx.np_shape():
        shaped = {
            "scalar": mx.nd.array(np.array(7)),
            "empty": mx.nd.zeros((2, 0, 3)),
            "bool": mx.nd.array([1, 0, 1], dtype="bool"),
        }
        mx.nd.save(str(FIXTURES / "v3.params"), shaped)


def save_archives() -> None:
    arrays: dict[str, Any] = {name: COUNTING.astype(name) for name in NUMPY_TYPES}
    arrays["fortran"] = np.asfortranarray(arrays["float32"])
    arrays["big_endian"] = COUNTING.astype(">f8")
    arrays["both"] = np.asfortranarray(COUNTING.astype(">i2"))
    np.savez(FIXTURES / "stored.npz", **arrays)
    np.savez_compressed(FIXTURES / "compressed.npz", **arrays)


if __name__ == "__main__":
    save_params()
    save_archives()
