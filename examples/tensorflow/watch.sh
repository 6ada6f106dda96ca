#!/usr/bin/env bash
# Watches a session loop on one version of TensorFlow for Java, for 30 seconds unless --duration is given.
# Usage: watch.sh VERSION [OPTIONS OF ebb watch]
set -euo pipefail

# shellcheck source=examples/tensorflow/prepare.sh
source "$(dirname "$0")/prepare.sh"
shift

duration=(--duration 30)
for option in "$@"; do
  if [[ $option == --duration || $option == --duration=* ]]; then duration=(); fi
done
exec "$ebb" watch "${duration[@]}" "$@" -- "${loop[@]}"
