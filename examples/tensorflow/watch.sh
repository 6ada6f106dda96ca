#!/usr/bin/env bash
# Watches a session loop on one version of TensorFlow for Java, for 30 seconds unless --duration is given.
# Usage: watch.sh VERSION [OPTIONS OF ebb watch]
set -euo pipefail

example=$(realpath "$(dirname "$0")")
if [[ ! ${1:-} =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[a-z0-9]+)?$ ]]; then
  echo "Usage: $0 VERSION [OPTIONS OF ebb watch], with a version of org.tensorflow:libtensorflow such as 1.1.0" >&2
  exit 2
fi
version=$1
shift

ebb=${EBB_PROGRAM:-$example/../../build/ebb}
if ! command -v "$ebb" >/dev/null; then
  echo "There is no $ebb: run make first, or set EBB_PROGRAM to the path of ebb" >&2
  exit 2
fi
jdk=${JAVA_HOME:+$JAVA_HOME/bin/}
for program in mvn "${jdk}javac"; do
  command -v "$program" >/dev/null || { echo "There is no $program: scripts/setup.sh jvm installs it" >&2; exit 2; }
done

target=$example/target/$version
mkdir -p "$target"
if [[ ! -s $target/classpath ]]; then
  echo "Resolving TensorFlow $version with Maven." >&2
  mvn --batch-mode --quiet -Dstyle.color=never --file "$example/pom.xml" dependency:build-classpath \
    "-Dtensorflow.version=$version" "-Dmdep.outputFile=$target/classpath" >&2
fi
classpath=$target:$(<"$target/classpath")
"${jdk}javac" -cp "$classpath" -d "$target" "$example/SessionLoop.java"

duration=(--duration 30)
for option in "$@"; do
  if [[ $option == --duration || $option == --duration=* ]]; then duration=(); fi
done
exec "$ebb" watch "${duration[@]}" "$@" -- "${jdk}java" -cp "$classpath" SessionLoop
