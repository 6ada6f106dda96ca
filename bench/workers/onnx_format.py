"""Writes a network as an ONNX model, for ONNX Runtime and OpenVINO."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx

from bench.workers.library import Array
from bench.workers.network import Layer

OPERATORS = {
    "conv": "Conv",
    "dense": "Gemm",
    "affine": "BatchNormalization",
    "max": "MaxPool",
    "avg": "AveragePool",
    "global_max": "GlobalMaxPool",
    "global_avg": "GlobalAveragePool",
    "add": "Add",
    "concat": "Concat",
    "flatten": "Flatten",
}
EPSILON = 1e-5


def attributes_of(layer: Layer) -> dict[str, Any]:
    window = {
        "kernel_shape": layer.window.kernel,
        "strides": layer.window.stride,
        "pads": layer.window.pad * 2,
    }
    by_kind: dict[str, dict[str, Any]] = {
        "conv": {**window, "group": layer.groups},
        "dense": {"transB": 1},
        "affine": {"epsilon": EPSILON},
        "max": {**window, "ceil_mode": int(layer.rounds_up)},
        "avg": {**window, "ceil_mode": int(layer.rounds_up), "count_include_pad": 1},
        "concat": {"axis": 1},
    }
    return by_kind.get(layer.kind, {})


def serialise(network: list[Layer], shape: tuple[int, ...]) -> bytes:
    nodes: list[Any] = []
    constants: list[Any] = []

    def apply(operator: str, sources: list[str], arrays: list[Array], **attributes: Any) -> list[str]:
        inputs = list(sources)
        for array in arrays:
            inputs.append(f"constant{len(constants)}")
            constants.append(onnx.numpy_helper.from_array(np.asarray(array, np.float32), inputs[-1]))
        nodes.append(onnx.helper.make_node(operator, inputs, [f"value{len(nodes)}"], **attributes))
        return list(nodes[-1].output)

    for layer in network:
        values, arrays = layer.sources, layer.arrays
        if layer.kind == "dense":
            values = apply("Flatten", values, [])
        if layer.kind == "affine":
            arrays = [*arrays, np.zeros_like(arrays[0]), np.full_like(arrays[0], 1 - EPSILON)]
        if layer.kind != "relu":
            values = apply(OPERATORS[layer.kind], values, arrays, **attributes_of(layer))
        if layer.ceiling == np.inf:
            apply("Relu", values, [])
        elif layer.ceiling is not None:
            apply("Clip", values, [np.array(0), np.array(layer.ceiling)])
        nodes[-1].output[0] = layer.name

    def floats(name: str, extents: object) -> list[Any]:
        return [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, extents)]

    ends = floats("data", shape), floats(network[-1].name, [shape[0], "classes"])
    graph = onnx.helper.make_graph(nodes, "network", *ends, constants)
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", 13)])
    return bytes(model.SerializeToString())
