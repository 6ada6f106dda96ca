"""programs.py NAME: runs one program, and saves its arrays as arrays.npz. Without a name it lists them."""

import functools
import os
import random
import sys
import warnings
import zlib

import mxnet as mx
import numpy as np

warnings.simplefilter("ignore")


def noise(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape).astype("float32")


def seed_weights(gain=1):
    """From now on each initialiser draws a weight from its name, and not from the library's generator."""

    def draw(self, name, array):
        array[:] = gain * noise(str(name), array.shape) / np.sqrt(np.prod(array.shape[1:]))

    for name in ("Uniform", "Normal", "Xavier", "MSRAPrelu"):
        getattr(mx.init, name)._init_weight = draw


def joined(arrays):
    if isinstance(arrays, mx.nd.NDArray):
        return arrays.asnumpy().astype("float64").ravel()
    return np.concatenate([joined(array) for array in arrays])


def energy(arrays):
    if isinstance(arrays, mx.nd.NDArray):
        return (arrays**2).mean()
    return sum(map(energy, arrays))


def exercise(net, inputs, loss_of=None):
    """Predicts, and takes the gradient of a loss in training mode."""
    net.initialize()
    net.hybridize()
    # Further down a detector's list, scores are close enough for rounding to reorder them.
    yield "outputs", joined([output[:, :10] for output in net(*inputs)] if loss_of else net(*inputs))
    net.hybridize()  # a detector has another graph in training
    with mx.autograd.record():
        loss = loss_of() if loss_of else energy(net(*inputs))
    loss.backward()
    yield "loss", joined(loss)
    yield "gradients", joined([p.grad() for p in net.collect_params().values() if p.grad_req != "null"])


def steady(block):
    if isinstance(block, mx.gluon.nn.Dropout):
        block._rate = 0
    # With the statistics of so few pixels, rounding alone would move the gradients by some percent.
    if isinstance(block, mx.gluon.nn.BatchNorm):
        block._kwargs["use_global_stats"] = True


def vision(name, side, **options):
    from gluoncv import model_zoo

    # Without shortcuts the signal would fade, and a detector's scores would tie.
    seed_weights(1.41 if "mobilenet" in name else 1)
    net = model_zoo.get_model(name, pretrained=False, pretrained_base=False, **options)
    return net.apply(steady), mx.nd.array(noise("image", (2, 3, side, side)))


def boxes():
    return mx.nd.array([[[8, 10, 60, 70], [40, 30, 90, 88]]] * 2), mx.nd.array([[[3], [7]]] * 2)


def ssd():
    from gluoncv.loss import SSDMultiBoxLoss
    from gluoncv.model_zoo.ssd.target import SSDTargetGenerator

    net, x = vision("ssd_512_mobilenet1.0_voc", 128, norm_kwargs={"use_global_stats": True})

    def loss():
        classes, offsets, anchors = net(x)
        with mx.autograd.pause():
            wanted = SSDTargetGenerator(negative_mining_ratio=-1)(
                anchors, None, *(part[:1] for part in boxes())
            )
        return SSDMultiBoxLoss()(classes, offsets, *(part.repeat(2, axis=0) for part in wanted[:2]))[0][
            0
        ].sum()

    yield from exercise(net, [x], loss)


def yolo3():
    net, x = vision("yolo3_mobilenet0.25_voc", 96)
    anchors = 3 * (3**2 + 6**2 + 12**2)
    targets = [
        mx.nd.array(noise(f"target{i}", (2, anchors, width)) > 1) for i, width in enumerate((1, 2, 2, 2, 20))
    ]
    yield from exercise(net, [x], lambda: sum(net(x, boxes()[0], *targets)).sum())


