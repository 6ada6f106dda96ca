"""export.py KIND PREFIX [ARGUMENT...]: has MXNet write a checkpoint with seeded weights. Nothing is fetched.

zoo PREFIX MODEL SIDE   a model of the Gluon zoo
encoder PREFIX          BERT-base's encoder, on 384 tokens
lstm PREFIX             a language model with two LSTM layers of 200 units, on 60 tokens
folder PREFIX FOLDER    FOLDER/model-symbol.json, with FOLDER/model-0000.params if there is one.
                        FOLDER/case.json has "inputs", the shapes by name. It may have "input_range", the ends
                        of the whole numbers to feed, and "fixed_inputs", a list of one value by name.

All but the first also write PREFIX-inputs.json, last, in the form that infer.py takes.
"""

from __future__ import annotations

import json
import math
import shutil
import sys
from pathlib import Path
from typing import Any

import mxnet as mx
from mxnet.gluon import nn, rnn

from bench.setting import Json


def zoo(prefix: str, model: str, side: str) -> None:
    net = mx.gluon.model_zoo.vision.get_model(model, pretrained=False)
    net.initialize(mx.init.MSRAPrelu(factor_type="in", slope=0))
    net.hybridize()
    images = mx.nd.random.normal(shape=(4, 3, int(side), int(side)))
    # With the default statistics, activations would overflow or fade into denormals. One training pass
    # moves each statistic a known part of the way to this batch's, which gives the batch's own.
    with mx.autograd.record():
        scores = net(images)
    scores.backward()
    mx.nd.waitall()
    momentum = 0.9
    for name, parameter in net.collect_params(".*running_(mean|var)").items():
        initial = 1 if name.endswith("var") else 0
        statistic = (parameter.data() - momentum * initial) / (1 - momentum)
        parameter.set_data(mx.nd.maximum(statistic, 1e-3) if initial else statistic)
    net.export(prefix)


def save(prefix: str, graph: Any, inputs: Json, weights: Path | None = None) -> None:
    graph.save(f"{prefix}-symbol.json")
    if weights:
        shutil.copyfile(weights, f"{prefix}-0000.params")
    else:
        shapes, _, state_shapes = graph.infer_shape(
            **{name: tuple(each["shape"]) for name, each in inputs.items()}
        )
        arrays = {
            f"arg:{name}": seeded_weight(name, shape)
            for name, shape in zip(graph.list_arguments(), shapes)
            if name not in inputs
        }
        for name, shape in zip(graph.list_auxiliary_states(), state_shapes):
            arrays[f"aux:{name}"] = mx.nd.full(shape, float(name.endswith("var")))
        mx.nd.save(f"{prefix}-0000.params", arrays)
    Path(f"{prefix}-inputs.json").write_text(json.dumps(inputs))


def seeded_weight(name: str, shape: tuple[int, ...]) -> Any:
    if name.endswith("gamma"):
        return mx.nd.ones(shape)
    bound = math.sqrt(3 / math.prod(shape[1:])) if len(shape) > 1 else 0.1
    return mx.nd.random.uniform(-bound, bound, shape)


def encoder(prefix: str) -> None:
    tokens, vocabulary, width, heads, depth = 384, 30522, 768, 12, 12

    def dense(x: Any, units: int) -> Any:
        return nn.Dense(units, flatten=False)(x)

    def by_head(x: Any) -> Any:
        return dense(x, width).reshape((0, 0, heads, -1)).transpose((0, 2, 1, 3)).reshape((-3, 0, 0))

    positions = mx.sym.var("position_weight", shape=(1, tokens, width))
    x = nn.LayerNorm()(mx.sym.broadcast_add(nn.Embedding(vocabulary, width)(mx.sym.var("data")), positions))
    for _ in range(depth):
        scores = mx.sym.batch_dot(by_head(x) / math.sqrt(width / heads), by_head(x), transpose_b=True)
        mixed = mx.sym.batch_dot(scores.softmax(), by_head(x))
        joined = mixed.reshape((-4, -1, heads, 0, 0)).transpose((0, 2, 1, 3)).reshape((0, 0, -1))
        x = nn.LayerNorm()(x + dense(joined, width))
        x = nn.LayerNorm()(x + dense(nn.GELU()(dense(x, 4 * width)), width))
    save(prefix, x, {"data": {"shape": [1, tokens], "range": [0, vocabulary - 1]}})


def lstm(prefix: str) -> None:
    tokens, vocabulary, width, depth = 60, 10000, 200, 2
    embedded = nn.Embedding(vocabulary, width)(mx.sym.var("data"))
    states = [mx.sym.zeros((depth, 1, width)) for _ in range(2)]
    hidden, _ = rnn.LSTM(width, depth, input_size=width)(embedded, states)
    scores = nn.Dense(vocabulary, flatten=False)(hidden)
    save(prefix, scores.softmax(), {"data": {"shape": [tokens, 1], "range": [0, vocabulary - 1]}})


def folder(prefix: str, source: str) -> None:
    case = json.loads(Path(source, "case.json").read_text(encoding="utf-8-sig"))
    inputs = {name: {"shape": shape} for name, shape in case["inputs"].items()}
    for name, description in inputs.items():
        if name in case.get("fixed_inputs", {}):
            (value,) = case["fixed_inputs"][name]
            description["range"] = [value, value]
        elif "input_range" in case:
            description["range"] = case["input_range"]
    weights = Path(source, "model-0000.params")
    save(prefix, mx.sym.load(f"{source}/model-symbol.json"), inputs, weights if weights.exists() else None)


if __name__ == "__main__":
    mx.random.seed(0)
    kinds: dict[str, Any] = {"zoo": zoo, "encoder": encoder, "lstm": lstm, "folder": folder}
    kinds[sys.argv[1]](*sys.argv[2:])
