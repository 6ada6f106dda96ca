"""Trains the demo's checkpoint on Fashion-MNIST with Apache MXNet 1.9.1, and saves some held-out images.

Needs mxnet==1.9.1, numpy==1.23.5, pillow, and the data from Debian's dataset-fashion-mnist.
"""

from __future__ import annotations

import argparse
import gzip
from pathlib import Path

import mxnet as mx
import numpy as np
from numpy.typing import NDArray
from PIL import Image

CLASSES = [
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle-boot",
]
SIDE = 28
BATCH = 64
EPOCHS = 3


def read_split(folder: Path, split: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Returns images as (count, 1, SIDE, SIDE), and their classes."""
    images = gzip.decompress((folder / f"{split}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 1, SIDE, SIDE),
        np.frombuffer(labels, np.uint8, offset=8),
    )


def convolve(x: mx.sym.Symbol, name: str, channels: int) -> mx.sym.Symbol:
    x = mx.sym.Convolution(x, name=name, num_filter=channels, kernel=(3, 3), pad=(1, 1), no_bias=True)
    return mx.sym.BatchNorm(x, name=f"{name}_norm", fix_gamma=False)


def relu(x: mx.sym.Symbol, name: str) -> mx.sym.Symbol:
    return mx.sym.Activation(x, name=f"{name}_relu", act_type="relu")


def halve(x: mx.sym.Symbol, name: str) -> mx.sym.Symbol:
    return mx.sym.Pooling(x, name=name, pool_type="max", kernel=(2, 2), stride=(2, 2))


def network() -> mx.sym.Symbol:
    """A small residual network. It takes pixels from 0 to 255 and scales them itself."""
    x = mx.sym.Variable("data", shape=(0, 1, SIDE, SIDE)) / 255
    x = halve(relu(convolve(x, "conv1", 16), "conv1"), "pool1")
    x = relu(convolve(x, "conv2", 32), "conv2")
    x = halve(relu(mx.sym.elemwise_add(convolve(x, "conv3", 32), x, name="residual"), "conv3"), "pool2")
    x = relu(convolve(x, "conv4", 64), "conv4")
    x = mx.sym.Pooling(x, name="average", pool_type="avg", global_pool=True, kernel=(1, 1))
    return mx.sym.SoftmaxOutput(
        mx.sym.FullyConnected(x, name="scores", num_hidden=len(CLASSES)), name="softmax"
    )


def train(images: NDArray[np.uint8], labels: NDArray[np.uint8]) -> mx.mod.Module:
    schedule = mx.lr_scheduler.CosineScheduler(EPOCHS * len(images) // BATCH, base_lr=0.01, final_lr=1e-5)
    module = mx.mod.Module(network())
    module.fit(
        mx.io.NDArrayIter(images.astype(np.float32), labels.astype(np.float32), BATCH, shuffle=True),
        optimizer="adam",
        optimizer_params={"learning_rate": 0.01, "lr_scheduler": schedule},
        initializer=mx.init.Xavier(magnitude=2),
        num_epoch=EPOCHS,
    )
    return module


def save_samples(images: NDArray[np.uint8], labels: NDArray[np.uint8], folder: Path) -> None:
    """Saves the first test image of each class, whatever the model makes of it."""
    folder.mkdir(exist_ok=True)
    for index, name in enumerate(CLASSES):
        first = int(np.argmax(labels == index))
        image = Image.fromarray(images[first, 0])
        if index % 2:
            image.save(folder / f"{name}.jpg", quality=95)
        else:
            image.save(folder / f"{name}.png")


def save_raw_sample(images: NDArray[np.uint8], labels: NDArray[np.uint8], folder: Path) -> None:
    """Saves bare pixels for the C example, which has no image decoder."""
    (folder / "sneaker.raw").write_bytes(images[labels == CLASSES.index("sneaker")][0].tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    options = parser.parse_args()
    np.random.seed(0)
    mx.random.seed(0)

    module = train(*read_split(options.data, "train"))
    module.save_checkpoint(str(options.out / "fashion"), EPOCHS)
    (options.out / "synset.txt").write_text("".join(f"{name}\n" for name in CLASSES))

    images, labels = read_split(options.data, "t10k")
    save_samples(images, labels, options.out / "images")
    save_raw_sample(images, labels, options.out)
    scores = module.predict(mx.io.NDArrayIter(images.astype(np.float32), batch_size=BATCH)).asnumpy()
    print(f"{int((scores.argmax(axis=1) == labels).sum())} of {len(labels)} held-out images are right")


if __name__ == "__main__":
    main()
