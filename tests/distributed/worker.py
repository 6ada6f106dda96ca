"""worker.py SCENARIO [ARGUMENT...]: one rank of a job, or the single process that it must match."""

import os
import signal
import sys
import time

import mxnet as mx
import numpy as np

assert hasattr(mx.base._LIB, "EbbGetMemoryStatistics")
BATCH = 16
SGD = {"learning_rate": 0.05, "momentum": 0.9}
store = mx.kv.create("dist_sync" if "OMPI_COMM_WORLD_SIZE" in os.environ else "local")
rank, ranks = store.rank, store.num_workers
# Every rank starts from other weights, so they agree only if rank 0's are sent.
mx.random.seed(rank)


def batch(step):
    random = np.random.RandomState(step)
    arrays = random.normal(size=(BATCH, 2, 6, 6)), random.randint(0, 4, BATCH)
    return [mx.nd.array(array[rank::ranks]) for array in arrays]


def network(*front):
    nn = mx.gluon.nn
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(*(front or [nn.Conv2D(5, 3, activation="tanh")]), nn.Dense(33, "tanh"), nn.Dense(4))
    net.initialize(mx.init.Xavier())
    return net


def trainer_for(net, on_store=True, kind="dist_sync", **options):
    trainer = mx.gluon.Trainer(
        net.collect_params(),
        "sgd",
        {**SGD, "rescale_grad": 1 / BATCH},
        kvstore=kind if ranks > 1 else None,
        update_on_kvstore=on_store and ranks > 1,
        **options,
    )
    net(batch(0)[0])
    # As on MXNet, Gluon sends the weights only in the first step, after it has taken a gradient.
    trainer._init_kvstore()
    trainer._init_params()
    return trainer


def train(net, trainer, steps):
    for step in steps:
        x, y = batch(step)
        with mx.autograd.record():
            loss = mx.nd.softmax_cross_entropy(net(x), y)
        loss.backward()
        trainer.step(1)
        if step == 5:
            trainer.set_learning_rate(0.02)
    return [parameter.data() for parameter in net.collect_params().values()]


def with_gluon(on_store, kind):
    net = network()
    net.hybridize(on_store)
    return train(net, trainer_for(net, on_store, kind), range(12))


def with_sparse_gradients():
    words = mx.gluon.nn.HybridLambda(lambda F, x: F.abs(x) * 100)
    net = network(words, mx.gluon.nn.Embedding(1000, 2, sparse_grad=True))
    return train(net, trainer_for(net), range(5))


def with_module():
    module = mx.mod.Module(mx.sym.SoftmaxOutput(network()(mx.sym.var("data")), name="softmax"))
    data, labels = (mx.nd.concat(*arrays, dim=0) for arrays in zip(*map(batch, range(6))))
    module.fit(
        mx.io.NDArrayIter(data, labels, BATCH // ranks),
        kvstore=store.type,
        optimizer_params=SGD,
        num_epoch=2,
        initializer=mx.init.Xavier(),
    )
    return [weight for _, weight in sorted(module.get_params()[0].items())]


def save(name, arrays):
    np.save(f"{name}-{ranks}-{rank}", np.concatenate([array.asnumpy().ravel() for array in arrays]))


def weights():
    save("on_store", with_gluon(True, "dist_sync"))
    save("on_worker", with_gluon(False, "dist_device_sync"))
    save("sparse", with_sparse_gradients())
    save("module", with_module())


def calls():
    total = ranks * (ranks + 1) // 2
    # Sizes that are empty, that no number of ranks divides, and that span several buckets.
    types = [(size, "float32") for size in (1, 7, 2_500_003)] + [
        (5, name) for name in ("float16", "float64", "int8", "int32", "int64")
    ]
    arrays = [mx.nd.array(np.arange(size) % 9 * (rank + 1), dtype=name) for size, name in types]
    keys = [f"key{i}" for i in range(len(arrays))]
    store.init(keys, arrays)
    for scale in (1, total):
        outs = [mx.nd.zeros_like(array) for array in arrays]
        store.pull(keys, outs)
        for out in outs:
            assert np.array_equal(out.asnumpy(), np.arange(out.size) % 9 * scale), (out.dtype, scale)
        for key, array in zip(keys, arrays):
            store.push(key, array)
            # Ranks that run at different paces still fill the same buckets.
            time.sleep(0.003 * rank)
            array[:] = array

    table = mx.nd.ones((ranks + 2, 2)) * (rank + 1)
    store.init("table", table.tostype("row_sparse"))
    store.set_optimizer(mx.optimizer.SGD(learning_rate=1))
    store.push(
        "table", mx.nd.sparse.row_sparse_array((np.ones((2, 2), "float32"), [0, rank + 1]), shape=table.shape)
    )
    rows = mx.nd.sparse.zeros("row_sparse", table.shape)
    store.row_sparse_pull("table", rows, row_ids=mx.nd.array([0, rank + 1, ranks + 1]))
    assert rows.data.asnumpy()[:, 0].tolist() == [1 - ranks, 0, 1]

    if rank == 0:
        time.sleep(0.2)
        np.savetxt("rows.csv", np.arange(4 * ranks))
    store._barrier()
    part = mx.io.CSVIter(data_csv="rows.csv", data_shape=1, batch_size=4, num_parts=ranks, part_index=rank)
    seen = part.next().data[0].sum()
    other = mx.kv.create("dist_sync")
    other.init(3, seen)
    other.pushpull(3, seen)
    del other
    assert seen.asscalar() == sum(range(4 * ranks))


def resident():
    with open("/proc/self/statm") as numbers:
        return int(numbers.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def soak():
    net = network()
    net.hybridize()
    trainer = trainer_for(net)
    train(net, trainer, range(200))
    before = resident()
    train(net, trainer, range(2000))
    growth = resident() - before
    print(f"rank {rank} grew by {growth // 1024} KiB")
    assert growth < 1 << 20


def resume(fate):
    """Goes on from the last checkpoint, if there is one."""
    net = network()
    first = 8 if os.path.exists("net.params") else 0
    if first:
        net.load_parameters("net.params")
    trainer = trainer_for(net)
    if first:
        trainer.load_states("net.states")
    else:
        train(net, trainer, range(8))
        if rank == 0:
            trainer.save_states("net.states")
            net.save_parameters("net.params")
    train(net, trainer, range(8, 10))
    if rank == 1 and fate != "finish":
        {
            "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
            "stall": lambda: time.sleep(600),
            "exit": sys.exit,
            "raise": lambda: 1 / 0,
        }[fate]()
    save("resumed" if first else "whole", train(net, trainer, range(10, 14)))


def disagree(subject):
    store.init(["a", "b"], [mx.nd.ones(2), mx.nd.ones(2)])
    if subject == "shape":
        store.init("c", mx.nd.ones((2, 3 + rank)))
    store.pushpull("ab"[rank], mx.nd.ones(2))
    mx.nd.waitall()


globals()[sys.argv[1]](*sys.argv[2:])
