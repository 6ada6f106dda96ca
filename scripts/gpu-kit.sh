#!/usr/bin/env bash
# gpu-kit.sh BUILD KIT: gathers what gpu-check.sh runs into one small folder, which can be carried with the source to a
# machine that has a card but no network and no compiler. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$1 kit=$2
scripts/venv.sh test "$build/venv/test"
rm -rf "$kit"
"$build/venv/test/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --no-deps \
  --target "$kit/python" -r scripts/requirements/gpu-kit.txt
# Only MXNet's front end is wanted.
rm -r "$kit"/python/mxnet/{include,*.so*} "$kit/python/bin"
for file in libmxnet.so ebb tests/gpu/gpu_tests; do strip -o "$kit/$(basename $file)" "$build/$file"; done
# `ebb` links these, and the other machine may lack them.
ldd "$build/ebb" | awk '/libdw|libelf/ { print $3 }' | xargs -r cp -t "$kit"
{ git describe --always --dirty 2>/dev/null || echo unknown; } >"$kit/commit"
