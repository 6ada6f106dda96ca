"""Trains the operator cases, and checks their gradients against MXNet and by finite differences."""

import functools
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

OPS = Path(__file__).resolve().parents[1] / "ops"
sys.path.insert(0, str(OPS))

from cases import families, family_cases, seeded  # noqa: E402
from passes import Trial, agree, head_gradients, shape_mode  # noqa: E402


@functools.lru_cache(maxsize=None)
def recorded(family):
    """(name, case, inputs, results) for each case that has a recorded training pass."""
    by_case = {}
    with mx.np_shape():
        for key, array in mx.nd.load(str(OPS / "fixtures" / f"{family}.params")).items():
            name, part = key.split("/")
            by_case.setdefault(name, {})[part] = array.asnumpy()
    found = []
    for name, case in family_cases(family).items():
        arrays = by_case[name]
        results = {key: array for key, array in arrays.items() if key.startswith(("grad", "state"))}
        if not results:
            continue
        for index in range(sum(key.startswith("out") for key in arrays)):
            results[f"train{index}"] = arrays.get(f"train{index}", arrays[f"out{index}"])
        found.append((name, case, [arrays[f"in{index}"] for index in range(len(case.inputs))], results))
    return found


def check_each(family, faults_of):
    if not recorded(family):
        pytest.skip("MXNet differentiates none of these")
    faults = []
    for name, case, inputs, expected in recorded(family):
        try:
            with shape_mode(case):
                found = list(faults_of(case, inputs, expected))
        except mx.MXNetError as error:
            found = [str(error)]
        faults += [f"{name} {dict(case.attributes)}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)


def check_training(family, way, context):
    def faults_of(case, inputs, expected):
        with context:
            actual = getattr(Trial(case, inputs), f"train_{way}")()
        if actual.keys() != expected.keys():
            yield f"gave {sorted(actual)} in place of {sorted(expected)}"
        for key in actual.keys() & expected.keys():
            if not agree(case, actual[key], expected[key]):
                yield f"{key} is {actual[key].ravel()[:8]}, not {expected[key].ravel()[:8]}"

    check_each(family, faults_of)


@pytest.mark.parametrize("way", ["imperative", "cached", "bound"])
@pytest.mark.parametrize("family", families())
def test_training_matches_mxnet(family, way):
    check_training(family, way, mx.cpu())


def slope_faults(case, inputs, expected):
    """Compares each gradient with a central difference in float64, along a random direction."""
    step = 1e-6
    inputs = [array.astype("float64") if array.dtype.kind == "f" else array for array in inputs]
    if not case.derivative:
        return
    results = Trial(case, inputs).train_imperative()
    outputs = [array for key, array in results.items() if key.startswith("train")]
    # A step this small is lost in an output that an attribute makes narrower.
    if outputs[0].dtype != np.float64:
        return
    heads = head_gradients(outputs)

    def objective(index, moved):
        with mx.autograd.train_mode():
            moved_outputs = Trial(case, [*inputs[:index], moved, *inputs[index + 1 :]]).call()
        return sum((output.asnumpy() * head).sum() for output, head in zip(moved_outputs, heads))

    for index, (operand, array) in enumerate(zip(case.inputs, inputs)):
        gradient = expected.get(f"grad{index}")
        # Whole numbers and given values sit on kinks and ties. MXNet defines some gradients as zero.
        if gradient is None or not gradient.any() or operand.whole or operand.values is not None:
            continue
        direction = np.asarray(seeded("direction").uniform(-1, 1, array.shape))
        ahead, behind = (objective(index, np.asarray(array + side * direction)) for side in (step, -step))
        numeric = (ahead - behind) / (2 * step)
        analytic = (results[f"grad{index}"] * direction).sum()
        if not np.isclose(analytic, numeric, rtol=1e-5, atol=1e-6, equal_nan=True):
            yield f"input {index} has slope {analytic}, but differences give {numeric}"


@pytest.mark.parametrize("family", families())
def test_gradients_match_finite_differences(family):
    check_each(family, slope_faults)
