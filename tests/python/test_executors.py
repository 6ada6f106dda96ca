"""Binding graphs to arrays, running them, and training through Module."""

import ctypes

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

S = mx.sym
CPU = mx.cpu()


def dense(width=2):
    return S.FullyConnected(S.var("x"), num_hidden=width, name="fc")


def filled(executor):
    random = np.random.RandomState(0)
    for array in executor.arg_arrays:
        array[:] = random.uniform(0.1, 1, array.shape)
    return executor


def values(arrays):
    return {name: array.asnumpy() for name, array in arrays.items() if array is not None}


@pytest.mark.parametrize("training", [False, True])
def test_gradients_are_written_added_or_left_out(training):
    requests = {"x": "write", "fc_weight": "add", "fc_bias": "null"}
    executor = filled(dense().simple_bind(CPU, x=(3, 4), grad_req=requests))
    x, weight, bias = (array.asnumpy() for array in executor.arg_arrays)
    head = np.arange(6, dtype="float32").reshape(3, 2)
    assert_allclose(executor.forward(training)[0].asnumpy(), x @ weight.T + bias, rtol=1e-5)
    executor.backward(mx.nd.array(head))
    executor.backward(mx.nd.array(head))
    gradients = values(executor.grad_dict)
    assert sorted(gradients) == ["fc_weight", "x"]
    assert_allclose(gradients["x"], head @ weight, rtol=1e-5)
    assert_allclose(gradients["fc_weight"], 2 * head.T @ x, rtol=1e-5)


def test_each_pass_reads_the_bound_arrays_and_writes_the_same_outputs():
    x = mx.nd.ones((2,))
    executor = (S.var("x") * 2).bind(CPU, [x])
    output = executor.outputs[0]
    for value in (1, 5):
        x[:] = value
        executor.forward()
        assert_array_equal(output.asnumpy(), [2 * value] * 2)


def test_a_gradient_that_nothing_reaches_is_zero():
    gradient = mx.nd.ones((2,))
    executor = S.BlockGrad(S.var("x") * 2).bind(CPU, [mx.nd.ones((2,))], [gradient])
    executor.forward(True)
    executor.backward()
    assert_array_equal(gradient.asnumpy(), [0, 0])


def test_only_an_output_that_is_no_loss_needs_a_head_gradient():
    loss = S.LinearRegressionOutput(dense(1), name="fit")
    executor = filled(S.Group([S.reshape(loss, (-1,)), S.argmax(loss, axis=1)]).simple_bind(CPU, x=(3, 4)))
    prediction = executor.forward(True)[0].asnumpy()
    executor.backward()
    error = prediction - executor.arg_dict["fit_label"].asnumpy().ravel()
    assert_allclose(executor.grad_dict["fc_bias"].asnumpy(), [error.sum()], rtol=1e-5)

    executor = S.Group([loss, loss.get_children()[0]]).simple_bind(CPU, x=(3, 4))
    executor.forward(True)
    with pytest.raises(mx.MXNetError, match="'fc_output' is not a loss"):
        executor.backward()
    with pytest.raises(mx.MXNetError, match=r"\(3, 1\).*\(2,\)"):
        executor.backward([mx.nd.ones((3, 1)), mx.nd.ones((2,))])


@pytest.mark.parametrize(("mode", "training"), [("training", True), ("always", False)])
def test_backward_passes_use_the_forward_pass_s_random_numbers(mode, training):
    executor = S.Dropout(S.var("x"), p=0.5, mode=mode).simple_bind(CPU, x=(256,))
    output = executor.forward(training, x=mx.nd.ones((256,)))[0].asnumpy()
    assert set(output) == {0, 2}
    for _ in range(2):
        executor.backward(mx.nd.ones((256,)), is_train=training)
        assert_array_equal(executor.grad_arrays[0].asnumpy(), output)


def test_moving_statistics_change_in_the_backward_pass_of_layers_that_learn():
    net = S.BatchNorm(S.BatchNorm(S.var("x"), name="frozen") + 3, momentum=0.5, name="live")
    executor = filled(net.simple_bind(CPU, x=(8, 2), grad_req={"live_beta": "write"}))
    executor.forward(True)
    assert not executor.aux_dict["live_moving_mean"].asnumpy().any()
    executor.backward(mx.nd.ones((8, 2)))
    states = values(executor.aux_dict)
    assert_allclose(
        states["live_moving_mean"], (executor.arg_dict["frozen_beta"].asnumpy() + 3) / 2, rtol=1e-5
    )
    assert not states["frozen_moving_mean"].any()


def test_a_reshaped_executor_shares_what_fits():
    executor = filled(dense().simple_bind(CPU, x=(5, 4)))
    expected = executor.forward()[0].asnumpy()
    smaller = executor.reshape(x=(3, 4))
    assert_allclose(smaller.forward()[0].asnumpy(), expected[:3], rtol=1e-6)
    with pytest.raises(mx.MXNetError, match="allow_up_sizing"):
        executor.reshape(x=(6, 4))
    with pytest.raises(mx.MXNetError, match=r"'fc_weight'.*partial_shaping"):
        executor.reshape(x=(5, 3))
    larger = executor.reshape(allow_up_sizing=True, x=(6, 4))
    executor.arg_dict["fc_bias"][:] = 7
    del executor, smaller
    assert_array_equal(larger.forward()[0].asnumpy(), np.full((6, 2), 7))


