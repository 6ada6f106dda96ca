"""Trains a model of Gluon's vision zoo from scratch, with a progress bar, and saves it after each epoch.

It learns a folder of images that has a subfolder for each class, or else scikit-learn's digits, enlarged.
It needs tqdm, and no network.

    python examples/train_zoo.py
    python examples/train_zoo.py mobilenetv2_0.5 --images ~/flowers --size 128 --save flowers
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import ebbnet
import mxnet as mx
import numpy as np
from mxnet import autograd, gluon
from mxnet.gluon.data.vision import ImageFolderDataset, transforms
from tqdm import tqdm


def load_images(folder: Path | None) -> tuple[Any, list[str]]:
    """A data set of height x width x 3 bytes with labels, and the names of its classes."""
    if folder is not None:
        if not folder.is_dir():
            sys.exit(f"{folder} is not a folder")
        dataset = ImageFolderDataset(str(folder))
        if len(dataset.synsets) < 2 or len(dataset) < 5:
            sys.exit(
                f"{folder} needs a subfolder of JPEG or PNG files for each class, and five images or more"
            )
        return dataset, dataset.synsets
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = mx.nd.array(np.repeat(digits.images[..., None] * 15, 3, axis=3), dtype="uint8")
    return gluon.data.ArrayDataset(images, digits.target), [str(digit) for digit in range(10)]


def make_loaders(dataset: Any, size: int, batch: int, workers: int) -> tuple[Any, Any]:
    """Batches to train on, and a fifth of the images to test on."""
    dataset = dataset.transform_first(transforms.Compose([transforms.Resize(size), transforms.ToTensor()]))
    order = np.random.RandomState(0).permutation(len(dataset)).tolist()
    held_out = len(order) // 5
    examples = gluon.data.SimpleDataset(order[held_out:]).transform(dataset.__getitem__)
    tests = gluon.data.SimpleDataset(order[:held_out]).transform(dataset.__getitem__)
    return (
        gluon.data.DataLoader(examples, batch, shuffle=True, num_workers=workers),
        gluon.data.DataLoader(tests, batch),
    )


def train_epoch(net: Any, trainer: Any, batches: Any, title: str) -> None:
    criterion, mean_loss = gluon.loss.SoftmaxCrossEntropyLoss(), mx.metric.Loss()
    with tqdm(batches, desc=title, unit="batch", leave=False, disable=None) as progress:
        for images, labels in progress:
            with autograd.record():
                loss = criterion(net(images), labels)
            loss.backward()
            trainer.step(len(images))
            mean_loss.update(None, loss)
            memory = f"{ebbnet.memory().tensor_bytes >> 20} MiB"
            progress.set_postfix(loss=f"{mean_loss.get()[1]:.3f}", memory=memory, refresh=False)
    print(f"{title}: loss {mean_loss.get()[1]:.3f}", end="")


def evaluate(net: Any, batches: Any) -> float:
    accuracy = mx.metric.Accuracy()
    for images, labels in batches:
        accuracy.update(labels, net(images))
    return float(accuracy.get()[1])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="resnet18_v1")
    parser.add_argument("--images", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--size", type=int, help="the images' side; by default the least that the model takes"
    )
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--learning-rate", type=float, default=0.01)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=0, help="processes that load images")
    parser.add_argument("--save", metavar="PREFIX", help="write PREFIX-symbol.json, weights and synset.txt")
    arguments = parser.parse_args()
    if arguments.size is None:
        sides = {"alexnet": 64, "densenet": 224, "inception": 299, "squeezenet": 224}
        arguments.size = next((side for name, side in sides.items() if arguments.model.startswith(name)), 32)
    return arguments


def main() -> None:
    arguments = parse_arguments()
    mx.random.seed(arguments.seed)
    np.random.seed(arguments.seed)
    dataset, classes = load_images(arguments.images)
    examples, tests = make_loaders(dataset, arguments.size, arguments.batch, arguments.workers)
    try:
        net = gluon.model_zoo.vision.get_model(arguments.model, pretrained=False, classes=len(classes))
    except ValueError as error:
        sys.exit(str(error))
    net.initialize(mx.init.Xavier(magnitude=2))
    net.hybridize()
    trainer = gluon.Trainer(
        net.collect_params(), "sgd", {"learning_rate": arguments.learning_rate, "momentum": 0.9}
    )
    if arguments.save:
        Path(arguments.save).parent.mkdir(parents=True, exist_ok=True)
        Path(arguments.save).with_name("synset.txt").write_text("\n".join(classes) + "\n", encoding="utf-8")
    for epoch in range(1, arguments.epochs + 1):
        train_epoch(net, trainer, examples, f"Epoch {epoch} of {arguments.epochs}")
        print(f", held-out accuracy {evaluate(net, tests):.3f}")
        if arguments.save:
            net.export(arguments.save, epoch)
    print(f"Tensors peaked at {ebbnet.memory().peak_tensor_bytes >> 20} MiB")


if __name__ == "__main__":
    main()
