"""Compares Ebbnet with MXNet and other runtimes. Run it through `make bench`, on an idle machine."""

from __future__ import annotations

import argparse
import json
import sys
import time
from pathlib import Path

from bench import floor, inference, operators, report, training
from bench.setting import FULL, IMAGE_SIDES, QUICK, BenchError, Setting, describe_machine

PARTS = {
    "inference": inference.measure_zoo,
    "training": training.measure,
    "sequences": inference.measure_sequences,
    "operators": operators.measure,
    "batches": inference.measure_changing_batches,
    "floor": floor.measure,
}
PEERS = ["onnxruntime", "openvino", "ncnn"]


def absolute(text: str) -> Path:
    # Following the link to a virtual environment's interpreter would leave the environment.
    path = Path(text).absolute()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def interpreter(text: str) -> Path:
    path = absolute(text)
    return absolute(f"{path}/bin/python") if path.is_dir() else path


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} or report (default: all)")
    add("--quick", action="store_true", help="take fewer samples, in about half the time")
    add("--build", type=absolute, default="build", help="the folder of libmxnet.so (default: build)")
    add("--results", type=Path, help="where the JSON and the report go (default: BUILD/bench/results)")
    add("--models", nargs="+", choices=IMAGE_SIDES, default=list(IMAGE_SIDES), metavar="MODEL")
    add("--batches", nargs="+", type=int, default=[1, 16], metavar="SIZE")
    add("--peers", nargs="*", choices=PEERS, default=PEERS)
    add("--zoo", type=absolute, help="a folder that already holds the zoo models' checkpoints")
    add(
        "--sequence-models",
        nargs="+",
        type=absolute,
        default=[],
        metavar="FOLDER",
        help="checkpoints to take the place of the seeded encoder and LSTM",
    )
    add("--mxnet-python", type=interpreter, help="an environment or interpreter with MXNet 1.9.1")
    add("--peers-python", type=interpreter, help="one with onnx, onnxruntime, openvino and ncnn")
    add(
        "--torch-python",
        type=interpreter,
        help="one with torch and torchvision; without it, PyTorch is skipped",
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in [*PARTS, "report"]:
            parser.error(f"there is no part '{part}': choose from {', '.join(PARTS)} and report")
    if min(arguments.batches) < 1:
        parser.error("a batch holds at least one image")
    return arguments


def main() -> int:
    arguments = parse()
    setting = Setting(
        build=arguments.build,
        pace=QUICK if arguments.quick else FULL,
        models=arguments.models,
        batches=arguments.batches,
        peers=arguments.peers,
        sequence_folders=arguments.sequence_models,
        zoo=arguments.zoo,
        given_pythons={name: getattr(arguments, f"{name}_python") for name in ("mxnet", "peers", "torch")},
    )
    results = arguments.results or setting.work / "results"
    results.mkdir(parents=True, exist_ok=True)
    machine = describe_machine()
    failed = []
    for part, measure in PARTS.items():
        if arguments.parts and part not in arguments.parts:
            continue
        print(f"== {part}", flush=True)
        file = results / f"{part}.json"
        # The report must not pass an earlier run's figures off as this one's.
        file.unlink(missing_ok=True)
        start = time.monotonic()
        try:
            result = measure(setting)
        except BenchError as error:
            print(f"\nbench: {part}: {error}", file=sys.stderr, flush=True)
            failed.append(part)
            continue
        run = {"machine": machine, "quick": arguments.quick, "seconds": round(time.monotonic() - start)}
        file.write_text(json.dumps({**run, **result}, indent=1) + "\n")
    for written in report.write(results):
        print(f"bench: wrote {written}")
    if failed:
        print(f"bench: failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