def test_executors_share_parameters_and_buffers():
    buffers = {}
    sharing = {"shared_arg_names": ["fc_weight", "fc_bias"], "shared_buffer": buffers}
    first = dense().simple_bind(CPU, x=(5, 4), **sharing)
    second = dense().simple_bind(CPU, x=(2, 4), shared_exec=first, **sharing)
    assert sorted(buffers) == ["grad of x", "x"]
    assert mx.test_utils.same_array(first.arg_dict["fc_weight"], second.arg_dict["fc_weight"])
    assert mx.test_utils.same_array(first.grad_dict["fc_bias"], second.grad_dict["fc_bias"])
    second.arg_dict["x"][:] = 1
    assert first.arg_dict["x"].asnumpy().sum() == 8
    with pytest.raises(RuntimeError, match=r"'fc_weight' is to be shared.*\(3, 4\).*\(2, 4\)"):
        dense(3).simple_bind(CPU, x=(2, 4), shared_exec=first, **sharing)


def test_arrays_get_the_given_types_and_their_group_s_context():
    with mx.AttrScope(ctx_group="far"):
        x = S.var("x")
    executor = (x + S.var("y")).simple_bind(
        CPU, x=(2,), type_dict={"x": "float64"}, group2ctx={"far": mx.cpu(2)}
    )
    assert [array.context for array in executor.grad_arrays] == [mx.cpu(2), CPU]
    assert executor.arg_dict["y"].dtype == executor.forward()[0].dtype == np.float64


def test_a_bad_binding_is_named():
    with pytest.raises(RuntimeError, match="shape of 'x', 'fc_weight'"):
        dense().simple_bind(CPU)
    with pytest.raises(mx.MXNetError, match=r"FullyConnected 'fc'.*\(2, 3\)"):
        dense().bind(CPU, [mx.nd.ones((1, 4)), mx.nd.ones((2, 3)), mx.nd.ones((2,))])
    with pytest.raises(mx.MXNetError, match=r"'x' has shape \(2,\).*gradient has \(3,\)"):
        S.relu(S.var("x")).bind(CPU, [mx.nd.ones((2,))], [mx.nd.ones((3,))])
    with pytest.raises(RuntimeError, match="'sometimes'"):
        dense().simple_bind(CPU, x=(1, 4), grad_req="sometimes")


def test_an_error_of_the_elements_sticks_to_the_results_until_the_next_pass():
    net = S.MakeLoss(S.take(S.var("x"), S.var("at"), mode="raise"))
    executor = net.simple_bind(CPU, x=(2,), at=(1,), grad_req={"x": "write"})
    executor.forward(True, at=mx.nd.array([9]))
    executor.backward()
    with pytest.raises(mx.MXNetError, match="out of range"):
        executor.grad_dict["x"].asnumpy()
    executor.forward(True, at=mx.nd.array([9]))
    with pytest.raises(mx.MXNetError, match="out of range"):
        executor.outputs[0].asnumpy()
    executor.forward(True, at=mx.nd.array([1]))
    executor.backward()
    assert_array_equal(executor.grad_dict["x"].asnumpy(), [0, 1])


def test_an_output_takes_the_shape_that_the_elements_give_it():
    arrays = {"x": mx.nd.array([1, 2, 3]), "keep": mx.nd.zeros((3,))}
    executor = S.contrib.boolean_mask(S.var("x"), S.var("keep")).bind(CPU, arrays, {"x": mx.nd.zeros((3,))})
    for keep, expected in (([1, 0, 1], [1, 3]), ([0, 1, 0], [2])):
        assert_array_equal(executor.forward(True, keep=np.array(keep))[0].asnumpy(), expected)
        executor.backward(mx.nd.ones((len(expected),)))
        assert_array_equal(executor.grad_dict["x"].asnumpy(), keep)


@pytest.mark.parametrize("is_loss", [False, True])
def test_a_custom_operator_needs_a_head_gradient_unless_it_is_a_loss(is_loss):
    class Double(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0] * 2)

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            self.assign(in_grad[0], req[0], out_data[0] if is_loss else out_grad[0] * 2)

    @mx.operator.register(f"double_{is_loss}")
    class Properties(mx.operator.CustomOpProp):
        def __init__(self):
            super().__init__(need_top_grad=not is_loss)

        def create_operator(self, ctx, shapes, dtypes):
            return Double()

    executor = S.Custom(S.var("x") + 1, op_type=f"double_{is_loss}").simple_bind(CPU, x=(2,))
    executor.forward(True)
    if not is_loss:
        with pytest.raises(mx.MXNetError, match="not a loss"):
            executor.backward()
    for _ in range(2):
        executor.backward(None if is_loss else mx.nd.ones((2,)))
        assert_array_equal(executor.grad_arrays[0].asnumpy(), [2, 2])


