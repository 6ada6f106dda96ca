"""against_mxnet.py LIBRARY [PROGRAM...]: runs the Gluon toolkits on a library and on MXNet 1.9.1.

Each function of programs.py trains and runs a model from seeded weights, and yields arrays that must agree.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

SCRIPT = Path(__file__).with_name("programs.py")
# For the length of a difference over that of the array. A ReLU whose input is within rounding of zero may go
# either way, which moves gradients more than results.
TOLERANCE = 1e-3
GRADIENT_TOLERANCE = 2e-2


def run(program: str, library: str | None) -> dict[str, Any]:
    # MXNet's oneDNN path gets SSD's predictions wrong.
    environment = {
        **os.environ,
        "MXNET_SUBGRAPH_BACKEND": "NONE",
        "MXNET_MKLDNN_ENABLED": "0",
        "EBB_IMPORT_HOOK": "0",
    }
    environment.pop("MXNET_LIBRARY_PATH", None)
    if library is not None:
        environment["MXNET_LIBRARY_PATH"] = os.path.abspath(library)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(SCRIPT.resolve()), program]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise RuntimeError(f"on {library or 'MXNet'}:\n{result.stderr[-1500:]}")
        return dict(np.load(f"{folder}/arrays.npz"))


def agrees(program: str, library: str) -> bool:
    try:
        ours, theirs = run(program, library), run(program, None)
    except RuntimeError as error:
        print(f"{program} failed {error}")
        return False
    errors = {
        name: np.linalg.norm(ours[name] - wanted) / np.linalg.norm(wanted)
        if ours[name].shape == wanted.shape
        else np.inf
        for name, wanted in theirs.items()
    }
    passed = all(
        error <= (GRADIENT_TOLERANCE if name == "gradients" else TOLERANCE) for name, error in errors.items()
    )
    print(
        f"{program:16}{'ok    ' if passed else 'WRONG '}",
        *(f"{name} {error:.0e}" for name, error in errors.items()),
        flush=True,
    )
    return passed


if __name__ == "__main__":
    programs = sys.argv[2:] or subprocess.check_output([sys.executable, str(SCRIPT)], text=True).split()
    sys.exit(sum(not agrees(program, sys.argv[1]) for program in programs))
