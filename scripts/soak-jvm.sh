#!/usr/bin/env bash
# soak-jvm.sh BUILD SCENARIO SIDE [STEPS]: runs one of the JVM's soaks. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
# shellcheck source=scripts/maven.sh
source scripts/maven.sh

maven --projects scala-2.13 --also-make test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath
target=jvm/scala-2.13/target
# With so large a heap the collector almost never runs, so it cannot hide a leak. Touched, the heap's part of
# the resident memory is constant. The JIT compiler takes up to 30 MiB of scratch from malloc, which keeps some,
# so its thresholds are lowered to bring that work into the warm-up.
exec "$JAVA_HOME/bin/java" -Xms2g -Xmx2g -Xmn1800m -XX:+AlwaysPreTouch -XX:CompileThresholdScaling=0.02 \
  -cp "$target/test-classes:$target/classes:$(<$target/classpath)" org.ebbnet.soak.Soak "${@:2}"
