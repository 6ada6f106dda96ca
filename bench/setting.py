"""What a run measures, for how long, and with which programs."""

from __future__ import annotations

import os
import platform
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Dict

Json = Dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
THREADS = len(os.sched_getaffinity(0))
IMAGE_SIDES = {
    "resnet18_v1": 224,
    "resnet50_v1": 224,
    "mobilenetv2_1.0": 224,
    "squeezenet1.1": 224,
    "densenet121": 224,
    "inceptionv3": 299,
}


class BenchError(Exception):
    """A measurement could not be taken, or cannot be trusted."""


@dataclass(frozen=True)
class Pace:
    warm_ups: int
    rounds: int
    turn_seconds: float  # a turn is at least one call, however long that takes
    training_steps: int  # the first is not timed
    profile_seconds: float


FULL = Pace(warm_ups=2, rounds=5, turn_seconds=0.3, training_steps=6, profile_seconds=1.0)
QUICK = Pace(warm_ups=1, rounds=2, turn_seconds=0.2, training_steps=3, profile_seconds=0.3)


def image_shape(model: str, batch: int) -> list[int]:
    return [batch, 3, IMAGE_SIDES[model], IMAGE_SIDES[model]]


def variables(**extra: str) -> dict[str, str]:
    """A child's environment: every engine has its defaults, all the cores, and no telemetry."""
    dropped = ("MXNET_", "OMP_", "EBB_MEMORY_LIMIT", "EBB_CHECK_KERNELS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    fixed = {"OMP_NUM_THREADS": str(THREADS), "ORT_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(ROOT)}
    return {**kept, **fixed, **extra}


def output_of(*command: object, **extra: str) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, env=variables(**extra), capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        last_lines = "\n".join(done.stderr.splitlines()[-8:])
        raise BenchError(f"{' '.join(words[:3])} ended with status {done.returncode}:\n{last_lines}")
    return done.stdout


def describe_machine() -> Json:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "processor": names[0] if names else platform.machine(),
        "threads": THREADS,
        "load_at_start": os.getloadavg()[0],
    }


@dataclass
class Setting:
    """An environment or a model that was not given is made when it is first needed."""

    build: Path
    pace: Pace
    models: list[str]
    batches: list[int]
    peers: list[str]
    sequence_folders: list[Path]
    zoo: Path | None
    given_pythons: dict[str, Path | None]

    @property
    def work(self) -> Path:
        return self.build / "bench"

    @cached_property
    def mxnet_python(self) -> Path:
        return self._python("mxnet")

    @cached_property
    def peers_python(self) -> Path:
        return self._python("peers")

    @cached_property
    def libraries(self) -> dict[str, Path]:
        """The two builds of libmxnet.so, by engine."""
        find = "import importlib.util as u; print(u.find_spec('mxnet').origin)"
        package = Path(output_of(self.mxnet_python, "-c", find).strip()).parent
        found = {"ebbnet": self.build / "libmxnet.so", "mxnet": package / "libmxnet.so"}
        for library in found.values():
            if not library.exists():
                raise BenchError(f"{library} is missing")
        return found

    def checkpoint(self, model: str) -> Path:
        """The prefix of a zoo model's files."""
        prefix = (self.zoo or self.work / "models") / model
        if not Path(f"{prefix}-0000.params").exists():
            if self.zoo:
                raise BenchError(f"{prefix}-0000.params is missing")
            self.export("zoo", prefix, model, IMAGE_SIDES[model])
        return prefix

    def export(self, kind: str, prefix: Path, *arguments: object) -> None:
        """Has MXNet itself write a checkpoint."""
        prefix.parent.mkdir(parents=True, exist_ok=True)
        command = [self.mxnet_python, "-m", "bench.workers.export", kind, prefix, *arguments]
        output_of(*command, MXNET_LIBRARY_PATH=str(self.libraries["mxnet"]))

    def _python(self, name: str) -> Path:
        given = self.given_pythons[name]
        if given:
            return given
        folder = self.build / "venv" / name
        if subprocess.run([ROOT / "scripts" / "venv.sh", name, folder], check=False).returncode != 0:
            raise BenchError(f"cannot make {folder}: give an interpreter with --{name}-python")
        return folder / "bin" / "python"
