"""run_model.py ebbnet|mxnet pass|step MODEL FOLDER MODE...: saves the arrays that compare.py compares."""

from __future__ import annotations

import sys
from typing import Any

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon


def make_net(model: str, mode: str, images: Any) -> Any:
    """The weights come from NumPy, since the two libraries' generators differ."""
    net = gluon.model_zoo.vision.get_model(model, pretrained=False, prefix="")
    net.initialize()
    net(images[:1])  # settles the shapes
    generator = np.random.default_rng(0)
    gain = 1 if model.startswith("resnet") else 2  # a residual sum doubles the variance by itself
    for name, parameter in net.collect_params().items():
        if name.endswith("weight"):
            bound = (3 * gain / np.prod(parameter.shape[1:])) ** 0.5
            weights = generator.random(parameter.shape, np.float32) * 2 - 1
            parameter.set_data(mx.nd.array(weights * np.float32(bound)))
    net.hybridize(mode == "hybridized")
    return net


def make_images(batch: int, side: int) -> Any:
    return mx.nd.array(np.random.RandomState(1).randn(batch, 3, side, side))


def numbered(group: str, arrays: list[Any]) -> dict[str, Any]:
    return {f"{group}/{index}": array for index, array in enumerate(arrays)}


def forward_and_backward(model: str, mode: str) -> dict[str, Any]:
    side = 299 if model.startswith("inception") else 224 if model.startswith(("dense", "squeeze")) else 64
    images = make_images(2, side)
    net = make_net(model, mode, images)
    learned = [parameter for parameter in net.collect_params().values() if parameter.grad_req != "null"]

    def run(training: bool) -> tuple[Any, list[Any]]:
        with autograd.record(train_mode=training):
            outputs = net(images)
        outputs.backward(mx.nd.array(np.random.RandomState(2).randn(*outputs.shape)), train_mode=training)
        return outputs.asnumpy(), [parameter.grad().asnumpy() for parameter in learned]

    # Dropout draws other numbers on each library, so the pass that is compared is one without it.
    outputs, gradients = run(training=False)
    _, in_training = run(training=True)
    if not all(np.isfinite(gradient).all() for gradient in in_training) or not in_training[0].any():
        sys.exit(f"{model}: in training mode, the gradients are zero or not finite")
    return {"outputs/0": outputs, **numbered("gradients", gradients)}


def sgd_step(model: str, mode: str, dtype: str) -> dict[str, Any]:
    images = make_images(10, 224)
    net = make_net(model, mode, images)
    net.cast(dtype)
    parameters = net.collect_params()
    before = [parameter.data().asnumpy() for parameter in parameters.values()]
    trainer = gluon.Trainer(parameters, "sgd", {"learning_rate": 0.01})
    with autograd.record():
        outputs = net(images.astype(dtype))
        loss = gluon.loss.SoftmaxCrossEntropyLoss()(outputs, mx.nd.arange(10, dtype=dtype))
    loss.backward()
    trainer.step(len(images))
    after = [parameter.data().asnumpy() for parameter in parameters.values()]
    updates = [
        new - old
        for new, old, parameter in zip(after, before, parameters.values())
        if parameter.grad_req != "null"
    ]
    return {"outputs/0": outputs.asnumpy(), **numbered("weights", after), **numbered("updates", updates)}


def main() -> None:
    library, job, model, folder, *modes = sys.argv[1:]
    if hasattr(mx.base._LIB, "EbbGetMemoryStatistics") != (library == "ebbnet"):
        sys.exit(f"the front end loaded {mx.base._LIB._name}, which is not {library}")
    # In float32, MXNet's update of densenet121 is further from its float64 one than the tolerance allows.
    dtype = "float64" if library == "mxnet" else "float32"
    for mode in modes:
        arrays = sgd_step(model, mode, dtype) if job == "step" else forward_and_backward(model, mode)
        np.savez(f"{folder}/{mode}.npz", **arrays)


if __name__ == "__main__":
    main()
