"""The parts that time forward passes: the zoo, the sequence models, and changing batch sizes."""

from __future__ import annotations

import json
from pathlib import Path

from bench.setting import Json, Setting, image_shape
from bench.turns import take_turns

# More sizes than the library keeps plans for, so that each call plans afresh. Their mean is FIXED_BATCH.
CHANGING_BATCHES = [6, 1, 11, 4, 8, 2, 10, 5, 7, 3, 9]
FIXED_BATCH = 6
CHANGING_MODELS = ["resnet18_v1", "mobilenetv2_1.0"]


def race(setting: Setting, title: str, prefix: Path, inputs: Json, peers: list[str]) -> dict[str, Json]:
    model = {"prefix": str(prefix), "inputs": inputs}
    jobs = {
        engine: (setting.mxnet_python, {**model, "engine": "library", "library": str(library)})
        for engine, library in setting.libraries.items()
    }
    for peer in peers:
        # The library only reads the weights file for a peer.
        job = {**model, "engine": peer, "library": str(setting.libraries["ebbnet"])}
        jobs[peer] = (setting.peers_python, job)
    print(f"{title}:", end=" ", flush=True)
    results = take_turns(jobs, setting.pace, reference="mxnet")
    print(", ".join(f"{engine} {result['ms']:.1f} ms" for engine, result in results.items()), flush=True)
    return results


def measure_zoo(setting: Setting) -> Json:
    rows = []
    for batch in setting.batches:
        for model in setting.models:
            inputs = {"data": {"shape": image_shape(model, batch)}}
            engines = race(
                setting, f"{model}, batch {batch}", setting.checkpoint(model), inputs, setting.peers
            )
            rows.append({"model": model, "batch": batch, "engines": engines})
    return {"rows": rows}


def measure_sequences(setting: Setting) -> Json:
    folder = setting.work / "models"
    prefixes = []
    for given in setting.sequence_folders:
        prefixes.append(folder / "given" / given.name)
        setting.export("folder", prefixes[-1], given)
    for kind in [] if setting.sequence_folders else ["encoder", "lstm"]:
        prefixes.append(folder / kind)
        if not Path(f"{prefixes[-1]}-inputs.json").exists():
            setting.export(kind, prefixes[-1])
    rows = []
    for prefix in prefixes:
        inputs = json.loads(Path(f"{prefix}-inputs.json").read_text())
        engines = race(setting, prefix.name, prefix, inputs, peers=[])
        rows.append({"model": prefix.name, "inputs": inputs, "engines": engines})
    return {"rows": rows}


def measure_changing_batches(setting: Setting) -> Json:
    rows = []
    for model in (model for model in CHANGING_MODELS if model in setting.models):
        job = {
            "engine": "batches",
            "library": str(setting.libraries["ebbnet"]),
            "prefix": str(setting.checkpoint(model)),
            "inputs": {"data": {"shape": image_shape(model, max(CHANGING_BATCHES))}},
        }
        series = {"fixed": [FIXED_BATCH] * len(CHANGING_BATCHES), "changing": CHANGING_BATCHES}
        jobs = {name: (setting.mxnet_python, {**job, "batches": sizes}) for name, sizes in series.items()}
        results = take_turns(jobs, setting.pace, reference="fixed")
        costs = {f"{name}_ms": results[name]["ms"] / sum(sizes) for name, sizes in series.items()}
        print(f"{model}: {costs['changing_ms']:.2f} ms an image, or {costs['fixed_ms']:.2f} at a fixed size")
        rows.append({"model": model, **costs})
    return {"fixed_batch": FIXED_BATCH, "batches": CHANGING_BATCHES, "rows": rows}
