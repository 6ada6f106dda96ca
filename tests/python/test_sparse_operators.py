"""Operators, gradients and optimizers on sparse arrays, against NumPy."""

import contextlib
import itertools

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

nd = mx.nd
sparse = nd.sparse
FORMATS = ["row_sparse", "csr"]
HUGE = 2 * 10**9


@contextlib.contextmanager
def little_memory():
    """Makes a dense copy of a large array an error."""
    mx.base.check_call(mx.base._LIB.MXStorageEmptyCache(1, 0))
    ebbnet.set_memory_limit(ebbnet.memory().tensor_bytes + (2 << 20))
    try:
        yield
        nd.waitall()
    finally:
        ebbnet.set_memory_limit(None)


def sample(shape, seed=0):
    generator = np.random.RandomState(seed)
    values = generator.uniform(-1, 1, shape) * (generator.rand(*shape) < 0.5)
    values[generator.randint(shape[0])] = 0
    return values.astype("float32")


def stored(values, stype):
    return nd.array(values).tostype(stype)


def check(result, stype, expected):
    assert result.stype == stype
    assert_allclose(result.asnumpy(), expected, rtol=1e-5, atol=1e-6)


A, B = sample((6, 5), 1), sample((6, 5), 2)


@pytest.mark.parametrize("stype", FORMATS)
@pytest.mark.parametrize(
    ("function", "expected", "stays_sparse"),
    [
        (lambda a, b: nd.tanh(a), np.tanh(A), True),
        (lambda a, b: nd.cos(a), np.cos(A), False),
        (lambda a, b: a * 3, A * 3, True),
        (lambda a, b: a + 1, A + 1, False),
        (lambda a, b: a > 0.2, A > 0.2, True),
        (lambda a, b: a < 0.2, A < 0.2, False),
        (lambda a, b: nd.clip(a, -0.1, 0.3), A.clip(-0.1, 0.3), True),
        (lambda a, b: nd.clip(a, 0.1, 0.3), A.clip(0.1, 0.3), False),
        (lambda a, b: a - b, A - B, True),
        (lambda a, b: a * b, A * B, True),
        (lambda a, b: nd.elemwise_mul(nd.array(B), a), A * B, True),
        (lambda a, b: nd.elemwise_add(nd.array(B), a), A + B, False),
        (lambda a, b: nd.zeros_like(a), 0 * A, True),
        (lambda a, b: nd.transpose(a), A.T, False),
        (lambda a, b: nd.sum(a, axis=0), A.sum(0), False),
        (lambda a, b: nd.mean(a, axis=1, keepdims=True), A.mean(1, keepdims=True), False),
        (lambda a, b: nd.norm(a), [np.linalg.norm(A)], False),
        (lambda a, b: nd._internal._square_sum(a, axis=0), (A * A).sum(0), False),
    ],
)
def test_a_result_is_sparse_where_zeros_stay_zero(stype, function, expected, stays_sparse):
    check(function(stored(A, stype), stored(B, stype)), stype if stays_sparse else "default", expected)


def test_add_n_of_row_sparse_arrays_is_row_sparse():
    a = stored(A, "row_sparse")
    check(nd.add_n(a, stored(B, "row_sparse"), a), "row_sparse", 2 * A + B)


def test_csr_rows_are_sliced_taken_joined_scaled_and_counted():
    a = stored(A, "csr")
    check(a[1:4], "csr", A[1:4])
    check(nd.slice(a, (1, 2), (5, 4)), "csr", A[1:5, 2:4])
    check(nd.take(a, nd.array([7, 0, -1]), mode="wrap"), "csr", A[[1, 0, 5]])
    check(nd.concat(a, stored(B, "csr"), dim=0), "csr", np.concatenate([A, B]))
    check(nd.broadcast_mul(a, nd.array(B[:, :1])), "csr", A * B[:, :1])
    check(nd.broadcast_div(a, nd.array(B[0] + 2)), "csr", A / (B[0] + 2))
    for axis in (None, 0, 1):
        assert_array_equal(nd.contrib.getnnz(a, axis=axis).asnumpy(), np.count_nonzero(A, axis))


