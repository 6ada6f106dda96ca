#!/usr/bin/env bash
# lint.sh check|format BUILD JOBS: checks, or formats in place, every source file. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

mode=$1 build=$2 jobs=$3
tools=$build/venv/lint/bin
# shellcheck source=scripts/maven.sh
source scripts/maven.sh
scripts/venv.sh lint "$build/venv/lint"

# Layout and findings differ between releases of LLVM, so everyone uses the same one.
clang_format=clang-format-22 clang_tidy=clang-tidy-22
if ! command -v $clang_format >/dev/null || ! command -v $clang_tidy >/dev/null; then
  scripts/venv.sh clang "$build/venv/clang"
  clang_format=$build/venv/clang/bin/clang-format clang_tidy=$build/venv/clang/bin/clang-tidy
fi

sources() {
  find . \( -path './build*' -o -path './.*' -o -name target -o -samefile "$build" \) -prune -o \
    -type f -regextype posix-extended -regex ".*\.($1)" -printf '%P\n' | sort
}
mapfile -t native < <(sources 'c|cpp|h|hpp')
mapfile -t compiled < <(sources 'c|cpp')
mapfile -t python < <(sources py)
# Tests have no annotations.
mapfile -t annotated < <(sources py | grep -Ev '^tests/(distributed/|gpu/|python/|watch/|ecosystem/programs)')
mapfile -t shell < <(sources sh)

if [[ $mode == format ]]; then
  "$clang_format" -i "${native[@]}"
  "$tools/ruff" check --quiet --select I --fix "${python[@]}"
  "$tools/ruff" format "${python[@]}"
  maven spotless:apply
  exit 0
fi

failed=()
check() {
  echo "lint: $1"
  "${@:2}" || failed+=("$1")
}
check clang-format "$clang_format" --dry-run --Werror "${native[@]}"
check "ruff format" "$tools/ruff" format --check "${python[@]}"
check "ruff check" "$tools/ruff" check "${python[@]}"
check mypy "$tools/mypy" "${annotated[@]}"
check "google-java-format, scalafmt and Checkstyle" maven spotless:check checkstyle:check
check shellcheck shellcheck .ci/run "${shell[@]}"
check clang-tidy "$tools/python" scripts/tidy.py --program "$clang_tidy" --build "$build" --jobs "$jobs" "${compiled[@]}"
if ((${#failed[@]} > 0)); then
  printf 'lint: %s failed\n' "${failed[@]}" >&2
  exit 1
fi
