"""The predict API through ctypes, for scripts that watch a driver from a process of their own."""

import ctypes
from pathlib import Path

import numpy as np
from ebbnet._library import check, library

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"
PICTURE = np.fromfile(DEMO / "sneaker.raw", np.uint8).astype(np.float32)
SNEAKER = 7


def _shape(batch):
    return (
        1,
        (ctypes.c_char_p * 1)(b"data"),
        (ctypes.c_uint32 * 2)(0, 4),
        (ctypes.c_uint32 * 4)(batch, 1, 28, 28),
    )


def create(batch=1, gpu=0):
    graph, params = (DEMO / "fashion-symbol.json").read_bytes(), (DEMO / "fashion-0003.params").read_bytes()
    handle = ctypes.c_void_p()
    check(library().MXPredCreate(graph, params, len(params), 2, gpu, *_shape(batch), ctypes.byref(handle)))
    return handle


def reshape(handle, batch):
    reshaped = ctypes.c_void_p()
    check(library().MXPredReshape(*_shape(batch), handle, ctypes.byref(reshaped)))
    return reshaped


def classify(handle):
    """Asserts that the predictor, of batch 1, gives the right class."""
    scores = np.empty(10, np.float32)
    check(library().MXPredSetInput(handle, b"data", ctypes.c_void_p(PICTURE.ctypes.data), PICTURE.size))
    check(library().MXPredForward(handle))
    check(library().MXPredGetOutput(handle, 0, ctypes.c_void_p(scores.ctypes.data), scores.size))
    assert scores.argmax() == SNEAKER and abs(scores.sum() - 1) < 1e-4, scores


def free(handle):
    check(library().MXPredFree(handle))


def cycle():
    handle = create()
    classify(handle)
    free(handle)