def regions(name):
    net, x = vision(name, 192)  # the least that gives the 2,000 proposals of training
    net._rpn_test_post_nms = net.rpn._test_post_nms = 4
    net._rcnn_max_dets = 4
    net.initialize()
    x, (corners, labels) = x[:1], (part[:1] for part in boxes())
    yield "outputs", joined(net(x))
    # Its sampler draws at random, so the head is given regions.
    with mx.autograd.record():
        features = net.features(x)
        pooled = mx.nd.contrib.ROIAlign(
            features, mx.nd.concat(labels[0] * 0, corners[0]), net._roi_size, 1 / net._strides, 2
        )
        top = net.top_features(pooled)
        heads = [net.class_predictor(top.mean(axis=(2, 3), keepdims=True)), *net.rpn(x, features)[2:4]]
        loss = energy([*heads, net.mask(top)] if hasattr(net, "mask") else heads)
    loss.backward()
    yield "loss", joined(loss)
    yield "gradients", joined([p.grad() for p in net.collect_params().values() if p.grad_req != "null"])
    net.hybridize()
    with mx.autograd.record():
        outputs = net(x, corners, labels)
        loss = energy(outputs[:2])
    loss.backward()
    assert np.isfinite(loss.asscalar())
    yield "shapes in training", np.array([output.size for output in outputs])


def dense_prediction(name, **options):
    net, x = vision(name, 64, **options)
    yield from exercise(net, [x])


def bert():
    import gluonnlp

    encoder = gluonnlp.model.BERTEncoder(
        num_layers=3, units=64, hidden_size=128, num_heads=4, max_length=32, dropout=0
    )
    net = gluonnlp.model.BERTModel(encoder, vocab_size=100, token_type_vocab_size=2, units=64, embed_size=64)
    words = mx.nd.array(np.random.RandomState(0).randint(0, 100, (3, 20)))
    yield from exercise(net, [words, words % 2, mx.nd.array([20, 7, 13]), words[:, :4] % 7])


def forecaster(name, has_samples=True, **options):
    import gluonts.mx
    from gluonts.dataset.common import ListDataset

    days = np.arange(120)
    series = [
        {"start": "2020-01-01", "target": 5 + i + np.sin(days * 0.9) + noise(str(i), 120) / 4}
        for i in range(4)
    ]
    data = ListDataset(series, freq="D")
    trainer = gluonts.mx.Trainer(epochs=1, num_batches_per_epoch=3, add_default_callbacks=False)
    estimator = getattr(gluonts.mx, name)(prediction_length=6, batch_size=8, trainer=trainer, **options)
    result = estimator.train_model(data)
    yield "weights", joined([p.data() for p in result.trained_net.collect_params().values()])
    means = np.array([forecast.quantile(0.5) for forecast in result.predictor.predict(data)])
    assert np.isfinite(means).all()
    # Samples come from each library's own generator.
    yield "forecasts", np.array(means.shape) if has_samples else means


PROGRAMS = {
    "ssd": ssd,
    "yolo3": yolo3,
    "faster_rcnn": functools.partial(regions, "faster_rcnn_resnet50_v1b_voc"),
    "mask_rcnn": functools.partial(regions, "mask_rcnn_resnet18_v1b_coco"),
    "fcn": functools.partial(dense_prediction, "fcn_resnet50_ade", crop_size=64),
    "psp": functools.partial(dense_prediction, "psp_resnet50_ade", crop_size=64),
    "pose": functools.partial(dense_prediction, "simple_pose_resnet18_v1b"),
    "bert": bert,
    "deepar": functools.partial(forecaster, "DeepAREstimator", freq="D", dropout_rate=0),
    "feed_forward": functools.partial(forecaster, "SimpleFeedForwardEstimator"),
    "transformer": functools.partial(forecaster, "TransformerEstimator", freq="D", dropout_rate=0),
    "deep_state": functools.partial(
        forecaster, "DeepStateEstimator", freq="D", dropout_rate=0, use_feat_static_cat=False, cardinality=[1]
    ),
    "wavenet": functools.partial(
        forecaster, "WaveNetEstimator", freq="D", num_bins=32, num_parallel_samples=4
    ),
    "mqcnn": functools.partial(forecaster, "MQCNNEstimator", False, freq="D"),
    "nbeats": functools.partial(forecaster, "NBEATSEstimator", False, freq="D", num_stacks=2, widths=[16]),
    "fusion": functools.partial(
        forecaster, "TemporalFusionTransformerEstimator", False, freq="D", dropout_rate=0
    ),
}

if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(*PROGRAMS)
        sys.exit()
    assert hasattr(mx.base._LIB, "EbbGetMemoryStatistics") == ("MXNET_LIBRARY_PATH" in os.environ)
    np.random.seed(0)
    random.seed(0)
    seed_weights()
    np.savez("arrays.npz", **dict(PROGRAMS[sys.argv[1]]()))
