"""Writes a network as ncnn's two files. Its layers take numbered parameters, and read each blob only once."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np

from bench.workers.network import Layer

MAGIC = 7767517
FLOAT32_TAG = b"\0\0\0\0"


def activation(layer: Layer) -> str:
    if layer.ceiling is None:
        return ""
    return "9=1" if layer.ceiling == np.inf else f"9=3 -23310=2,0.0,{layer.ceiling:f}"


def describe(layer: Layer, follows_global_pooling: bool) -> tuple[str, str]:
    """The layer's type and parameters."""
    window = layer.window
    if layer.kind in ("conv", "dense"):
        weight = layer.arrays[0]
        # A global pooling leaves a vector, for which a convolution is a dense layer.
        if layer.kind == "dense" or follows_global_pooling:
            return "InnerProduct", f"0={len(weight)} 1=1 2={weight.size} {activation(layer)}"
        sizes = "11={} 1={} 13={} 3={} 14={} 4={}".format(*window.kernel, *window.stride, *window.pad)
        parameters = f"0={len(weight)} {sizes} 5=1 6={weight.size} {activation(layer)}"
        if layer.groups > 1:
            return "ConvolutionDepthWise", f"{parameters} 7={layer.groups}"
        return "Convolution", parameters
    if layer.kind in ("max", "avg"):
        sizes = "11={} 1={} 12={} 2={} 13={} 3={}".format(*window.kernel, *window.stride, *window.pad)
        return "Pooling", f"0={int(layer.kind == 'avg')} {sizes} 5={int(not layer.rounds_up)} 6=1"
    if layer.kind == "affine":
        return "BatchNorm", f"0={len(layer.arrays[0])} 1=0.0"
    if layer.kind == "relu":
        return ("ReLU", "") if layer.ceiling == np.inf else ("Clip", f"0=0.0 1={layer.ceiling:f}")
    return {
        "input": ("Input", ""),
        "global_max": ("Pooling", "0=0 4=1"),
        "global_avg": ("Pooling", "0=1 4=1"),
        "add": ("BinaryOp", "0=0"),
        "concat": ("Concat", "0=0"),
        "flatten": ("Flatten", ""),
    }[layer.kind]


def stored(layer: Layer) -> bytes:
    arrays = [np.asarray(array, np.float32) for array in layer.arrays]
    if layer.kind == "affine":
        scale, shift = arrays
        return np.stack([scale, np.zeros_like(scale), np.ones_like(scale), shift]).tobytes()
    return b"".join([FLOAT32_TAG, *(array.tobytes() for array in arrays)]) if arrays else b""


def write(network: list[Layer], structure: Path, weights: Path) -> None:
    readers = Counter(source for layer in network for source in layer.sources)
    pooled = {layer.name for layer in network if layer.kind.startswith("global_")}
    unread: dict[str, list[str]] = {}
    lines = []
    blobs = 0

    def add(kind: str, inputs: list[str], outputs: list[str], parameters: str = "") -> None:
        nonlocal blobs
        blobs += len(outputs)
        lines.append(
            f"{kind} to_{outputs[0]} {len(inputs)} {len(outputs)} {' '.join(inputs + outputs)} {parameters}"
        )

    for layer in [Layer("input", "data", []), *network]:
        kind, parameters = describe(layer, not pooled.isdisjoint(layer.sources))
        add(kind, [unread[source].pop() for source in layer.sources], [layer.name], parameters)
        unread[layer.name] = [layer.name]
        if readers[layer.name] > 1:
            unread[layer.name] = [f"{layer.name}_{copy}" for copy in range(readers[layer.name])]
            add("Split", [layer.name], unread[layer.name])
    structure.write_text(f"{MAGIC}\n{len(lines)} {blobs}\n" + "".join(f"{line.strip()}\n" for line in lines))
    weights.write_bytes(b"".join(map(stored, network)))
