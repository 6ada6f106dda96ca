"""The part that compares each model's time with its floor.

A step's floor is the larger of its operations over the peak rate of fused multiply-adds, and its bytes over
the bandwidth. A model's floor is the sum over the steps of its plan.

Bandwidth depends on which cache holds the data, so it is measured for working sets of many sizes. A step's
activations move at the rate for their own size. Its weights move at the rate for all the model's weights,
since each is read once in a pass.

A Winograd step counts only the products of its form: F(4x4, 3x3) makes 36 for what takes the direct
algorithm 144. Its transforms, its larger weights and the unused parts of its edge tiles count for nothing.
The "direct" floor counts the direct algorithm's operations instead, and a model can beat it.
"""

from __future__ import annotations

import json
import re

from bench.setting import THREADS, Json, Setting, image_shape, output_of


def winograd_saving(kernel: str) -> float:
    """The direct algorithm's products for each one that `kernel` makes."""
    if kernel == "winograd_first_layer":
        # A 7x7 filter of stride 2 runs as F(5x5, 4x4) on four times the channels.
        return (5 * 5 * 7 * 7) / (4 * 8 * 8)
    form = re.fullmatch(r"winograd_(\d+)x(\d+)_(\d+)x(\d+)", kernel)
    if not form:
        return 1
    height, width, taps_down, taps_across = map(int, form.groups())
    return height * width * taps_down * taps_across / ((height + taps_down - 1) * (width + taps_across - 1))


def bandwidth(peaks: Json, working_set: float) -> float:
    """Bytes a second. Between two measured sizes it takes the better rate, so that a floor stays one."""
    points = peaks["bandwidth"]
    below = [index for index, point in enumerate(points) if point["bytes"] <= working_set]
    return 1e9 * float(max(point["gb_per_second"] for point in points[below[-1] if below else 0 :]))


def add_floors(steps: list[Json], peaks: Json) -> None:
    weight_rate = bandwidth(peaks, sum(step["weight_bytes"] for step in steps))
    for step in steps:
        activations = step["activation_bytes"]
        memory_ms = 1e3 * (activations / bandwidth(peaks, activations) + step["weight_bytes"] / weight_rate)
        direct_ms = step["operations"] / peaks["gflops"] / 1e6
        step["floor_ms"] = max(direct_ms / winograd_saving(step["kernel"]), memory_ms)
        step["direct_floor_ms"] = max(direct_ms, memory_ms)


def measure(setting: Setting) -> Json:
    profiles = []
    # Batch 1 is where the planner has the least to work with, and a larger one takes long to profile.
    batch = min(setting.batches)
    for model in setting.models:
        shape = ",".join(map(str, image_shape(model, batch)))
        options = ["--json", "--shape", shape, "--seconds", setting.pace.profile_seconds]
        profiles.append(
            json.loads(output_of(setting.build / "ebb", "bench", setting.checkpoint(model), *options))
        )
    isa = profiles[0]["isa"]
    peaks = json.loads(output_of(setting.work / "peaks", isa, THREADS))
    rows = []
    for model, profile in zip(setting.models, profiles):
        steps = profile["steps"]
        add_floors(steps, peaks)
        floors = {key: sum(step[key] for step in steps) for key in ("floor_ms", "direct_floor_ms")}
        print(f"{model}: {profile['median_ms']:.1f} ms, over a floor of {floors['floor_ms']:.1f}")
        rows.append({"model": model, "ms": profile["median_ms"], **floors, "steps": steps})
    return {"batch": batch, "isa": isa, "peaks": peaks, "rows": rows}
