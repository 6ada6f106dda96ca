"""train.py JOB: takes SGD steps on one engine, and prints their time and memory as JSON.

Memory is resident memory, above its level once the framework is imported: the peak, and what is left when
the model and its arrays have been dropped.
"""

from __future__ import annotations

import gc
import importlib
import json
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.setting import Json
from bench.workers.library import Array

LEARNING_RATE = 0.01


def resident_mib(field: str) -> float:
    (kib,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kib) / 1024


class Gluon:
    def __init__(self, mx: Any, job: Json, images: Array, labels: Array) -> None:
        self.mx = mx
        mx.random.seed(0)
        self.net = mx.gluon.model_zoo.vision.get_model(job["model"], pretrained=False)
        self.net.initialize(mx.init.Xavier())
        if job["mode"] == "hybridized":
            self.net.hybridize()
        self.trainer = mx.gluon.Trainer(
            self.net.collect_params(), mx.optimizer.SGD(learning_rate=LEARNING_RATE)
        )
        self.loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()
        self.images, self.labels = mx.nd.array(images), mx.nd.array(labels)

    def step(self) -> float:
        with self.mx.autograd.record():
            losses = self.loss(self.net(self.images), self.labels)
        losses.backward()
        self.trainer.step(len(self.labels))
        self.mx.nd.waitall()
        return float(losses.asnumpy().mean())

    def save_gradients(self, path: str) -> None:
        with open(path, "wb") as file:
            for parameter in self.net.collect_params().values():
                if parameter.grad_req != "null":
                    parameter.grad().asnumpy().tofile(file)


class Torch:
    """With channels last, which is PyTorch's faster layout on the CPU."""

    def __init__(self, torch: Any, job: Json, images: Array, labels: Array) -> None:
        build = getattr(sys.modules["torchvision"].models, job["model"].partition("_")[0])
        self.net = build(weights=None).to(memory_format=torch.channels_last)
        self.optimizer = torch.optim.SGD(self.net.parameters(), LEARNING_RATE)
        self.loss = torch.nn.CrossEntropyLoss()
        self.images = torch.as_tensor(images).contiguous(memory_format=torch.channels_last)
        self.labels = torch.as_tensor(labels)

    def step(self) -> float:
        self.optimizer.zero_grad()
        loss = self.loss(self.net(self.images), self.labels)
        loss.backward()
        self.optimizer.step()
        return float(loss.item())


def main() -> None:
    job = json.loads(sys.argv[1])
    images = np.random.default_rng(0).standard_normal(job["shape"], np.float32)
    labels = np.arange(job["shape"][0])
    is_torch = job["engine"] == "torch"
    framework = importlib.import_module("torch" if is_torch else "mxnet")
    if is_torch:
        importlib.import_module("torchvision")
    base = resident_mib("VmRSS")

    model = (Torch if is_torch else Gluon)(framework, job, images, labels)
    losses, steps_ms = [], []
    for _ in range(job["steps"]):
        start = time.perf_counter()
        losses.append(model.step())
        steps_ms.append(1e3 * (time.perf_counter() - start))
    peak = resident_mib("VmHWM")
    if not np.isfinite(losses).all():
        sys.exit(f"the losses are {losses}")
    if job["gradients"] and isinstance(model, Gluon):
        model.save_gradients(job["gradients"])

    del model
    gc.collect()
    if not is_torch:
        framework.nd.waitall()
    memory = {"peak_mib": peak - base, "left_mib": resident_mib("VmRSS") - base}
    timing = {"ms": statistics.median(steps_ms[1:]), "steps_ms": steps_ms}
    print(json.dumps({"version": framework.__version__, **timing, **memory, "losses": losses}))


if __name__ == "__main__":
    main()
