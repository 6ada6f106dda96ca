"""Loads a network on each peer, in float32 and with every core. Each imports only its own packages."""

from __future__ import annotations

import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Callable, Tuple

import numpy as np

from bench.setting import THREADS
from bench.workers import ncnn_format
from bench.workers.library import Array
from bench.workers.network import Layer

# A forward pass on the images, and the engine's version.
Loaded = Tuple[Callable[[], Array], str]


def on_onnxruntime(network: list[Layer], images: Array) -> Loaded:
    import onnxruntime

    from bench.workers.onnx_format import serialise

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(
        serialise(network, images.shape), options, providers=["CPUExecutionProvider"]
    )
    return lambda: session.run(None, {"data": images})[0], version("onnxruntime")


def on_openvino(network: list[Layer], images: Array) -> Loaded:
    # These report usage over the network. An entry of None makes their import fail, which OpenVINO allows.
    for module in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules[module] = None  # type: ignore[assignment]
    import openvino

    from bench.workers.onnx_format import serialise

    core = openvino.Core()
    core.set_property("CPU", {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"})
    model = core.read_model(serialise(network, images.shape))
    request = core.compile_model(model, "CPU", {"PERFORMANCE_HINT": "LATENCY"}).create_infer_request()
    return lambda: request.infer({"data": images})[0], version("openvino")


def on_ncnn(network: list[Layer], images: Array) -> Loaded:
    import ncnn

    net = ncnn.Net()
    options = net.opt
    options.num_threads = THREADS
    options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
    options.use_bf16_storage = False
    with tempfile.TemporaryDirectory() as folder:
        structure, weights = Path(folder, "net.param"), Path(folder, "net.bin")
        ncnn_format.write(network, structure, weights)
        if net.load_param(str(structure)) or net.load_model(str(weights)):
            raise RuntimeError("ncnn refused the network")

    def run() -> Array:
        # ncnn has no batches.
        scores = []
        for image in images:
            with net.create_extractor() as extractor:
                extractor.input("data", ncnn.Mat(image).clone())
                _, output = extractor.extract(network[-1].name)
                scores.append(np.array(output))
        return np.array(scores)

    return run, version("ncnn")


LOADERS = {"onnxruntime": on_onnxruntime, "openvino": on_openvino, "ncnn": on_ncnn}
