"""These tests run on whichever driver EBB_GPU chooses, with the fixtures of tests/python."""

import runpy
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
shared = runpy.run_path(str(TESTS / "python" / "conftest.py"))
on_ebbnet, run_python = shared["on_ebbnet"], shared["run_python"]
sys.path += [str(TESTS / "ops"), str(TESTS / "python")]


@pytest.fixture(scope="session")
def build():
    """The folder of the library, of `ebb`, and of the programs under tests/gpu."""
    return Path(shared["LIBRARY"]).parent


@pytest.fixture(scope="session")
def demo():
    return TESTS.parent / "examples" / "demo"
