"""Operators that are written in Python."""

import gc
import threading
import weakref

import mxnet as mx
import pytest

instances = weakref.WeakSet()


@mx.operator.register("scaled_square")
class ScaledSquare(mx.operator.CustomOpProp):
    """Keeps its input for backward in the instance, as many real operators do."""

    def __init__(self, factor="1", fails_in=""):
        super().__init__()
        assert fails_in != "its constructor"
        self.factor, self.fails_in = float(factor), fails_in

    def list_auxiliary_states(self):
        return ["calls"]

    def infer_shape(self, shapes):
        assert self.fails_in != "infer_shape"
        return shapes, shapes, [(1,)]

    def create_operator(self, *_):
        prop, thread = self, threading.get_ident()

        class Instance(mx.operator.CustomOp):
            calls = 0

            def forward(self, is_train, req, in_data, out_data, aux):
                assert prop.fails_in != "forward"
                assert threading.get_ident() == thread
                assert not mx.autograd.is_recording()
                self.x = in_data[0]
                self.calls += 1
                aux[0][:] = self.calls
                self.assign(out_data[0], req[0], prop.factor * self.x**2)

            def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
                assert prop.fails_in != "backward"
                self.assign(in_grad[0], req[0], 2 * prop.factor * self.x * out_grad[0])

        instance = Instance()
        instances.add(instance)
        return instance


@mx.operator.register("difference_head")
class DifferenceHead(mx.operator.CustomOpProp):
    def __init__(self):
        super().__init__(need_top_grad=False)

    def list_arguments(self):
        return ["data", "label"]

    def infer_shape(self, shapes):
        return [shapes[0]] * 2, [shapes[0]]

    def infer_type(self, types):
        return [types[0]] * 2, [types[0]]

    def create_operator(self, *_):
        class Instance(mx.operator.CustomOp):
            def forward(self, is_train, req, in_data, out_data, aux):
                self.assign(out_data[0], req[0], in_data[0])

            def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
                self.assign(in_grad[0], req[0], out_data[0] - in_data[1])

        return Instance()


class Block(mx.gluon.HybridBlock):
    def hybrid_forward(self, F, x, calls):
        return F.Custom(x + 1, calls, op_type="scaled_square", factor=3) * 2


def listed(array):
    return array.asnumpy().tolist()


@pytest.mark.parametrize("hybrid", [False, True])
def test_two_calls_before_one_backward_pass_keep_their_own_state(hybrid):
    net = Block()
    if hybrid:
        net = mx.gluon.SymbolBlock(net(mx.sym.var("x"), mx.sym.var("calls")), [mx.sym.var("x")])
        net.initialize(mx.init.Zero())
    extra = [] if hybrid else [mx.nd.zeros(1)]
    a, b = mx.nd.array([0, 1]), mx.nd.array([2, 3])
    a.attach_grad()
    b.attach_grad()
    with mx.autograd.record():
        total = net(a, *extra) + net(b, *extra)
    total.backward()
    assert (listed(total), listed(a.grad), listed(b.grad)) == ([60, 120], [12, 24], [36, 48])


def test_an_executor_keeps_one_instance_and_adds_gradients():
    symbol = mx.sym.load_json(mx.sym.Custom(mx.sym.var("x"), op_type="scaled_square", name="s").tojson())
    assert symbol.list_auxiliary_states() == ["s_calls"]
    executor = symbol.simple_bind(mx.cpu(), x=(2,), grad_req="add")
    for _ in range(3):
        executor.forward(is_train=True, x=mx.nd.array([1, 2]))
        executor.backward(mx.nd.ones(2))
    assert listed(executor.aux_dict["s_calls"]) == [3]
    assert listed(executor.grad_dict["x"]) == [6, 12]


def test_a_head_infers_its_label_and_needs_no_gradient():
    symbol = mx.sym.Custom(data=mx.sym.var("x"), op_type="difference_head", name="head")
    executor = symbol.simple_bind(mx.cpu(), x=(2,))
    executor.forward(is_train=True, x=mx.nd.array([5, 7]), head_label=mx.nd.array([1, 2]))
    executor.backward()
    assert listed(executor.grad_dict["x"]) == [4, 5]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("place", ["its constructor", "infer_shape", "forward", "backward"])
def test_an_exception_comes_back_as_an_error_that_names_its_place(place):
    x = mx.nd.ones(2)
    x.attach_grad()
    with pytest.raises(mx.MXNetError, match=f"'scaled_square' failed in {place}"):
        with mx.autograd.record():
            y = mx.nd.Custom(x, mx.nd.zeros(1), op_type="scaled_square", fails_in=place)
        y.wait_to_read()
        y.backward()
        x.grad.wait_to_read()


def test_an_unregistered_type_is_named():
    with pytest.raises(mx.MXNetError, match="no custom operator named 'absent'"):
        mx.nd.Custom(mx.nd.ones(1), op_type="absent")


def test_an_instance_ends_with_its_tape():
    instances.clear()
    x = mx.nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.Custom(x, mx.nd.zeros(1), op_type="scaled_square")
    gc.collect()
    assert len(instances) == 1
    del y
    gc.collect()
    assert not instances
