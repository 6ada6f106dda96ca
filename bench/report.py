"""Turns whichever parts' JSON a folder holds into Markdown tables and a chart."""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Iterator

from bench import chart
from bench.setting import Json

NAMES = {
    "ebbnet": "Ebbnet",
    "mxnet": "MXNet",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "ncnn": "ncnn",
    "torch": "PyTorch",
}
CHART = "performance.svg"
# Kernels that take less of a model's time are left out of its profile.
LEAST_SHARE = 0.03


def table(heading: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(heading) - text_columns)
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *rows]]
    return "\n".join([lines[0], f"|{'|'.join(rule)}|", *lines[1:]])


def times(ratio: float) -> str:
    return f"{ratio:.2f}\N{MULTIPLICATION SIGN}"


def speeds(engines: Json) -> dict[str, float]:
    """Each engine's speed, where that of the fastest but Ebbnet is 1."""
    best = min(result["ms"] for engine, result in engines.items() if engine != "ebbnet")
    return {engine: best / result["ms"] for engine, result in engines.items()}


def by_batch(part: Json) -> dict[int, list[Json]]:
    groups = defaultdict(list)
    for row in part["rows"]:
        groups[row["batch"]].append(row)
    return groups


def race_table(title: str, last: str, rows: list[Json], with_mean: bool) -> str:
    engines = list(rows[0]["engines"])
    ratios = [speeds(row["engines"])["ebbnet"] for row in rows]
    cells = [
        [row["model"], *(f"{row['engines'][engine]['ms']:,.1f}" for engine in engines), times(ratio)]
        for row, ratio in zip(rows, ratios)
    ]
    if with_mean:
        cells.append(["Geometric mean", *[""] * len(engines), f"**{times(geometric_mean(ratios))}**"])
    return table([title, *(NAMES[engine] for engine in engines), last], cells)


def agreement(part: Json) -> str:
    worst = max(row["engines"]["ebbnet"]["error"] for row in part["rows"])
    return f"Ebbnet's outputs differ from MXNet's by at most {worst:.1e} of their length."


def inference(part: Json) -> Iterator[str]:
    yield "## Inference"
    yield f"![Each engine's speed, relative to the fastest peer]({CHART})"
    for batch, rows in by_batch(part).items():
        yield race_table(f"Batch {batch}, ms", "Against the fastest peer", rows, with_mean=True)
    versions = (
        f"{NAMES[name]} {result['version']}"
        for name, result in part["rows"][0]["engines"].items()
        if name != "ebbnet"
    )
    yield f"{agreement(part)} The peers are {', '.join(versions)}."


def training(part: Json) -> Iterator[str]:
    yield "## Training"
    cells = []
    for row in part["rows"]:
        ratios = ["", ""]
        if row["engine"] == "ebbnet":
            # A hybridized step faces every peer, and an imperative one faces MXNet's.
            peers = [
                other
                for other in part["rows"]
                if other["model"] == row["model"]
                and other["engine"] != "ebbnet"
                and (
                    row["mode"] == "hybridized" or (other["engine"], other["mode"]) == ("mxnet", "imperative")
                )
            ]
            ratios = [
                times(min(peer["ms"] for peer in peers) / row["ms"]),
                times(row["peak_mib"] / min(peer["peak_mib"] for peer in peers)),
            ]
        engine = (
            f"PyTorch {row['version']}"
            if row["engine"] == "torch"
            else f"{NAMES[row['engine']]}, {row['mode']}"
        )
        cells.append(
            [row["model"], engine, *(f"{row[key]:,.0f}" for key in ("ms", "peak_mib", "left_mib")), *ratios]
        )
    heading = [
        f"One SGD step, batch {part['batch']}",
        "Engine",
        "ms",
        "Peak, MiB",
        "Left, MiB",
        "Speed",
        "Peak",
    ]
    yield table(heading, cells, text_columns=2)
    yield "The ratios compare a hybridized step with the best peer's, and an imperative step with MXNet's."
    yield from part["notes"]
    if "limited" in part:
        run = part["limited"]
        opening = f"Under `EBB_MEMORY_LIMIT={run['limit']}`, hybridized {run['model']}"
        if "failure" in run:
            yield f"{opening} fails: `{run['failure']}`"
            return
        outcome = (
            "Its losses and last gradients are those of the unlimited run, bit for bit."
            if run["identical"]
            else f"Its last gradients differ from the unlimited run's: by {run['gradient_error']:.1e}."
        )
        cost = f"takes {run['ms']:,.0f} ms a step, and peaks at {run['peak_mib']:,.0f} MiB"
        yield f"{opening} {cost}. {outcome}"