@pytest.mark.parametrize(
    "stypes",
    [
        ("csr", "default"),
        ("csr", "row_sparse"),
        ("default", "csr"),
        ("csr", "csr"),
        ("row_sparse", "default"),
    ],
)
@pytest.mark.parametrize(("flip_a", "flip_b"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("wanted", [0, 1])
def test_dot_and_its_gradients(stypes, flip_a, flip_b, wanted):
    left, right, head = sample((4, 6), 3), sample((6, 3), 4), sample((4, 3), 5)
    flips = (flip_a, flip_b)
    operands = [stored(x.T if flip else x, stype) for x, flip, stype in zip((left, right), flips, stypes)]
    operands[wanted].attach_grad(stype="default")
    with mx.autograd.record():
        result = nd.dot(*operands, transpose_a=flip_a, transpose_b=flip_b)
    result.backward(nd.array(head))
    by_columns = stypes[0] == "csr" != stypes[1] and flip_a and not flip_b
    stype = "csr" if stypes[0] == "default" and not flip_a else "row_sparse" if by_columns else "default"
    check(result, stype, left @ right)
    gradient = left.T @ head if wanted else head @ right.T
    check(operands[wanted].grad, "default", gradient.T if flips[wanted] else gradient)


def test_dot_over_rows_too_long_for_one_turn():
    left, right = sample((5, 700)), sample((700, 300), 1)
    assert_allclose(nd.dot(stored(left, "csr"), nd.array(right)).asnumpy(), left @ right, atol=1e-4)


def test_dot_refuses_shapes_that_do_not_agree():
    with pytest.raises(mx.MXNetError, match="do not agree"):
        nd.dot(stored(A, "csr"), nd.array(B))


@pytest.mark.parametrize("stype", FORMATS)
@pytest.mark.parametrize("head_stype", ["default", *FORMATS])
def test_a_gradient_reaches_elements_that_are_not_stored(stype, head_stype):
    x = stored(A, stype)
    x.attach_grad()
    with mx.autograd.record():
        y = nd.sin(x) * 2
    y.backward(stored(B, head_stype))
    check(x.grad, stype, 2 * np.cos(A) * B)


def test_gradients_of_a_second_order_pass_through_sparse_operators():
    w = nd.array(B.T)
    w.attach_grad()
    with mx.autograd.record():
        loss = nd.square(nd.dot(stored(A, "csr"), w)).sum()
        total = mx.autograd.grad(loss, [w], create_graph=True)[0].sum()
    total.backward()
    check(w.grad, "default", 2 * A.T @ A @ np.ones((5, 6)))


@little_memory()
def test_nothing_is_made_dense_in_training_a_huge_linear_model():
    x = sparse.csr_matrix(([1, 2, 3], [5, HUGE - 1, 5], [0, 2, 3]), shape=(2, HUGE))
    w = sparse.row_sparse_array(([[1, 2], [3, 4]], [5, 9]), shape=(HUGE, 2))
    momentum = sparse.zeros("row_sparse", w.shape)
    w.attach_grad("add")
    for _ in range(2):
        with mx.autograd.record():
            y = nd.dot(nd.abs(x[0:2]) * 2, w)
        y.backward()
    assert y.asnumpy().tolist() == [[2, 4], [6, 12]]
    assert w.grad.indices.asnumpy().tolist() == [5, HUGE - 1]
    nd.sgd_mom_update(w, w.grad, momentum, lr=0.5, momentum=0.9, out=w)
    kept = sparse.retain(w + w, nd.array([9, HUGE - 1], dtype="int64"))
    assert kept.data.asnumpy().tolist() == [[6, 8], [-8, -8]]
    squares = nd._internal._square_sum(w, axis=1, keepdims=True)
    assert squares.data.asnumpy().ravel().tolist() == [85, 25, 32]


@pytest.mark.parametrize("hybridize", [False, True])
def test_an_embedding_step_touches_only_the_rows_that_were_read(hybridize):
    layer = mx.gluon.nn.Embedding(200_000, 8, sparse_grad=True)
    layer.initialize(mx.init.One())
    layer.hybridize(hybridize)
    trainer = mx.gluon.Trainer(layer.collect_params(), "sgd", {"learning_rate": 0.25, "wd": 1})

    def step():
        with mx.autograd.record():
            loss = layer(nd.array([[7, 3], [7, 9]])).sum()
        loss.backward()
        trainer.step(1)

    step()
    check_rows = nd.array([3, 7, 8])
    assert layer.weight.data().take(check_rows)[:, 0].asnumpy().tolist() == [0.5, 0.25, 1]
    assert layer.weight.grad().indices.asnumpy().tolist() == [3, 7, 9]
    with little_memory():
        step()
    assert layer.weight.data().take(check_rows)[:, 0].asnumpy().tolist() == [0.125, -0.3125, 1]


def adam(w, g):
    g = g + 0.1 * w
    return w - 0.5 * 0.1 * g / (np.sqrt(0.001 * g * g) + 1e-8)


def ftrl(w, g):
    z = g - np.abs(g) * w / 0.5
    return (np.sign(z) * 0.01 - z) / ((1 + np.abs(g)) / 0.5) * (np.abs(z) > 0.01)


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("stype", ["default", "row_sparse"])
@pytest.mark.parametrize(
    ("update", "states", "options", "rule"),
    [
        (nd.sgd_update, [], {"wd": 0.1}, lambda w, g: w - 0.5 * (g + 0.1 * w)),
        (nd.sgd_mom_update, [5], {"wd": 0.1}, lambda w, g: w - 0.5 * (g + 0.1 * w)),
        (nd.adam_update, [5, 5], {"wd": 0.1}, adam),
        (nd.ftrl_update, [5, 5], {}, ftrl),
        (sparse.adagrad_update, [5], {"epsilon": 1}, lambda w, g: w - 0.5 * g / np.sqrt(g * g + 1)),
        (
            nd.contrib.group_adagrad_update,
            [1],
            {"epsilon": 1},
            lambda w, g: w - 0.5 * g / np.sqrt((g * g).mean(1, keepdims=True) + 1),
        ),
    ],
)
def test_a_lazy_update_leaves_the_other_rows(update, states, options, rule, stype, in_place):
    weight = stored(A + 2, stype)
    before = weight.copy()
    states = [nd.zeros((6, width), stype=stype) for width in states]
    result = update(
        weight, stored(B, "row_sparse"), *states, lr=0.5, out=weight if in_place else None, **options
    )
    touched = B.any(1, keepdims=True) | (update is nd.ftrl_update and stype == "default")
    assert result.stype == stype
    assert_allclose(result.asnumpy(), np.where(touched, rule(A + 2, B), A + 2), rtol=1e-4, atol=1e-5)
    assert_array_equal(before.asnumpy(), A + 2)
    for state in states:
        assert_array_equal(state.asnumpy().any(1), B.any(1))


def test_without_lazy_update_every_row_decays():
    result = nd.sgd_update(
        stored(A, "row_sparse"), stored(B, "row_sparse"), lr=0.5, wd=0.1, lazy_update=False
    )
    check(result, "row_sparse", A - 0.5 * (B + 0.1 * A))


def test_simple_bind_makes_sparse_arguments_gradients_and_outputs():
    x, w = mx.sym.var("x", stype="csr"), mx.sym.var("w")
    table = mx.sym.contrib.SparseEmbedding(mx.sym.var("i"), mx.sym.var("table"), input_dim=4, output_dim=2)
    graph = mx.sym.Group([mx.sym.dot(x, w), x * 2, table])
    requests = {"w": "write", "table": "write"}
    executor = graph.simple_bind(
        mx.cpu(), requests, stype_dict={"w": "row_sparse"}, x=(6, 5), w=(5, 6), i=(1,)
    )
    assert [array.stype for array in executor.arg_arrays] == ["csr", "row_sparse", "default", "default"]
    product, doubled, _ = executor.forward(True, x=stored(A, "csr"), w=nd.array(B.T), i=nd.array([2]))
    executor.backward([nd.ones((6, 6)), nd.ones((6, 5)), nd.ones((1, 2))])
    check(product, "default", A @ B.T)
    check(doubled, "csr", 2 * A)
    check(executor.grad_dict["w"], "row_sparse", A.T @ np.ones((6, 6)))
    check(executor.grad_dict["table"], "row_sparse", [[0, 0], [0, 0], [1, 1], [0, 0]])


def test_a_custom_operator_chooses_the_storage_of_its_results():
    seen = []

    class Double(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0] * 2)

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            seen.extend(arrays[0].stype for arrays in (out_grad, in_data, in_grad))
            self.assign(in_grad[0], req[0], out_grad[0] * 2)

    @mx.operator.register("sparse_double")
    class DoubleProperty(mx.operator.CustomOpProp):
        def infer_storage_type(self, in_stype):
            return in_stype, in_stype, []

        def infer_storage_type_backward(self, ograd_stype, in_stype, out_stype, igrad_stype, aux_stype):
            return ograd_stype, in_stype, out_stype, ["row_sparse"], []

        def create_operator(self, ctx, shapes, dtypes):
            return Double()

    x = stored(A, "csr")
    x.attach_grad()
    with mx.autograd.record():
        y = nd.Custom(x, op_type="sparse_double")
    y.backward(stored(B, "csr"))
    check(y, "csr", 2 * A)
    check(x.grad, "csr", 2 * B)
    assert seen == ["default", "csr", "row_sparse"]


EDGES = np.array([[0, 1, 2, 3], [4, 0, 0, 5], [0, 0, 0, 6], [7, 8, 0, 0]])


def graph():
    return nd.array(EDGES, dtype="int64").tostype("csr")


def test_a_graph_gives_its_edges_and_subgraphs():
    assert nd.contrib.edge_id(graph(), nd.array([0, 2]), nd.array([3, 0])).asnumpy().tolist() == [3, -1]
    check(nd.contrib.dgl_adjacency(graph()), "csr", EDGES > 0)
    fresh, mapping = nd.contrib.dgl_subgraph(graph(), nd.array([0, 3]), return_mapping=True)
    check(mapping, "csr", [[0, 3], [7, 0]])
    assert fresh.data.asnumpy().tolist() == [0, 1]


def test_sampling_follows_edges_of_the_graph():
    options = {"num_neighbor": 2, "max_num_vertices": 4}
    seeds = nd.array([0], dtype="int64")
    vertices, edges, _ = nd.contrib.dgl_csr_neighbor_uniform_sample(graph(), seeds, **options)
    assert vertices.asnumpy()[-1] == 3
    assert_array_equal(edges.data.asnumpy(), EDGES[0, vertices.asnumpy()[1:3]])

    chances = nd.array([0.25, 0.5, 0, 0.25])
    vertices, edges, kept, distances = nd.contrib.dgl_csr_neighbor_non_uniform_sample(
        graph(), chances, seeds, **options
    )
    assert vertices.asnumpy().tolist() == [0, 1, 3, 0, 3]
    assert (kept.asnumpy().tolist(), distances.asnumpy().tolist()) == ([0.25, 0.5, 0.25, 0], [0, 1, 1, 0])
    _, mapping = nd.contrib.dgl_graph_compact(edges, vertices, graph_sizes=(3,), return_mapping=True)
    check(mapping, "csr", [[0, 1, 3], [0, 0, 0], [0, 0, 0]])
