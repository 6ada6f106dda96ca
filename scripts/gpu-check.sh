#!/usr/bin/env bash
# gpu-check.sh KIT: checks the GPU device on an NVIDIA card, within ten minutes and with no network. `make gpu-kit`
# makes KIT. The machine needs NVIDIA's driver, NVRTC, and a python3 with NumPy; PYTHON names another.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

kit=$(realpath "$1")
python=${PYTHON:-python3}
export EBB_GPU=${EBB_GPU:-cuda} EBB_GPU_CACHE=$kit/kernels MXNET_LIBRARY_PATH=$kit/libmxnet.so
# A program that is no Python finds NVIDIA's packages through this path.
packages=$("$python" -c 'import site; print(*site.getsitepackages(), sep=":")')
export PYTHONPATH=$PWD/python:$PWD/tests/python/startup:$kit/python:$packages${PYTHONPATH:+:$PYTHONPATH}
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$kit
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPYCACHEPREFIX=$kit/pycache

echo "This kit was built from $(<"$kit/commit"). After a change, run make gpu-kit again."
"$kit/ebb" devices | tee "$kit/devices.txt"
grep -q 'gpu(0)' "$kit/devices.txt" || exit 1

results=()
status=0
# step NAME SECONDS COMMAND...
step() {
  printf '\n==== %s\n' "$1"
  local start=$SECONDS result=passed
  timeout --kill-after 5 "$2" "${@:3}" 2>&1 | tee "$kit/step.log"
  case ${PIPESTATUS[0]} in
    0) if grep -q 'is not used on gpu' "$kit/step.log"; then result="FAILED: a library was refused"; fi ;;
    124 | 137) result="FAILED: out of time" ;;
    *) result=FAILED ;;
  esac
  [[ $result == passed ]] || status=1
  results+=("$1: $result ($((SECONDS - start)) s)")
}
tests=("$kit/gpu_tests" --gtest_brief=1)
pytest=("$python" -m pytest -q -rfEsP --tb=short -p no:cacheprovider)

# The limits add up to 570 seconds.
step "Portable kernels" 60 env EBB_GPU_LIBRARIES=0 "${tests[@]}" '--gtest_filter=GpuMemory*:GpuPrimitives*:Large*'
step "cuBLAS and cuDNN" 40 "${tests[@]}" '--gtest_filter=*Matrices:*Convolves:Large.Contractions'
step "Operator cases" 60 "${pytest[@]}" tests/gpu/test_operator_cases.py
step "Interfaces" 60 "${pytest[@]}" tests/gpu/test_interfaces.py
step "Zoo step against the CPU" 90 env ZOO_SIDE=224 "${pytest[@]}" tests/gpu/test_zoo_step.py
step "100 cycles through NVML" 120 "$python" tests/gpu/nvml_cycles.py
if sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer); then
  for tool in memcheck racecheck; do
    step "compute-sanitizer's $tool" 40 env EBB_GPU_LIBRARIES=0 "$sanitizer" --tool $tool --error-exitcode 1 \
      "${tests[@]}" '--gtest_filter=GpuPrimitives*'
  done
else
  results+=("compute-sanitizer: skipped, since it is not installed")
fi
step "Speed" 60 "$python" -m bench.gpu

printf '\n==== Summary\n'
printf '%s\n' "${results[@]}"
exit $status
