"""The examples train on real data, and Apache MXNet agrees with what they save."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ebbnet
import mxnet as mx
import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

RUN_EXAMPLE = """
import runpy, sys
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""

ON_APACHE_MXNET = """
import mxnet as mx, numpy as np
assert not hasattr(mx.base._LIB, "EbbGetMemoryStatistics")
symbol, weights, statistics = mx.model.load_checkpoint("digits", 10)
images = np.load("images.npy")
executor = symbol.simple_bind(mx.cpu(), "null", data=images.shape)
executor.copy_params_from(weights, statistics)
np.save("outputs.npy", executor.forward(data=mx.nd.array(images))[0].asnumpy())
"""


@pytest.mark.parametrize("api", ["gluon", "module"])
def test_digits_reach_their_usual_accuracy_and_apache_mxnet_gives_the_same_outputs(api, run_python, tmp_path):
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    printed = run_python(RUN_EXAMPLE, EXAMPLES / "digits.py", api, "--save", "digits").stdout
    assert float(printed.split()[-1]) >= 0.96

    images = (digits.images[:, None] / 16).astype(np.float32)
    with ebbnet.Model(tmp_path / "digits") as model:
        outputs = model(images)
    assert np.mean(outputs.argmax(axis=1) == digits.target) >= 0.98

    np.save(tmp_path / "images.npy", images)
    original = Path(mx.__file__).with_name("libmxnet.so")
    environment = {**os.environ, "MXNET_LIBRARY_PATH": str(original), "MXNET_SUBGRAPH_BACKEND": "NONE"}
    command = [sys.executable, "-c", ON_APACHE_MXNET]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    if "cannot open shared object file" in result.stderr:
        pytest.skip(f"Apache MXNet's own library does not load: {result.stderr.splitlines()[-1]}")
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(outputs, np.load(tmp_path / "outputs.npy"), rtol=1e-4, atol=1e-4)


def test_the_zoo_example_learns_a_folder_of_images(run_python, tmp_path):
    pytest.importorskip("tqdm")
    for name in ("bag.png", "sneaker.jpg"):
        folder = tmp_path / "images" / name[:-4]
        folder.mkdir(parents=True)
        for copy in range(10):
            shutil.copy(EXAMPLES / "demo" / "images" / name, folder / f"{copy}{name}")
    options = ["--images=images", "--size=64", "--epochs=5", "--learning-rate=0.0002"]
    options += ["--workers=1", "--save=out/net"]
    printed = run_python(RUN_EXAMPLE, EXAMPLES / "train_zoo.py", *options).stdout
    losses = [float(line.split("loss ")[1].split(",")[0]) for line in printed.splitlines() if "loss" in line]
    assert len(losses) == 5
    assert losses[-1] < losses[0] / 2
    assert (tmp_path / "out" / "synset.txt").read_text() == "bag\nsneaker\n"
    with ebbnet.Model(tmp_path / "out") as model:
        assert model(np.zeros((3, 3, 64, 64))).shape == (3, 2)