def sequences(part: Json) -> Iterator[str]:
    yield "## Sequence models"
    yield race_table("One pass, ms", "Against MXNet", part["rows"], with_mean=False)
    yield agreement(part)


def operators(part: Json) -> Iterator[str]:
    yield "## Small operators"
    costs = part["microseconds"]
    cells = [[f"`{name}`", *(f"{costs[engine][name]:.2f}" for engine in costs)] for name in costs["ebbnet"]]
    yield table(["One call on 16 elements, \N{MICRO SIGN}s", *(NAMES[engine] for engine in costs)], cells)


def batches(part: Json) -> Iterator[str]:
    yield "## A new batch size on every call"
    sizes = part["batches"]
    cells = [
        [
            row["model"],
            f"{row['fixed_ms']:.2f}",
            f"{row['changing_ms']:.2f}",
            times(row["changing_ms"] / row["fixed_ms"]),
        ]
        for row in part["rows"]
    ]
    yield table(
        ["An image, ms", f"Batch {part['fixed_batch']}", f"Batches {min(sizes)} to {max(sizes)}", "Cost"],
        cells,
    )


def kernel_rows(row: Json) -> Iterator[list[str]]:
    kernels = defaultdict(list)
    for step in row["steps"]:
        kernels[step["kernel"]].append(step)
    whole = sum(step["ms"] for step in row["steps"])
    spent = {kernel: sum(step["ms"] for step in steps) for kernel, steps in kernels.items()}
    for kernel in sorted(spent, key=spent.__getitem__, reverse=True):
        if spent[kernel] >= LEAST_SHARE * whole:
            least = sum(step["floor_ms"] for step in kernels[kernel])
            shares = [f"{spent[kernel] / whole:.0%}", f"{least / spent[kernel]:.0%}"]
            yield [row["model"], f"`{kernel}`", str(len(kernels[kernel])), *shares]


def floor(part: Json) -> Iterator[str]:
    yield "## Share of the floor"
    rates = [point["gb_per_second"] for point in part["peaks"]["bandwidth"]]
    yield (
        f"With `{part['isa']}`, the cores together peak at {part['peaks']['gflops']:.0f} GFLOP/s. They read "
        f"{max(rates):.0f} GB/s from the nearest cache, and {rates[-1]:.0f} GB/s from main memory."
    )
    cells = []
    for row in part["rows"]:
        cells.append([row["model"], f"{row['ms']:.1f}"])
        for least in (row["floor_ms"], row["direct_floor_ms"]):
            cells[-1] += [f"{least:.1f}", f"{least / row['ms']:.0%}"]
    yield table([f"Batch {part['batch']}", "ms", "Floor, ms", "Share", "Direct floor, ms", "Share"], cells)
    yield (
        "The floor counts only the products of a Winograd layer's form, and none of its transforms. The "
        "direct floor counts the direct algorithm's operations, so a share of it can exceed 100%."
    )
    heading = ["Model", "Kernel", "Steps", "Share of the time", "Floor over time"]
    yield table(heading, [cells for row in part["rows"] for cells in kernel_rows(row)], text_columns=2)


def write(folder: Path) -> list[Path]:
    """Returns the files that it wrote."""
    sections = [inference, training, sequences, operators, batches, floor]
    files = {section: folder / f"{section.__name__}.json" for section in sections}
    parts = {section: json.loads(file.read_text()) for section, file in files.items() if file.exists()}
    machines = {(part["machine"]["processor"], part["machine"]["threads"]) for part in parts.values()}
    blocks = [f"Measured on {processor}, with {threads} threads." for processor, threads in sorted(machines)]
    for section, part in parts.items():
        blocks += section(part)
    written = {folder / "report.md": "\n\n".join(blocks) + "\n"}
    if inference in parts:
        panels = {
            f"Batch {batch}": {
                row["model"]: {NAMES[engine]: speed for engine, speed in speeds(row["engines"]).items()}
                for row in rows
            }
            for batch, rows in by_batch(parts[inference]).items()
        }
        written[folder / CHART] = chart.draw(
            "Speed, where the fastest peer's is 1. Longer is faster.", panels
        )
    for file, text in written.items():
        file.write_text(text, encoding="utf-8")
    return list(written)
