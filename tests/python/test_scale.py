"""Long tapes, deep graphs and arrays of more than 2**31 elements."""

import os

import mxnet as mx
import pytest

# On a thread with a small stack, so that any recursion over the length would overflow it.
ON_A_SMALL_STACK = """
import threading
import mxnet as mx
threading.stack_size(512 * 1024)
thread = threading.Thread(target=main)
thread.start()
thread.join()
"""


def test_a_tape_of_100_000_steps_is_walked_and_freed(run_python):
    code = """
def main():
    x = mx.nd.ones(1)
    x.attach_grad()
    with mx.autograd.record():
        y = x
        for _ in range(100_000):
            y = y + x
    y.backward(retain_graph=True)
    del y
    print(x.grad.asscalar())
"""
    assert float(run_python(code + ON_A_SMALL_STACK).stdout) == 100_001


def test_a_graph_of_20_000_nodes_is_saved_bound_trained_and_freed(run_python):
    code = """
def main():
    y = x = mx.sym.var("x")
    for _ in range(10_000):
        y = mx.sym.relu(y) + x
    executor = mx.sym.load_json(y.tojson()).simple_bind(mx.cpu(), x=(1,))
    executor.forward(True, x=mx.nd.ones(1))
    executor.backward(mx.nd.ones(1))
    gradient = executor.grad_dict["x"].asscalar()
    del y, executor
    print(gradient)
"""
    assert float(run_python(code + ON_A_SMALL_STACK).stdout) == 10_001


@pytest.mark.skipif("EBB_TEST_LARGE" not in os.environ, reason="needs 8 GiB: set EBB_TEST_LARGE=1")
def test_an_array_of_more_than_two_billion_elements(tmp_path):
    size = 2**31 + 8
    x = mx.nd.zeros(size, dtype="int8")
    x[size - 2 : size - 1] = 5
    x += 1
    assert x.shape == (size,)
    assert x[size - 3 :].asnumpy().tolist() == [1, 6, 1]
    assert x.take(mx.nd.array([size - 2], dtype="int64")).asscalar() == 6
    assert x.reshape((2, -1)).max(axis=1).asnumpy().tolist() == [1, 6]
    mx.nd.save(str(tmp_path / "large"), x)
    del x
    assert mx.nd.load(str(tmp_path / "large"))[0][size - 2].asscalar() == 6
