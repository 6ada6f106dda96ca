#!/usr/bin/env bash
# test-wheel.sh BUILD: makes the wheel from BUILD's objects, installs it as a user would, and tests it from
# another folder. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD build=$(realpath "$1")
venv=$build/venv/wheel
scripts/venv.sh wheel "$venv"
pip=("$venv/bin/python" -m pip --quiet --disable-pip-version-check)

# scikit-build-core would empty a build folder that it remembers from an earlier run.
rm -rf "$build/dist" "$build/.skbuild-info.json"
cp "$build/CMakeCache.txt" "$build/CMakeCache.saved"
status=0
"${pip[@]}" wheel --no-deps --wheel-dir "$build/dist" --config-settings=build-dir="$build" . || status=$?
# It leaves the folder configured to install into a temporary one.
cat "$build/CMakeCache.saved" >"$build/CMakeCache.txt"
((status == 0)) || exit $status
wheel=$(echo "$build"/dist/ebbnet-*.whl)
"${pip[@]}" uninstall --yes ebbnet mxnet 2>/dev/null
"${pip[@]}" install --no-compile "${wheel}[examples]"
"${pip[@]}" install --no-compile --no-deps mxnet==1.9.1

unset MXNET_LIBRARY_PATH PYTHONPATH PYTHONDONTWRITEBYTECODE
cd "$venv"
bin/python -m ebbnet
bin/python -m pytest -q -rfEs --tb=short "$root"/tests/python/test_{wheel,model,import_hook,digits}.py
echo "The wheel is $wheel"
