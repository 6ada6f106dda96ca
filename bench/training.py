"""The part that times SGD steps and measures their memory. Each engine runs alone, in a new process."""

from __future__ import annotations

import filecmp
import json
import tempfile
from pathlib import Path

from bench.setting import BenchError, Json, Setting, image_shape, output_of
from bench.turns import relative_error

MODELS = ["resnet18_v1", "densenet121"]
BATCH = 10
LIMITED_MODEL = "densenet121"
LIMIT = "500M"


def train(setting: Setting, model: str, engine: str, mode: str, gradients: str = "", **extra: str) -> Json:
    """Writes the last step's gradients to the file `gradients`, if one is named."""
    python = setting.given_pythons["torch"] if engine == "torch" else setting.mxnet_python
    if engine != "torch":
        extra["MXNET_LIBRARY_PATH"] = str(setting.libraries[engine])
    job = {
        "model": model,
        "engine": engine,
        "mode": mode,
        "shape": image_shape(model, BATCH),
        "steps": setting.pace.training_steps,
        "gradients": gradients,
    }
    printed = output_of(python, "-m", "bench.workers.train", json.dumps(job), **extra)
    result = {"model": model, "engine": engine, "mode": mode, **json.loads(printed.splitlines()[-1])}
    print(f"{model}, {engine}, {mode}: {result['ms']:.0f} ms, {result['peak_mib']:.0f} MiB", flush=True)
    return result


def train_under_limit(setting: Setting, unlimited: Json, unlimited_gradients: Path) -> Json:
    gradients = unlimited_gradients.with_name("limited")
    print(f"under EBB_MEMORY_LIMIT={LIMIT}:", end=" ", flush=True)
    try:
        result = train(setting, LIMITED_MODEL, "ebbnet", "hybridized", str(gradients), EBB_MEMORY_LIMIT=LIMIT)
    except BenchError as error:
        # Not fitting is a result too.
        print(error)
        return {"model": LIMITED_MODEL, "limit": LIMIT, "failure": str(error).splitlines()[-1]}
    identical = filecmp.cmp(gradients, unlimited_gradients, shallow=False)
    return {
        **result,
        "limit": LIMIT,
        "identical": identical and result["losses"] == unlimited["losses"],
        "gradient_error": relative_error(gradients, unlimited_gradients),
    }


def measure(setting: Setting) -> Json:
    runs = [(engine, mode) for mode in ("hybridized", "imperative") for engine in ("ebbnet", "mxnet")]
    result: Json = {"batch": BATCH, "rows": [], "notes": []}
    if setting.given_pythons["torch"]:
        runs.append(("torch", "imperative"))
    else:
        result["notes"].append("PyTorch was skipped: no interpreter was given with `--torch-python`.")
        print(result["notes"][-1])
    for model in (model for model in MODELS if model in setting.models):
        for engine, mode in runs:
            if (model, engine, mode) != (LIMITED_MODEL, "ebbnet", "hybridized"):
                result["rows"].append(train(setting, model, engine, mode))
                continue
            with tempfile.TemporaryDirectory() as folder:
                gradients = Path(folder, "unlimited")
                result["rows"].append(train(setting, model, engine, mode, str(gradients)))
                result["limited"] = train_under_limit(setting, result["rows"][-1], gradients)
    return result
