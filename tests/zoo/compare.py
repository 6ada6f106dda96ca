"""Compares training passes of Gluon's vision zoo on a library with the same on Apache MXNet 1.9.1.

Every model runs forward and backward, imperative and hybridized. resnet18_v1 and densenet121 also take one
SGD step at batch 10, 224x224. Run it with a Python that has mxnet==1.9.1, or through `make zoo`.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

MODELS = [
    *(f"resnet{depth}_v{version}" for version in (1, 2) for depth in (18, 34, 50, 101, 152)),
    *(f"vgg{depth}{norm}" for norm in ("", "_bn") for depth in (11, 13, 16, 19)),
    *(f"densenet{depth}" for depth in (121, 161, 169, 201)),
    *(f"mobilenet{version}{width}" for version in ("", "v2_") for width in ("1.0", "0.75", "0.5", "0.25")),
    *("alexnet", "squeezenet1.0", "squeezenet1.1", "inceptionv3"),
]
STEPPED = ("resnet18_v1", "densenet121")

# For outputs and weights: the largest difference, over the array's largest magnitude or 1 if that is more.
TOLERANCE = 1e-3
# For gradients and updates: the length of the difference, over their own. A ReLU whose input is within
# rounding of zero may go either way, and one in a million doing so moves them by a thousandth.
GRADIENT_TOLERANCE = 2e-2


def compare(ours: Any, theirs: Any) -> dict[str, float]:
    """The error of each group of arrays. It is NaN if either side has one."""
    errors: dict[str, float] = {}
    for group in dict.fromkeys(key.partition("/")[0] for key in theirs):
        pairs = ((ours[key], theirs[key].astype(np.float64)) for key in theirs if key.startswith(group + "/"))
        if group in ("gradients", "updates"):
            difference, length = np.sum([(np.sum((a - b) ** 2), np.sum(b**2)) for a, b in pairs], axis=0)
            errors[group] = np.sqrt(difference / length)
        else:
            errors[group] = np.max([np.abs(a - b).max() / max(np.abs(b).max(), 1) for a, b in pairs])
    return errors


def record(library: Path | None, job: str, model: str, modes: list[str], folder: Path) -> bool:
    """Writes FOLDER/MODE.npz for each mode. Without a library, that is Apache MXNet's."""
    environment = {**os.environ, "MXNET_SUBGRAPH_BACKEND": "NONE", "EBB_IMPORT_HOOK": "0"}
    environment.pop("MXNET_LIBRARY_PATH", None)
    if library is not None:
        environment["MXNET_LIBRARY_PATH"] = str(library.resolve())
    elif job == "step":
        environment.update(MXNET_STORAGE_FALLBACK_LOG_VERBOSE="0")
    else:
        # Outside training mode, MXNet's oneDNN path gets the gradient of max pooling wrong.
        environment.update(MXNET_MKLDNN_ENABLED="0", MXNET_STORAGE_FALLBACK_LOG_VERBOSE="0")
    folder.mkdir()
    script = Path(__file__).with_name("run_model.py")
    command = [sys.executable, str(script), "ebbnet" if library else "mxnet", job, model, str(folder), *modes]
    return subprocess.run(command, env=environment, check=False).returncode == 0


def agrees(library: Path, job: str, model: str) -> bool:
    modes = ["imperative", "hybridized"]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        if not (record(library, job, model, modes, ours) and record(None, job, model, modes[:1], theirs)):
            print(f"{model:18}{job:6}FAILED to run", flush=True)
            return False
        verdicts = []
        for mode in modes:
            with np.load(ours / f"{mode}.npz") as got, np.load(theirs / f"{modes[0]}.npz") as expected:
                errors = compare(got, expected)
            limits = {"gradients": GRADIENT_TOLERANCE, "updates": GRADIENT_TOLERANCE}
            verdicts.append(all(error <= limits.get(group, TOLERANCE) for group, error in errors.items()))
            figures = "  ".join(f"{group} {error:.1e}" for group, error in errors.items())
            print(f"{model:18}{job:6}{mode:12}{figures}  {'ok' if verdicts[-1] else 'DIFFERS'}", flush=True)
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("models", nargs="*", default=MODELS)
    arguments = parser.parse_args()
    jobs = [("pass", model) for model in arguments.models]
    jobs += [("step", model) for model in arguments.models if model in STEPPED]
    failed = [f"{model} ({job})" for job, model in jobs if not agrees(arguments.library, job, model)]
    print(f"{len(jobs) - len(failed)} of {len(jobs)} comparisons agree with Apache MXNet", *failed)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
