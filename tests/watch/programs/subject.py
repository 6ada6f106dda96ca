"""subject.py SECONDS SCENARIO...: takes a step of each scenario a hundred times a second."""

import _ctypes
import ctypes
import functools
import json
import os
import random
import subprocess
import sys
import threading
import time

libc = ctypes.CDLL("libc.so.6")
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
steps = int(sys.argv[1]) * 100
kept = []


def leak_ctypes(step):
    ctypes.memset(libc.malloc(2000), 1, 2000)  # the leak


def leak_objects(step):
    kept.extend([str(step + i) for i in range(400)] for _ in range(2))


def fill_cache(step):
    if step < steps * 2 // 5:
        kept.append(b"x" * 300_000)


@functools.lru_cache(maxsize=150)
def render(key):
    return json.dumps({str(i): [key] * 20 for i in range(40)})


def serve(step):
    for _ in range(3):
        json.loads(render(random.randrange(1000)))
    libc.free(libc.malloc(5000))


def churn(step):
    thread = threading.Thread(target=serve, args=[step])
    thread.start()
    _ctypes.dlclose(_ctypes.dlopen(os.environ["PLUGIN"]))
    thread.join()
    if step % 25 == 0:
        child = os.fork()
        if child == 0:
            serve(step)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        subprocess.run(["true"], check=True)


def leak_arrays(step):
    """Makes an NDArray in the library at MXNET_LIBRARY_PATH, which bypasses malloc."""
    if not kept:
        kept.append(ctypes.CDLL(os.environ["MXNET_LIBRARY_PATH"]))
    handle = ctypes.c_void_p()
    shape = (ctypes.c_uint * 1)(500)
    assert kept[0].MXNDArrayCreate(shape, 1, 1, 0, 0, ctypes.byref(handle)) == 0
    return handle


def free_arrays(step):
    handle = leak_arrays(step)
    assert kept[0].MXNDArrayFree(handle) == 0


def main():
    start = time.monotonic()
    for step in range(steps):
        time.sleep(max(0, start + step / 100 - time.monotonic()))
        for name in sys.argv[2:]:
            globals()[name](step)


main()
