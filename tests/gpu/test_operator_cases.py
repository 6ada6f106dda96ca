"""The operator cases on gpu(0), forwards and backwards, against what MXNet gave on a CPU."""

from pathlib import Path

import mxnet as mx
import pytest
from cases import families, family_cases
from passes import Trial, agree, shape_mode
from test_operator_gradients import check_training

FIXTURES = Path(__file__).resolve().parents[1] / "ops" / "fixtures"


@pytest.fixture(scope="module", autouse=True)
def open_context():
    """Or each case would load its kernels again."""
    held = mx.nd.ones(1, mx.gpu(0))
    yield
    del held


@pytest.mark.parametrize("family", families())
def test_outputs_match_mxnet(family):
    with mx.np_shape():
        arrays = {
            key: array.asnumpy() for key, array in mx.nd.load(str(FIXTURES / f"{family}.params")).items()
        }
    faults = []
    for name, case in family_cases(family).items():
        with shape_mode(case), mx.gpu(0):
            outputs = Trial(
                case, [arrays[f"{name}/in{index}"] for index in range(len(case.inputs))]
            ).predict()
        for index, output in enumerate(outputs):
            expected = arrays[f"{name}/out{index}"]
            if not agree(case, output, expected):
                faults.append(f"{name}: {output.ravel()[:8]}, not {expected.ravel()[:8]}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("way", ["imperative", "cached", "bound"])
@pytest.mark.parametrize("family", families())
def test_training_matches_mxnet(family, way):
    check_training(family, way, mx.gpu(0))
