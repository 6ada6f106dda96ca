"""The check mode passes sound kernels. tests/tensor/check_test.cpp shows that it catches faulty ones."""

import os
import re
import subprocess
import sys
from pathlib import Path

SMALL_SUM = "import mxnet as mx; print((mx.nd.array([1, 2]) + 1).sum().asscalar())"


def test_zoo_steps_pass_with_every_kind_of_kernel_checked():
    script = Path(__file__).with_name("zoo_steps.py")
    result = subprocess.run(
        [sys.executable, str(script), "--seeds", "2", "--models", "mobilenetv2_0.25"],
        env={**os.environ, "EBB_CHECK_KERNELS": "verbose"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    assert "imperative" in result.stdout
    assert "hybridized" in result.stdout
    checked = " ".join(set(re.findall(r"kernel check: (\S+) used", result.stderr)))
    for kind in ["map", "moments", "cross_sums", "pool", "softmax", "depthwise", "weight_gradient"]:
        assert kind in checked


def test_checking_is_silent_and_keeps_the_results(run_python):
    result = run_python(SMALL_SUM, env={"MXNET_MKLDNN_DEBUG": "1"})
    assert result.stdout.strip() == "5.0"
    assert "kernel check" not in result.stderr


def test_a_malformed_setting_is_named(run_python):
    result = run_python(SMALL_SUM, env={"EBB_CHECK_KERNELS": "please"}, check=False)
    assert "EBB_CHECK_KERNELS is 'please', but must be 0, 1 or verbose" in result.stderr