def test_repeated_computations_are_merged_but_random_ones_and_losses_are_not():
    x = S.var("x")
    for make, nodes in ((S.exp, 3), (S.Dropout, 4), (S.MakeLoss, 4)):
        executor = (make(x) + make(x)).simple_bind(CPU, x=(2,))
        assert len(executor.get_optimized_symbol().get_internals()) == nodes
    executor = (S.exp(x) + S.exp(x)).simple_bind(CPU, x=(2,))
    executor.forward(True)
    executor.backward(mx.nd.ones((2,)))
    assert_array_equal(executor.grad_arrays[0].asnumpy(), [2, 2])


def test_a_monitor_sees_inputs_results_and_gradients():
    executor = filled(S.relu(dense(), name="act").simple_bind(CPU, x=(3, 4)))
    seen = {}

    def record(name, handle):
        seen[name.decode()] = mx.nd.NDArray(ctypes.c_void_p(handle)).asnumpy()
        executor.debug_str()  # a callback may call the executor

    executor.set_monitor_callback(record, monitor_all=True)
    output = executor.forward(True)[0].asnumpy()
    assert list(seen) == ["x", "fc_data", "fc_weight", "fc_bias", "fc_output", "act_input0", "act_output"]
    assert_array_equal(seen["act_output"], output)
    executor.backward(mx.nd.ones((3, 2)))
    assert_array_equal(seen["act_backward_output"], np.ones((3, 2)))
    assert_array_equal(seen["fc_backward_output1"], executor.grad_dict["fc_weight"].asnumpy())


def test_the_estimate_of_memory_counts_what_training_keeps():
    net = S.var("x")
    for _ in range(8):
        net = S.tanh(net)

    def megabytes(request):
        return int(net.simple_bind(CPU, x=(2**18,), grad_req=request).debug_str().split("\n")[-3].split()[1])

    assert (megabytes("null"), megabytes("write")) == (2, 8)


def test_freeing_an_executor_returns_its_memory(run_python):
    run_python(
        """
        import mxnet as mx

        def resident():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * 4096

        net = mx.sym.MakeLoss(mx.sym.tanh(mx.sym.tanh(mx.sym.var("x"))))
        before = resident()
        executor = net.simple_bind(mx.cpu(), x=(2**23,))
        executor.forward(True, x=mx.nd.ones((2**23,)))
        executor.backward()
        assert resident() - before > 64 << 20
        del executor
        assert resident() - before < 16 << 20, resident() - before
        """
    )


def test_a_module_learns_and_its_checkpoint_predicts_the_same(tmp_path):
    random = np.random.RandomState(0)
    labels = random.randint(0, 3, 96)
    data = random.randn(96, 6) + 3 * np.eye(3, 6)[labels]
    hidden = S.relu(S.BatchNorm(S.FullyConnected(S.var("data"), num_hidden=8)))
    module = mx.mod.Module(S.SoftmaxOutput(S.FullyConnected(hidden, num_hidden=3), name="softmax"))
    batches = mx.io.NDArrayIter(data, labels, 16)
    mx.random.seed(0)
    module.fit(batches, num_epoch=15, initializer=mx.init.Xavier(), optimizer_params={"learning_rate": 0.2})
    assert module.score(batches, "acc")[0][1] > 0.9
    expected = module.predict(batches).asnumpy()
    module.save_checkpoint(str(tmp_path / "net"), 1)

    loaded = mx.mod.Module.load(str(tmp_path / "net"), 1)
    loaded.bind(batches.provide_data, batches.provide_label, for_training=False)
    assert_allclose(loaded.predict(mx.io.NDArrayIter(data, labels, 32)).asnumpy(), expected, atol=1e-5)


def test_buckets_train_one_set_of_weights():
    def unrolled(length):
        steps = S.Embedding(S.var("data"), input_dim=4, output_dim=4, name="embed")
        states, _ = mx.rnn.GRUCell(8).unroll(length, steps, merge_outputs=False)
        scores = S.FullyConnected(states[-1], num_hidden=4, name="fc")
        return S.SoftmaxOutput(scores, name="softmax"), ["data"], ["softmax_label"]

    def batch(length):
        words = mx.nd.arange(4)
        shapes = {"provide_data": [("data", (4, length))], "provide_label": [("softmax_label", (4,))]}
        return mx.io.DataBatch([words.reshape(4, 1).tile((1, length))], [words], bucket_key=length, **shapes)

    module = mx.mod.BucketingModule(unrolled, default_bucket_key=4)
    module.bind(batch(4).provide_data, batch(4).provide_label)
    mx.random.seed(0)
    module.init_params(mx.init.Xavier())
    module.init_optimizer(optimizer="adam", optimizer_params={"learning_rate": 0.05})
    for step in range(40):
        module.forward_backward(batch(2 + step % 2))
        module.update()
    module.forward(batch(4), is_train=False)
    assert_array_equal(module.get_outputs()[0].asnumpy().argmax(1), np.arange(4))
