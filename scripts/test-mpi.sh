#!/usr/bin/env bash
# test-mpi.sh BUILD [PYTEST_OPTION...]: runs tests/distributed on BUILD's libraries. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
# shellcheck source=scripts/maven.sh
source scripts/maven.sh
scripts/venv.sh test "$build/venv/test"
maven --projects scala-2.13 --also-make test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath

target=$PWD/jvm/scala-2.13/target
unset PYTHONDONTWRITEBYTECODE
CLASSPATH=$target/test-classes:$target/classes:$(<"$target/classpath") \
  PYTHONPATH=$PWD/python:$PWD/tests/python/startup MXNET_LIBRARY_PATH=$build/libmxnet.so \
  "$build/venv/test/bin/python" -m pytest -q -rfEs --tb=short tests/distributed "${@:2}"
