"""Runs `ebb watch`, which EBB_PROGRAM names, on the programs that were built beside it."""

import json
import subprocess

import pytest
from subjects import EBB, ENVIRONMENT, PROGRAMS, SOURCES


def pytest_addoption(parser):
    parser.addoption("--repeat", type=int, default=1, help="how often to run each innocent program")


def pytest_generate_tests(metafunc):
    if "attempt" in metafunc.fixturenames:
        metafunc.parametrize("attempt", range(metafunc.config.getoption("repeat")))


@pytest.fixture
def watch(tmp_path):
    """Returns the JSON report, with the watcher's `stdout` and `stderr` added."""

    def run(*command, options=(), status=0, env=None, ebb=EBB, **settings):
        report = tmp_path / "report.json"
        words = [ebb, "watch", "--json", report, *options, *(["--", *command] if command else [])]
        done = subprocess.run(
            [str(word) for word in words],
            env={**ENVIRONMENT, **(env or {})},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **settings,
        )
        print(done.stderr)
        assert done.returncode == status
        return {**json.loads(report.read_text()), "stdout": done.stdout, "stderr": done.stderr}

    return run


@pytest.fixture
def java(jdk, tmp_path):
    """The start of a command that runs Subject.java."""
    compiler = [jdk / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-J-Xshare:auto"]
    subprocess.run([*compiler, "-d", tmp_path, SOURCES / "Subject.java"], check=True)
    return [jdk / "bin/java", "-cp", tmp_path, "Subject", PROGRAMS / "libsubject_jni.so"]
