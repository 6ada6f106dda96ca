"""Runs the operator cases on Apache MXNet 1.9.1 and keeps the results, so that the tests do not need it.

A family has two fixtures. FAMILY.jsonl holds a line for each case, with its graph, the inputs that are
weights and each output's tolerance. FAMILY.params holds the arrays, as CASE/in0, CASE/out0 and so on, and
the results of a training pass: CASE/grad0, CASE/state0, and CASE/train0 where that differs from CASE/out0.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
from cases import Case, families, family_cases
from passes import Arrays, Results, Trial, agree, graph_of, shape_mode

if hasattr(mx.base._LIB, "EbbGetMemoryStatistics"):
    sys.exit("Fixtures must come from Apache MXNet, but this is Ebbnet. Unset MXNET_LIBRARY_PATH.")

FIXTURES = Path(__file__).parent / "fixtures"


def train(name: str, case: Case, inputs: Arrays) -> Results:
    """MXNet's training pass, or nothing if it has no gradient for this case."""
    trial = Trial(case, inputs)
    if not case.training or not trial.gradients:
        return {}
    try:
        results = trial.train_bound()
    except mx.MXNetError as error:
        if "non-differentiable" in str(error):
            return {}
        raise
    again = Trial(case, inputs).train_bound()
    if not all(key in again and agree(case, again[key], array) for key, array in results.items()):
        raise SystemExit(f"{name}: MXNet's training pass differs from run to run, so it needs training=False")
    return results


class Recording:
    """What MXNet gives for one family."""

    def __init__(self, family: str) -> None:
        self.list_path = FIXTURES / f"{family}.jsonl"
        self.arrays_path = FIXTURES / f"{family}.params"
        self.lines = ""
        self.arrays: dict[str, np.ndarray] = {}
        self.tolerances: dict[str, float] = {}
        for name, case in family_cases(family).items():
            try:
                self._add(name, case)
            except mx.MXNetError as error:
                raise SystemExit(f"{family}: MXNet refuses {name}, {case}\n{error}") from None

    def _add(self, name: str, case: Case) -> None:
        inputs = case.arrays(name)
        with shape_mode(case):
            outputs = Trial(case, inputs).predict()
            trained = train(name, case, inputs)
        tolerances = [case.tolerance(output.dtype.name) for output in outputs]
        line = {
            "name": name,
            "weights": [index for index, operand in enumerate(case.inputs) if operand.weight],
            "tolerances": tolerances,
            "graph": graph_of(case, len(outputs)),
        }
        self.lines += json.dumps(line, separators=(",", ":")) + "\n"
        self.arrays.update({f"{name}/in{index}": array for index, array in enumerate(inputs)})
        self.arrays.update({f"{name}/out{index}": array for index, array in enumerate(outputs)})
        self.tolerances.update({f"{name}/out{index}": value for index, value in enumerate(tolerances)})
        for index, output in enumerate(outputs):
            if trained and agree(case, trained[f"train{index}"], output):
                del trained[f"train{index}"]
        for key, array in trained.items():
            self.arrays[f"{name}/{key}"] = array
            self.tolerances[f"{name}/{key}"] = case.tolerance(array.dtype.name)

    def save(self) -> None:
        self.list_path.write_text(self.lines)
        with mx.np_shape():
            arrays = {key: mx.nd.array(array, dtype=array.dtype) for key, array in self.arrays.items()}
            mx.nd.save(str(self.arrays_path), arrays)

    def is_saved(self) -> bool:
        if not self.arrays_path.exists() or not self.list_path.exists():
            return False
        with mx.np_shape():
            saved = {key: array.asnumpy() for key, array in mx.nd.load(str(self.arrays_path)).items()}
        return (
            self.list_path.read_text() == self.lines
            and saved.keys() == self.arrays.keys()
            and all(self._matches(key, array) for key, array in saved.items())
        )

    def _matches(self, key: str, saved: np.ndarray) -> bool:
        # MXNet's last bits depend on the processor, so outputs are compared as the tests compare them.
        fresh, tolerance = self.arrays[key], self.tolerances.get(key, 0)
        if (saved.shape, saved.dtype) != (fresh.shape, fresh.dtype):
            return False
        return bool(np.allclose(saved, fresh, rtol=tolerance, atol=tolerance, equal_nan=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"by default: {' '.join(families())}")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a fixture is stale")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(families()):
        parser.error(f"no such family: {' '.join(sorted(unknown))}")
    # MXNet's fused operators are not its reference ones.
    os.environ.update(MXNET_SUBGRAPH_BACKEND="NONE", MXNET_SUBGRAPH_VERBOSE="0")

    stale = False
    for family in arguments.families or families():
        recording = Recording(family)
        if recording.is_saved():
            state = "current"
        elif arguments.check:
            state, stale = "STALE", True
        else:
            recording.save()
            state = "recorded"
        print(f"{family}: {len(recording.lines.splitlines())} cases, {state}")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
