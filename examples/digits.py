"""Trains a small convolutional network on scikit-learn's 8x8 digits, through Gluon or through Module.

This is an ordinary MXNet program: it names Ebbnet nowhere. It needs scikit-learn, and no network.

    python examples/digits.py gluon --save digits
"""

from __future__ import annotations

import argparse
from typing import Any

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon
from sklearn.datasets import load_digits

BATCH = 50
HELD_OUT = 300
SGD = {"learning_rate": 0.05, "momentum": 0.9}


def split_digits() -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """Images and labels to train on, and to test on."""
    digits = load_digits()
    order = np.random.RandomState(0).permutation(len(digits.target))
    images = (digits.images[order, None] / 16).astype(np.float32)
    labels = digits.target[order].astype(np.float32)
    return (images[HELD_OUT:], labels[HELD_OUT:]), (images[:HELD_OUT], labels[:HELD_OUT])


def with_gluon(epochs: int, prefix: str | None) -> float:
    train, test = split_digits()
    net = gluon.nn.HybridSequential()
    net.add(
        gluon.nn.Conv2D(16, 3, padding=1),
        gluon.nn.BatchNorm(),
        gluon.nn.Activation("relu"),
        gluon.nn.MaxPool2D(),
        gluon.nn.Dense(64, activation="relu"),
        gluon.nn.Dense(10),
    )
    net.initialize(mx.init.Xavier())
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "sgd", SGD)
    criterion = gluon.loss.SoftmaxCrossEntropyLoss()
    loader = gluon.data.DataLoader(gluon.data.ArrayDataset(*train), BATCH, shuffle=True)
    for _ in range(epochs):
        for images, labels in loader:
            with autograd.record():
                loss = criterion(net(images), labels)
            loss.backward()
            trainer.step(len(images))
    accuracy = mx.metric.Accuracy()
    accuracy.update(mx.nd.array(test[1]), net(mx.nd.array(test[0])))
    if prefix:
        net.export(prefix, epochs)
    return float(accuracy.get()[1])


def with_module(epochs: int, prefix: str | None) -> float:
    train, test = split_digits()
    net = mx.sym.Convolution(mx.sym.var("data"), num_filter=16, kernel=(3, 3), pad=(1, 1))
    net = mx.sym.relu(mx.sym.BatchNorm(net, fix_gamma=False))
    net = mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2), pool_type="max")
    net = mx.sym.relu(mx.sym.FullyConnected(net, num_hidden=64))
    net = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=10), name="softmax")
    module = mx.mod.Module(net)
    batches = mx.io.NDArrayIter(*train, BATCH, shuffle=True)
    module.fit(batches, num_epoch=epochs, initializer=mx.init.Xavier(), optimizer_params=SGD)
    if prefix:
        module.save_checkpoint(prefix, epochs)
    return float(module.score(mx.io.NDArrayIter(*test, BATCH), "accuracy")[0][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("api", nargs="?", choices=["gluon", "module"], default="gluon")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", metavar="PREFIX", help="write PREFIX-symbol.json and its weights")
    arguments = parser.parse_args()
    mx.random.seed(arguments.seed)
    np.random.seed(arguments.seed)
    train = with_gluon if arguments.api == "gluon" else with_module
    print(f"Accuracy on {HELD_OUT} held-out digits: {train(arguments.epochs, arguments.save):.3f}")


if __name__ == "__main__":
    main()
