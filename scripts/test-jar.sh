#!/usr/bin/env bash
# test-jar.sh BUILD: installs the Java jar, and runs examples/java on it as a project outside this one would.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
# shellcheck source=scripts/maven.sh
source scripts/maven.sh

maven --projects java --also-make install -DskipTests
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -r examples/java/{pom.xml,src} examples/demo/{fashion-*,synset.txt,images/sneaker.jpg} "$project"
cd "$project"
answer=$(env -u LD_LIBRARY_PATH -u MXNET_LIBRARY_PATH mvn --batch-mode --quiet -Dstyle.color=never compile exec:java \
  -Dexec.args="fashion 3 synset.txt sneaker.jpg")
echo "$answer"
[[ $answer == *"sneaker.jpg: sneaker"* ]]
