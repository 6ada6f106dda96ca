"""Arrays that are shared with other libraries and other processes."""

import gc
import os
import weakref

import mxnet as mx
import numpy as np
import pytest


class Capsule:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **_):
        return self.array.to_dlpack_for_write()

    def __dlpack_device__(self):
        return 1, 0


def from_shared(*description):
    return mx.nd.NDArray(mx.nd.ndarray._new_from_shared_mem(*description))


def test_numpy_sees_later_writes_and_outlives_the_array():
    array = mx.nd.arange(6).reshape(2, 3).T
    lent = np.from_dlpack(Capsule(array[1:]))
    array += 1
    del array
    assert lent.tolist() == [[2, 5], [3, 6]]


def test_borrowed_memory_is_written_in_place_and_given_back():
    source = np.zeros((2, 2), "float64")
    array = mx.nd.from_numpy(source)
    copy = array.copy()
    array[1] = 5
    assert source.tolist() == [[0, 0], [5, 5]]
    assert not copy.asnumpy().any()
    alive = weakref.ref(source)
    del source
    gc.collect()
    assert alive() is not None
    del array
    gc.collect()
    assert alive() is None


def test_a_strided_tensor_is_refused():
    with pytest.raises(mx.MXNetError, match="contiguous copy"):
        mx.nd.from_dlpack(np.zeros((3, 4)).T.__dlpack__())


def test_two_mappings_share_elements_and_close_their_descriptors():
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    first = mx.nd.array([[1, 2], [3, 4]], ctx=mx.Context("cpu_shared"))
    second = from_shared(*first._to_shared_mem())
    second[0] = 9
    assert first.asnumpy().tolist() == [[9, 9], [3, 4]]
    del first
    assert from_shared(*second._to_shared_mem()).asnumpy().tolist() == [[9, 9], [3, 4]]
    del second
    assert len(os.listdir("/proc/self/fd")) == before


def test_a_row_of_a_shared_array_arrives_as_that_row():
    array = mx.nd.array([[1, 2], [3, 4]], ctx=mx.Context("cpu_shared"))
    assert from_shared(*array[1]._to_shared_mem()).asnumpy().tolist() == [3, 4]


def test_a_shape_larger_than_the_memory_is_refused():
    array = mx.nd.ones(4, ctx=mx.Context("cpu_shared"))
    process, descriptor, _, dtype = array._to_shared_mem()
    with pytest.raises(mx.MXNetError, match="has 16 bytes"):
        from_shared(process, descriptor, (5000,), dtype)
    assert array.sum().asscalar() == 4


def test_workers_compute_after_a_fork_and_leave_nothing_behind(run_python):
    run_python(
        """
        import gc, os, resource
        import numpy as np
        from mxnet import gluon, nd

        def shared():
            links = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
            return [text for text in links + list(open("/proc/self/maps")) if "ebbnet-array" in text]

        square = nd.ones((200, 200))
        nd.dot(square, square).wait_to_read()  # starts the pool's threads before the fork
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        data = gluon.data.SimpleDataset(range(300)).transform(lambda i: nd.dot(square, square)[0, :2] + i)
        loader = gluon.data.DataLoader(data, batch_size=2, num_workers=2)
        batches = list(loader)  # more than there are descriptors
        assert np.concatenate([b.asnumpy() for b in batches])[:, 0].tolist() == list(range(200, 500))
        assert shared() and not any("/dev/shm" in text for text in shared())
        del batches, loader
        gc.collect()
        assert not shared(), shared()
        """
    )
