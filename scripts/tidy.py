"""Runs clang-tidy over files in parallel, once each, though the kernels are built per instruction set."""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DATABASE = "compile_commands.json"
ROOT = Path(__file__).resolve().parents[1]
# These hold system headers only, so every header of the project is still checked.
STANDARD_HEADERS = ROOT / "cmake" / "precompiled.h"
TEST_HEADERS = ROOT / "tests" / "support" / "precompiled.h"
# What Clang needs to be the same for a precompiled header and for the file that uses it.
COMMON_OPTIONS = ["-std=c++20", "-fPIC", "-fno-math-errno"]


def read_commands(build: Path) -> dict[Path, list[str]]:
    """The first command for each file, without the header that the build's own compiler precompiled."""
    commands: dict[Path, list[str]] = {}
    for entry in json.loads((build / DATABASE).read_text()):
        words = shlex.split(entry["command"])
        if "-include" in words:
            at = words.index("-include")
            del words[at : at + 2]
        commands.setdefault(Path(entry["file"]).resolve(), words)
    return commands


def use_precompiled(commands: dict[Path, list[str]], compiler: str, folder: Path) -> None:
    """Saves each file the parsing of the standard library and of GoogleTest."""
    precompiled = {STANDARD_HEADERS: folder / "standard.pch", TEST_HEADERS: folder / "tests.pch"}
    for header, output in precompiled.items():
        command = [compiler, *COMMON_OPTIONS, "-fpch-instantiate-templates", "-x", "c++-header", str(header)]
        subprocess.run([*command, "-o", str(output)], check=True)
    for file, words in commands.items():
        if file.suffix == ".cpp" and not any(word.startswith("-m") for word in words):
            header = TEST_HEADERS if file.stem.endswith("_test") else STANDARD_HEADERS
            kept = [word for word in words[1:] if not word.startswith(("-O", "-f"))]
            words[1:] = [*COMMON_OPTIONS, "-include-pch", str(precompiled[header]), *kept]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--program", default="clang-tidy-22")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        commands = read_commands(arguments.build)
        # Only the compiler of the same build of LLVM writes headers that clang-tidy can read.
        compiler = Path(shutil.which(arguments.program) or arguments.program).resolve().with_name("clang++")
        if compiler.exists():
            use_precompiled(commands, str(compiler), Path(folder))
        directory = str(arguments.build.resolve())
        entries = [
            {"directory": directory, "file": str(file), "arguments": words}
            for file, words in commands.items()
        ]
        Path(folder, DATABASE).write_text(json.dumps(entries))

        def is_clean(file: Path) -> bool:
            command = [arguments.program, "--quiet", "-p", folder, str(file)]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            if result.returncode != 0:
                print(result.stdout + result.stderr, end="", flush=True)
            return result.returncode == 0

        clean = sum(pool.map(is_clean, arguments.files))
    print(f"clang-tidy: {clean} of {len(arguments.files)} files are clean")
    return int(clean < len(arguments.files))


if __name__ == "__main__":
    sys.exit(main())
