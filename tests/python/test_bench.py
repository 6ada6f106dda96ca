"""The benchmark's arithmetic, and the guard that keeps a wrong engine from being timed."""

import json
import math
import os
import sys
from array import array
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))

from bench import floor, report, setting, turns  # noqa: E402


def test_a_floor_takes_the_slower_of_arithmetic_and_memory():
    rates = [{"bytes": 1e3, "gb_per_second": 100}, {"bytes": 1e6, "gb_per_second": 10}]
    steps = [
        {"kernel": "winograd_4x4_3x3", "operations": 8e8, "weight_bytes": 0, "activation_bytes": 1e3},
        {"kernel": "winograd_1x6_1x7", "operations": 7e8, "weight_bytes": 0, "activation_bytes": 1e3},
        {"kernel": "matmul", "operations": 1e3, "weight_bytes": 1e7, "activation_bytes": 1e5},
    ]
    floor.add_floors(steps, {"gflops": 100, "bandwidth": rates})
    assert [step["floor_ms"] for step in steps] == pytest.approx([2, 2, 1.001])
    assert [step["direct_floor_ms"] for step in steps] == pytest.approx([8, 7, 1.001])


def test_the_error_between_outputs_sees_nan_and_other_sizes(tmp_path):
    def error(actual):
        (tmp_path / "actual").write_bytes(array("f", actual).tobytes())
        (tmp_path / "expected").write_bytes(array("f", [3, 4]).tobytes())
        return turns.relative_error(tmp_path / "actual", tmp_path / "expected")

    assert error([3, 5]) == pytest.approx(0.2)
    assert not error([3, math.nan]) < turns.TOLERANCE
    assert not error([3]) < turns.TOLERANCE


def test_an_engine_with_another_output_is_not_timed(tmp_path):
    demo = ROOT / "examples" / "demo"
    (tmp_path / "demo-symbol.json").symlink_to(demo / "fashion-symbol.json")
    (tmp_path / "demo-0000.params").symlink_to(demo / "fashion-0003.params")

    def job(low):
        library = os.environ["MXNET_LIBRARY_PATH"]
        inputs = {"data": {"shape": [1, 1, 28, 28], "range": [low, 1]}}
        prefix = str(tmp_path / "demo")
        return sys.executable, {"engine": "library", "library": library, "prefix": prefix, "inputs": inputs}

    pace = setting.Pace(warm_ups=1, rounds=1, turn_seconds=0, training_steps=0, profile_seconds=0)
    assert turns.take_turns({"first": job(0), "same": job(0)}, pace, "first")["same"]["error"] == 0
    with pytest.raises(setting.BenchError, match="other differs from first"):
        turns.take_turns({"first": job(0), "other": job(1)}, pace, "first")


def test_the_report_compares_with_each_models_fastest_peer(tmp_path):
    def row(model, *times):
        engines = zip(["ebbnet", "mxnet", "ncnn"], times)
        results = {name: {"ms": ms, "error": 0, "version": "1"} for name, ms in engines}
        return {"model": model, "batch": 1, "engines": results}

    part = {"machine": {"processor": "any", "threads": 2}, "rows": [row("a", 1, 8, 9), row("b", 4, 3, 2)]}
    (tmp_path / "inference.json").write_text(json.dumps(part))
    tables, chart = report.write(tmp_path)
    assert f"| b | 4.0 | 3.0 | 2.0 | {report.times(0.5)} |" in tables.read_text(encoding="utf-8")
    assert f"**{report.times(2)}**" in tables.read_text(encoding="utf-8")
    assert "8.00" in ElementTree.parse(chart).getroot().itertext()
