"""foreach, while_loop and cond in graphs, against the front end's own loops over arrays."""

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose


def scan(F, x, w):
    outputs, state = F.contrib.foreach(lambda item, state: (item * state, F.tanh(item * w + state)), x, w)
    return F.broadcast_add(outputs, F.expand_dims(state, 0))


def nested(F, x, w):
    def row(items, state):
        return scan(F, F.stack(items, items * 2), state).sum(axis=0), state * 0.5

    return F.contrib.foreach(row, x, w)[0]


def doubling(F, x, w):
    _, (state,) = F.contrib.while_loop(
        lambda s: s.sum() < 20, lambda s: ([s], [s * 2 + w]), [x.sum(axis=0)], max_iterations=9
    )
    return state


def choice(F, x, w):
    return F.contrib.cond(x.sum() > 2, lambda: x.sum(axis=0) * w, lambda: x.max(axis=0) + w * w)


class Flow(mx.gluon.HybridBlock):
    def __init__(self, function):
        super().__init__(prefix="flow_")
        self.function = function
        self.w = self.params.get("w", shape=(3,), init=mx.init.Constant(np.array([0.1, 0.2, 0.3])))

    def hybrid_forward(self, F, x, w):
        return self.function(F, x, w)


def differentiate(block, x):
    x = mx.nd.array(x)
    x.attach_grad()
    with mx.autograd.record():
        y = block(x)
    y.backward()
    return [array.asnumpy() for array in (y, x.grad, block.w.grad())]


@pytest.mark.parametrize("function", [scan, nested, doubling, choice])
def test_a_graph_trains_saves_and_predicts_as_the_loop_does(function, tmp_path):
    loop, graph = Flow(function), Flow(function)
    loop.initialize()
    graph.initialize()
    graph.hybridize()
    # These differ in length, in the number of doublings and in the branch taken.
    inputs = [
        np.random.RandomState(0).uniform(0, top, (rows, 3)).astype("float32")
        for rows, top in ((2, 0.2), (5, 1))
    ]
    for x in inputs:
        for got, wanted in zip(differentiate(graph, x), differentiate(loop, x)):
            assert_allclose(got, wanted, rtol=1e-5, atol=1e-6)
    graph.export(str(tmp_path / "flow"))
    assert (
        mx.sym.load(str(tmp_path / "flow-symbol.json")).tojson()
        == (tmp_path / "flow-symbol.json").read_text()
    )
    with ebbnet.Model(tmp_path / "flow") as model:
        for x in inputs:
            assert_allclose(model(x), loop(mx.nd.array(x)).asnumpy(), rtol=1e-5, atol=1e-6)


def test_a_graph_past_its_inline_limit_is_recorded_as_one_node():
    block, x = Flow(scan), mx.nd.ones((2, 3))
    block.initialize()
    block.hybridize(inline_limit=0)
    with mx.autograd.record():
        y = block(x)
    symbol = mx.sym.load_json(mx.autograd.get_symbol(y).tojson())
    assert len(symbol.get_internals()) == 3
    assert_allclose(symbol.bind(mx.cpu(), [x, block.w.data()]).forward()[0].asnumpy(), y.asnumpy(), rtol=1e-6)


def test_sequences_of_different_lengths_are_refused():
    total, _ = mx.sym.contrib.foreach(
        lambda items, _: (items[0] + items[1], []), [mx.sym.var("a"), mx.sym.var("b")], []
    )
    with pytest.raises(mx.MXNetError, match="shape"):
        total.eval(a=mx.nd.ones((2, 3)), b=mx.nd.ones((4, 3)))[0].asnumpy()
