#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS JOBS [PARSER...]: runs BUILD's fuzzer on each parser for that long. Run it through make.
# What it finds is left in BUILD/findings. Once fixed, a finding belongs in tests/fuzz/findings.
set -euo pipefail

export build=$1 seconds=$2
jobs=$3
shift 3
(($# > 0)) || set -- graph attribute params npy records csv libsvm

fuzz() {
  local corpus=$build/corpus/$1 log=$build/$1.log
  mkdir -p "$corpus" "$build/findings"
  if FUZZ_PARSER=$1 FUZZ_SEEDS=$corpus UBSAN_OPTIONS=print_stacktrace=1 "$build/tests/fuzzer" "$corpus" \
    "-max_total_time=$seconds" -max_len=8192 -timeout=25 "-artifact_prefix=$build/findings/$1-" >"$log" 2>&1; then
    echo "$1: $(tail -n 1 "$log")"
  else
    echo "$1 FAILED: see $log"
    return 1
  fi
}
export -f fuzz
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 bash -c 'fuzz "$0"'
