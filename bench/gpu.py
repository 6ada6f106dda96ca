"""Times ResNets on gpu(0), beside PyTorch where that is installed. Both use plain float32."""

from __future__ import annotations

import importlib.util
import statistics
import time
from typing import Callable

import mxnet as mx

Step = Callable[[], object]
SIDE = 224
# (depth, batch, whether it trains)
CASES = [(50, 1, False), (50, 32, False), (18, 32, True)]


def our_step(depth: int, batch: int, trains: bool) -> Step:
    net = mx.gluon.model_zoo.vision.get_model(f"resnet{depth}_v1", pretrained=False)
    net.initialize(ctx=mx.gpu())
    net.hybridize()
    images, labels = (
        mx.nd.random.normal(shape=(batch, 3, SIDE, SIDE), ctx=mx.gpu()),
        mx.nd.zeros(batch, mx.gpu()),
    )
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.01, "momentum": 0.9})
    criterion = mx.gluon.loss.SoftmaxCrossEntropyLoss()

    def train() -> None:
        with mx.autograd.record():
            loss = criterion(net(images), labels)
        loss.backward()
        trainer.step(batch)
        mx.nd.waitall()

    return train if trains else lambda: net(images).wait_to_read()


def pytorch_step(depth: int, batch: int, trains: bool) -> Step:
    import torch
    import torchvision

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    net = getattr(torchvision.models, f"resnet{depth}")(weights=None).cuda().train(trains)
    images, labels = torch.randn(batch, 3, SIDE, SIDE).cuda(), torch.zeros(batch, dtype=torch.long).cuda()
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)

    def step() -> None:
        with torch.set_grad_enabled(trains):
            output = net(images)
        if trains:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(output, labels).backward()
            optimizer.step()
        torch.cuda.synchronize()

    return step


def milliseconds(step: Step, warm_up: int = 3, runs: int = 10) -> float:
    times = []
    for _ in range(warm_up + runs):
        start = time.perf_counter()
        step()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[warm_up:])


def has_pytorch() -> bool:
    if not all(importlib.util.find_spec(name) for name in ("torch", "torchvision")):
        return False
    return bool(importlib.import_module("torch").cuda.is_available())


def main() -> None:
    has_peer = has_pytorch()
    if not has_peer:
        print("There is no PyTorch with CUDA and torchvision here, so these times have no peer.")
    for depth, batch, trains in CASES:
        ours = milliseconds(our_step(depth, batch, trains))
        line = f"ResNet-{depth}, batch {batch}, {'training' if trains else 'inference'}: {ours:.2f} ms"
        if has_peer:
            theirs = milliseconds(pytorch_step(depth, batch, trains))
            line += f", PyTorch {theirs:.2f} ms: {theirs / ours:.2f} times its speed"
        print(line, flush=True)


if __name__ == "__main__":
    main()
