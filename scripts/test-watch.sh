#!/usr/bin/env bash
# test-watch.sh BUILD [OPTIONS OF pytest]: runs BUILD's `ebb watch` on the programs of tests/watch. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$1
scripts/venv.sh watch "$build/venv/watch"
# The programs pace themselves and mostly sleep, so many run at once.
EBB_PROGRAM=$(realpath "$build/ebb") \
  "$build/venv/watch/bin/python" -m pytest -q -rfEs --tb=short --numprocesses 10 --dist loadgroup tests/watch "${@:2}"
