"""One training step on the CPU and on the GPU, each in a process of its own. ZOO_SIDE is the images' size."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

# On smaller images, DenseNet normalises so few numbers that rounding alone comes near the tolerance.
SIDES = {"resnet18_v1": "64", "densenet121": "128"}


# apache/mxnet#10323: this comparison ran out of memory.
@pytest.mark.parametrize(
    ("model", "mode"), [("resnet18_v1", "hybrid"), ("resnet18_v1", "imperative"), ("densenet121", "hybrid")]
)
def test_a_step_agrees_with_the_cpus(model, mode, tmp_path):
    side = os.environ.get("ZOO_SIDE", SIDES[model])

    def step(device):
        path = tmp_path / f"{device}.npz"
        script = Path(__file__).with_name("zoo_step.py")
        subprocess.run([sys.executable, script, model, side, device, mode, path], check=True)
        return np.load(path)

    cpu, gpu = step("cpu"), step("gpu")
    gaps = {key: np.abs(gpu[key] - cpu[key]).max() for key in ("output", "weights")}
    change = np.linalg.norm(gpu["change"] - cpu["change"]) / np.linalg.norm(cpu["change"])
    print(f"{model}, {mode}, {side}: {gaps}, change {change:.1e}, peak {gpu['peak'] / cpu['peak']:.3f}")
    assert max(gaps.values()) <= 1e-3
    # Most weights move by less than the tolerance above, so the step itself is compared too.
    assert change <= 0.02
    assert 0 < gpu["peak"] <= 1.1 * cpu["peak"]
    assert gpu["left"] == 0
