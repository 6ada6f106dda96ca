"""Training reuses its pages, and gives them back with the model."""

PRELUDE = """
import gc
import ebbnet
import mxnet as mx

def make_step(hybridize):
    net = mx.gluon.nn.HybridSequential()
    for _ in range(6):
        net.add(mx.gluon.nn.Dense(128), mx.gluon.nn.BatchNorm(), mx.gluon.nn.Activation("relu"))
    net.initialize()
    net.hybridize(hybridize)
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd")
    x = mx.nd.random.normal(shape=(3000, 128))

    def step():
        with mx.autograd.record():
            loss = net(x).sum()
        loss.backward()
        trainer.step(1)

    return step

survivor = mx.nd.array([1])  # so that no free is the last
"""


def test_the_cache_outlasts_a_step_and_empties_on_request(run_python):
    run_python(
        PRELUDE
        + """
step = make_step(False)
for _ in range(3):
    step()
    assert ebbnet.memory().cached_bytes > 10 << 20
mx.cpu().empty_cache()
assert ebbnet.memory().cached_bytes == 0
"""
    )


def test_dropping_a_model_returns_its_memory_at_once(run_python):
    run_python(
        PRELUDE
        + """
for hybridize in [False, True, False]:
    step = make_step(hybridize)
    step()
    step()
    assert ebbnet.memory().peak_tensor_bytes > 15 << 20
    del step
    gc.collect()
    assert ebbnet.memory().tensor_bytes < 5 << 20, ebbnet.memory()
"""
    )


def test_the_limit_holds_for_arrays_and_the_cache_gives_way_to_it(run_python):
    result = run_python(
        """
        import mxnet as mx

        survivor = mx.nd.array([1] * (1 << 20))
        for mebibytes in [10, 12, 3, 15, 17]:
            print((mx.nd.zeros(mebibytes << 18) + 1).size >> 18, flush=True)
            mx.nd.waitall()
        """,
        env={"EBB_MEMORY_LIMIT": "20M"},
        check=False,
    )
    assert result.stdout.split()[:4] == ["10", "12", "3", "15"]
    assert "would pass the limit of 20.0 MiB" in result.stderr
