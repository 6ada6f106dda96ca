"""Reads a zoo checkpoint as a list of layers that any peer can express.

Normalisations and activations are merged into the convolution before them, as each peer's own converter or
optimiser would do.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bench.setting import Json
from bench.workers.library import Array


@dataclass
class Window:
    kernel: list[int]
    stride: list[int]
    pad: list[int]


@dataclass
class Layer:
    """`kind` is conv, dense, affine, relu, max, avg, global_max, global_avg, add, concat or flatten."""

    kind: str
    name: str
    sources: list[str]
    arrays: list[Array] = field(default_factory=list)  # a weight and a bias, or a scale and a shift
    window: Window = field(default_factory=lambda: Window([1, 1], [1, 1], [0, 0]))
    groups: int = 1
    rounds_up: bool = False  # a pooling's output size
    ceiling: float | None = None  # if given, the result is clamped between 0 and this


def is_set(node: Json, attribute: str, default: bool = False) -> bool:
    return str(node["attrs"].get(attribute, default)) in ("True", "true", "1")


def pair(node: Json, attribute: str, default: int) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", node["attrs"].get(attribute, ""))] or [default] * 2


def require(node: Json, condition: bool) -> None:
    if not condition:
        raise ValueError(f"{node['op']} '{node['name']}' has no translation for the peers")


def read_layer(node: Json, name: str, sources: list[str], arrays: list[Array]) -> Layer:
    operator, attributes = node["op"], node.setdefault("attrs", {})
    window = Window(pair(node, "kernel", 1), pair(node, "stride", 1), pair(node, "pad", 0))
    if operator in ("Convolution", "FullyConnected"):
        require(node, pair(node, "dilate", 1) == [1, 1])
        weight, bias = [*arrays, np.zeros(len(arrays[0]), np.float32)][:2]
        kind = "conv" if operator == "Convolution" else "dense"
        return Layer(kind, name, sources, [weight, bias], window, int(attributes.get("num_group", 1)))
    if operator == "BatchNorm":
        gamma, beta, mean, variance = arrays
        scale = 1 / np.sqrt(variance + np.float32(attributes.get("eps", 1e-3)))
        if not is_set(node, "fix_gamma", default=True):
            scale *= gamma
        return Layer("affine", name, sources, [scale, beta - mean * scale])
    if operator == "Activation":
        require(node, attributes["act_type"] == "relu")
        return Layer("relu", name, sources, ceiling=np.inf)
    if operator == "clip":
        require(node, float(attributes["a_min"]) == 0)
        return Layer("relu", name, sources, ceiling=float(attributes["a_max"]))
    if operator == "Pooling":
        kind = attributes["pool_type"]
        require(node, kind in ("max", "avg") and is_set(node, "count_include_pad", default=True))
        if is_set(node, "global_pool"):
            return Layer(f"global_{kind}", name, sources)
        return Layer(
            kind, name, sources, window=window, rounds_up=attributes.get("pooling_convention") == "full"
        )
    plain = {"elemwise_add": "add", "Concat": "concat", "Flatten": "flatten"}
    require(node, operator in plain and attributes.get("dim", "1") == "1")
    return Layer(plain[operator], name, sources)


def absorb(conv: Layer, follower: Layer) -> bool:
    if conv.kind != "conv" or conv.ceiling is not None or follower.kind not in ("affine", "relu"):
        return False
    if follower.kind == "affine":
        (weight, bias), (scale, shift) = conv.arrays, follower.arrays
        conv.arrays = [weight * scale.reshape(-1, 1, 1, 1), bias * scale + shift]
    conv.ceiling = follower.ceiling
    return True


def read_network(prefix: str, weights: dict[str, Array]) -> list[Layer]:
    """The input is named "data", and the last layer gives the output."""
    nodes = json.loads(Path(f"{prefix}-symbol.json").read_text())["nodes"]
    readers = Counter(entry[0] for node in nodes for entry in node["inputs"])
    names = {index: "data" for index, node in enumerate(nodes) if node["name"] == "data"}
    layers: dict[str, Layer] = {}
    for index, node in enumerate(nodes):
        if node["op"] == "null":
            continue
        inputs = [entry[0] for entry in node["inputs"]]
        sources = [names[source] for source in inputs if source in names]
        arrays = [weights[nodes[source]["name"]] for source in inputs if source not in names]
        names[index] = sources[0]
        if node["op"] == "Dropout":
            continue
        layer = read_layer(node, f"layer{index}", sources, arrays)
        if not (readers[inputs[0]] == 1 and sources[0] in layers and absorb(layers[sources[0]], layer)):
            layers[layer.name] = layer
            names[index] = layer.name
    return list(layers.values())
