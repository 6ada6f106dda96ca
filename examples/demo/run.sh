#!/usr/bin/env bash
# Classifies ten held-out photographs, then shows the memory coming back through libmxnet.so.
# Usage: run.sh [PATH_TO_EBB]
set -euo pipefail

demo=$(dirname "$0")
ebb=${1:-$demo/../../build/ebb}
images=("$demo"/images/*)

echo "1. Classifying ${#images[@]} photographs that the model never saw in training."
echo
"$ebb" run "$demo/fashion" "${images[@]}" --top 2

# Each file is named after its class.
expected=$(basename -a "${images[@]}" | sed 's/\.[a-z]*$//')
answers=$("$ebb" run "$demo/fashion" "${images[@]}" --top 1 --json | grep -o '"label": "[^"]*"' | cut -d '"' -f 4)
if [ "$answers" != "$expected" ]; then
  echo "Some answers are wrong:" >&2
  diff <(echo "$expected") <(echo "$answers") >&2 || true
  exit 1
fi
echo
echo "All ${#images[@]} answers are right."

echo
echo "2. Running the same model through libmxnet.so, as a service would, and watching its memory."
echo
"$ebb" soak "$demo/fashion" --seconds 1

echo
echo "To see another library under the same load: $ebb soak $demo/fashion --library PATH/libmxnet.so"
