#!/usr/bin/env bash
# Measures what a watch costs: the CPU time of the session loop and its watcher, over that of the loop alone.
# Usage: cost.sh VERSION [ROUNDS]
set -euo pipefail

# shellcheck source=examples/tensorflow/prepare.sh
source "$(dirname "$0")/prepare.sh"
requests=400000
TIMEFORMAT='%U %S'
core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)

cpu_seconds() { { time taskset -c "$core" "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'; }

# The loop hands each request between two threads, and its time swings by a third with where the scheduler puts
# them and with the machine's speed. So both runs share one core, at the same time.
for _ in $(seq "${2:-3}"); do
  paste <(cpu_seconds "$ebb" watch -- "${loop[@]}" $requests) <(cpu_seconds "${loop[@]}" $requests) |
    awk '{ printf "%.1f s watched, %.1f s alone: %.3fx\n", $1, $2, $1 / $2 }'
done
