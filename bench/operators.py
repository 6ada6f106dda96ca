"""The part that times small operators through the C API, with no Python in between."""

from __future__ import annotations

import json

from bench.setting import Json, Setting, output_of


def measure(setting: Setting) -> Json:
    program = setting.work / "small_operators"
    microseconds = {}
    for engine, library in setting.libraries.items():
        microseconds[engine] = json.loads(output_of(program, library, setting.pace.turn_seconds))
        print(f"{engine}:", ", ".join(f"{name} {cost:.2f} us" for name, cost in microseconds[engine].items()))
    return {"microseconds": microseconds}
