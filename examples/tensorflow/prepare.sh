# shellcheck shell=bash disable=SC2034
# Sourced with a version of TensorFlow as its first argument. It builds the loop, and sets `ebb` and `loop`.

example=$(realpath "$(dirname "$0")")
version=${1:-}
if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[a-z0-9]+)?$ ]]; then
  echo "Usage: $0 VERSION ..., with a version of org.tensorflow:libtensorflow such as 1.1.0" >&2
  exit 2
fi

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
loop=("${jdk}java" -cp "$classpath" SessionLoop)
