"""Takes training steps of zoo models with every tuned kernel checked against its reference.

Each seed draws its own weights, data, batch size and image size. Seeds take the models in turn, first
imperative and then hybridized. A mismatch ends the run with an error.
"""

from __future__ import annotations

import argparse
import math
import os

# The smallest image that each model accepts, or a little more.
SIDES = {
    "resnet18_v1": 32,
    "mobilenetv2_0.25": 48,
    "squeezenet1.1": 224,
    "resnet50_v2": 32,
    "mobilenet0.5": 40,
    "vgg11_bn": 32,
    "alexnet": 63,
    "densenet121": 221,
    "inceptionv3": 299,
}


def train(model: str, seed: int, hybridize: bool, steps: int) -> float:
    """Returns the last loss."""
    import mxnet as mx
    import numpy as np

    assert hasattr(mx.base._LIB, "EbbGetMemoryStatistics"), f"{mx.base._LIB} is not Ebbnet"
    random = np.random.RandomState(seed)
    mx.random.seed(seed)
    side = SIDES[model] + int(random.randint(4))
    batch = 1 if side > 200 else int(random.randint(2, 5))
    net = mx.gluon.model_zoo.vision.get_model(model, classes=10)
    net.initialize(mx.init.Xavier(magnitude=2))
    net.hybridize(hybridize)
    trainer = mx.gluon.Trainer(
        net.collect_params(), "sgd", {"learning_rate": 0.001, "momentum": 0.9, "wd": 1e-4}
    )
    criterion = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    for _ in range(steps):
        images = mx.nd.array(random.randn(batch, 3, side, side))
        with mx.autograd.record():
            loss = criterion(net(images), mx.nd.array(random.randint(10, size=batch)))
        loss.backward()
        trainer.step(batch)
        mx.nd.waitall()
    return float(loss.mean().asscalar())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--steps", type=int, default=1, help="for each seed")
    parser.add_argument("--models", nargs="+", choices=SIDES, default=list(SIDES))
    arguments = parser.parse_args()
    if os.environ.get("EBB_CHECK_KERNELS") != "verbose":
        os.environ["EBB_CHECK_KERNELS"] = "1"
    for seed in range(arguments.seeds):
        turn, index = divmod(seed, len(arguments.models))
        model, hybridize = arguments.models[index], turn % 2 == 1
        loss = train(model, seed, hybridize, arguments.steps)
        print(
            f"seed {seed}: {model}, {'hybridized' if hybridize else 'imperative'}, loss {loss:.4f}",
            flush=True,
        )
        if not math.isfinite(loss):
            raise SystemExit("the loss is not finite, so later kernels were not really checked")


if __name__ == "__main__":
    main()
