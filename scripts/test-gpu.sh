#!/usr/bin/env bash
# test-gpu.sh BUILD [opencl|jvm|cuda|oclgrind]...: tests BUILD's GPU device on a machine that need have no GPU. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
shift
(($# > 0)) || set -- opencl jvm cuda oclgrind
programs=$build/tests/gpu
python=$build/venv/test/bin/python
scripts/venv.sh test "$build/venv/test"
unset PYTHONDONTWRITEBYTECODE
export MXNET_LIBRARY_PATH=$build/libmxnet.so EBB_GPU_CACHE=$programs/kernels POCL_CACHE_DIR=$programs/pocl
unit_tests() { "$programs/gpu_tests" --gtest_brief=1 "--gtest_filter=$1"; }
python_tests() { "$python" -m pytest -q -rfEsP --tb=short "$@"; }

opencl() {
  # PoCL runs the kernels on the processor, here as two devices. It renamed its driver in version 4.
  export EBB_GPU=opencl POCL_DEVICES="pthread pthread"
  "$build/ebb" devices | grep -q 'gpu(1)' || export POCL_DEVICES="cpu cpu"
  "$build/ebb" devices
  # Most of the time goes to compiling, which takes one core.
  unit_tests 'GpuMemory*:GpuPrimitives*:Large*:KernelArguments*' &
  python_tests tests/gpu --ignore tests/gpu/test_cuda_double.py
  wait $!
}

jvm() {
  # shellcheck source=scripts/maven.sh
  source scripts/maven.sh
  rm -rf jvm/*/target/surefire-reports
  EBB_GPU=opencl maven test --projects scala-2.13 --also-make '-Dtest=GpuTest,ModuleTest#onAGpu*' \
    -Dsurefire.failIfNoSpecifiedTests=false
  awk '/^Tests run/ { count += $3 - $9 } END { print count " JVM tests passed"; exit count == 0 }' \
    jvm/*/target/surefire-reports/*.txt
}

cuda() {
  scripts/nvidia-files.sh "$python" "$build/nvidia"
  local headers=()
  for part in cublas cuda_cccl cuda_nvcc cuda_nvrtc cuda_runtime cudnn; do headers+=(-isystem "$build/nvidia/nvidia/$part/include"); done
  "${CXX:-c++}" -std=c++20 -fsyntax-only -Wno-deprecated-declarations -DEBB_HAS_NVIDIA_HEADERS -Isrc "${headers[@]}" \
    tests/gpu/cuda_signatures.cpp
  echo "The declarations agree with NVIDIA's headers."
  PYTHONPATH=$build/nvidia unit_tests 'Nvrtc*' &
  EBB_GPU=cuda LD_LIBRARY_PATH=$programs/double DOUBLE_FOLDER=$programs/double-kernels \
    unit_tests 'GpuMemory*:GpuPrimitives*:Large.Contractions' 2>&1 | tee "$programs/double.log"
  if grep -q 'is not used' "$programs/double.log"; then return 1; fi
  python_tests tests/gpu/test_cuda_double.py
  wait $!
}

oclgrind() {
  local driver=/usr/lib/oclgrind/liboclgrind-rt-icd.so log=$programs/oclgrind.log
  if [[ ! -f $driver ]]; then
    echo "Skipped Oclgrind, which is not installed."
    return
  fi
  rm -f "$log"
  # A new context would start the log afresh. The optimiser makes instructions that the simulator lacks.
  EBB_GPU=opencl EBB_GPU_CACHE=off EBB_GPU_KEEP_CONTEXT=1 OCL_ICD_VENDORS=$driver OCLGRIND_BUILD_OPTIONS=-cl-opt-disable \
    OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_LOG=$log unit_tests 'GpuPrimitives*'
  [[ -f $log && ! -s $log ]] || { head -n 60 "$log" >&2; return 1; }
  echo "Oclgrind found no race, and no access out of bounds."
}

for part in "$@"; do
  echo "GPU tests: $part"
  case $part in
    opencl) (opencl) ;;
    jvm) (jvm) ;;
    cuda) (cuda) ;;
    oclgrind) (oclgrind) ;;
    *) echo "There is no part '$part'" >&2 && exit 2 ;;
  esac
done
