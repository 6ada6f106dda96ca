#!/usr/bin/env bash
# test-python.sh BUILD JOBS: runs tests/python on BUILD's library, or says why not. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$1 jobs=$2
if ! scripts/venv.sh test "$build/venv/test"; then
  echo "Skipped tests/python: MXNet's Python front end could not be installed here, for the reason above."
  exit 0
fi
unset PYTHONDONTWRITEBYTECODE # or each process of each test would compile the front end
MXNET_LIBRARY_PATH=$(realpath "$build/libmxnet.so") \
  "$build/venv/test/bin/python" -m pytest -q -rfEs --tb=short --numprocesses "$jobs" --dist loadfile tests/python
