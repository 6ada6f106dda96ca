#!/usr/bin/env bash
# test-jvm.sh BUILD [MAVEN_OPTION...]: builds the jars on BUILD's library, and runs their tests on the oldest and the newest JDK
# that is installed. Run it through make.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
# shellcheck source=scripts/maven.sh
source scripts/maven.sh

other=()
[[ $newest_jdk == "$JAVA_HOME" ]] || other=("-Debbnet.other.jdk=$newest_jdk")
echo "JVM tests on $JAVA_HOME ${other[*]#*=}"
rm -rf jvm/*/target/surefire-reports
maven package "${other[@]}" "${@:2}"
awk '/^Tests run/ { count += $3 - $9 } END { print count " JVM tests passed"; exit count == 0 }' \
  jvm/*/target/surefire-reports/*.txt

# -Xcheck:jni only prints its warnings. Surefire keeps what the JVM itself prints in these files.
if cat jvm/*/target/surefire-reports/*.dumpstream 2>/dev/null; then
  echo "The JVM printed the above during the tests" >&2
  exit 1
fi
