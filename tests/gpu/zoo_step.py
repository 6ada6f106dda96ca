"""Takes one SGD step of a zoo model at batch 10 on one device, and saves its results and its memory.

Usage: zoo_step.py MODEL SIDE cpu|gpu hybrid|imperative FILE.npz
"""

import gc
import sys

import ebbnet
import mxnet as mx
import numpy as np

BATCH = 10


def step(model, side, context, hybrid):
    random = np.random.RandomState(0)
    mx.random.seed(0)
    net = mx.gluon.model_zoo.vision.get_model(model, pretrained=False)
    # DenseNet's last pool has the size of what a 224-pixel image leaves.
    for key, layer in net.features._children.items():
        if isinstance(layer, mx.gluon.nn.AvgPool2D):
            net.features._children[key] = mx.gluon.nn.GlobalAvgPool2D()
    # Weights are drawn on the CPU, whatever their context.
    net.initialize(mx.init.Xavier(magnitude=2), ctx=context)
    net.hybridize(hybrid)
    trainer = mx.gluon.Trainer(
        net.collect_params(), "sgd", {"learning_rate": 0.01, "momentum": 0.9, "wd": 1e-4}
    )
    images = mx.nd.array(random.randn(BATCH, 3, side, side), context)
    labels = mx.nd.array(random.randint(1000, size=BATCH), context)
    with mx.autograd.record():
        output = net(images)
        loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(output, labels)
    before = [parameter.data().asnumpy() for parameter in net.collect_params().values()]
    loss.backward()
    trainer.step(BATCH)
    after = [parameter.data().asnumpy() for parameter in net.collect_params().values()]
    weights, start = (np.concatenate([array.ravel() for array in arrays]) for arrays in (after, before))
    return {"output": output.asnumpy(), "weights": weights, "change": weights - start}


def main():
    model, side, device, mode, path = sys.argv[1:]
    results = step(model, int(side), mx.Context(device), mode == "hybrid")
    gc.collect()
    mx.Context(device).empty_cache()
    memory = ebbnet.memory()
    peak = memory.peak_gpu_bytes if device == "gpu" else memory.peak_tensor_bytes
    np.savez(path, **results, peak=peak, left=memory.tensor_bytes)


if __name__ == "__main__":
    main()
