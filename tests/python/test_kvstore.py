"""The local and device KVStores."""

import mxnet as mx
import pytest


def pulled(store, key, size=2):
    out = mx.nd.zeros(size)
    store.pull(key, out)
    return out.asnumpy().tolist()


@pytest.mark.parametrize("kind", ["local", "device"])
@pytest.mark.parametrize("keys", [[7, 3], ["weight", "bias"]])
def test_copies_are_summed_for_each_key(kind, keys):
    store = mx.kv.create(kind)
    first = mx.nd.array([1, 2])
    store.init(keys, [first, first])
    first[:] = 0
    assert pulled(store, keys[0]) == [1, 2]
    copies = [[mx.nd.full(2, 10 * k + i, mx.cpu(i)) for i in range(3)] for k in range(2)]
    store.pushpull(keys, copies)
    assert [[copy[0].asscalar() for copy in group] for group in copies] == [[3] * 3, [33] * 3]
    assert (store.type, store.rank, store.num_workers) == (kind, 0, 1)


@pytest.mark.parametrize(("key", "passed"), [(5, 5), ("w", b"w")])
def test_an_updater_sees_the_key_and_may_call_the_store(key, passed):
    store = mx.kv.create()
    store.broadcast(key, mx.nd.ones(2), mx.nd.zeros(2))
    seen = []

    def update(name, gradient, weight):
        seen.append((name, pulled(store, key)))
        gradient *= 2
        weight -= gradient

    store._set_updater(update)
    gradient = mx.nd.array([1, 2])
    store.push(key, gradient)
    assert seen == [(passed, [1, 1])]
    assert pulled(store, key) == [-1, -3]
    assert gradient.asnumpy().tolist() == [1, 2]


def test_an_optimizer_keeps_its_state_in_the_store():
    store = mx.kv.create()
    store.init(0, mx.nd.zeros(2))
    store.set_optimizer(mx.optimizer.SGD(learning_rate=1, momentum=0.5))
    for _ in range(2):
        store.push(0, mx.nd.array([1, 2]))
    assert pulled(store, 0) == [-2.5, -5]


def test_compression_sends_later_what_it_holds_back():
    store = mx.kv.create("device")
    store.set_gradient_compression({"type": "2bit", "threshold": 0.5})
    store.init(0, mx.nd.zeros(3))
    sent = []
    for _ in range(2):
        store.push(0, mx.nd.array([0.25, -0.375, 3]))
        sent.append(pulled(store, 0, 3))
    assert sent == [[0, 0, 0.5], [0.5, -0.5, 0.5]]


def test_a_refused_call_changes_nothing():
    store = mx.kv.create()
    store.init([0, 1], [mx.nd.ones(2), mx.nd.ones(2)])
    with pytest.raises(mx.MXNetError, match=r"key 1 has shape \(2,\)"):
        store.push([0, 1], [mx.nd.zeros(2), mx.nd.zeros(3)])
    with pytest.raises(mx.MXNetError, match="key 1 is initialized twice"):
        store.init([2, 1], [mx.nd.zeros(2), mx.nd.zeros(2)])
    with pytest.raises(mx.MXNetError, match="key 2 has not been initialized"):
        pulled(store, 2)
    with pytest.raises(mx.MXNetError, match="all numbers or all strings"):
        store.init("w", mx.nd.ones(2))
    assert pulled(store, 0) == [1, 1]


def test_an_asynchronous_store_shows_how_to_launch_a_synchronous_one():
    with pytest.raises(NotImplementedError, match=r"'dist_async' .* mpirun -n 4 python"):
        mx.kv.create("dist_async")


@pytest.mark.parametrize("role", ["worker", "server", "scheduler"])
def test_a_launch_for_parameter_servers_shows_it_too(run_python, role):
    code = "mxnet.kv.create('dist_sync')" if role == "worker" else ""
    assert "mpirun -n 4 python" in run_python(code, env={"DMLC_ROLE": role}, check=False).stderr


def test_without_mpi_a_distributed_store_says_what_to_install(run_python):
    result = run_python("mxnet.kv.create('dist_sync')", env={"EBB_MPI_LIBRARY": "libabsent.so"}, check=False)
    assert "apt install openmpi-bin" in result.stderr
