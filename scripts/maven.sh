# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by the scripts that run Maven, after they set `build` to CMake's build folder.
# It sets JAVA_HOME to the oldest JDK that builds the project, and `newest_jdk` to the newest.

jdks=$(
  for release in /usr/lib/jvm/*/release "${JAVA_HOME:-/nowhere}/release"; do
    [[ -x ${release%/release}/bin/javac ]] || continue
    echo "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$release") $(realpath "${release%/release}")"
  done | awk '$1 >= 17' | sort -nu | cut -d ' ' -f 2-
)
[[ -n $jdks ]] || { echo "Building the jars needs a JDK of version 17 or newer: set JAVA_HOME" >&2; exit 2; }
JAVA_HOME=$(head -n 1 <<<"$jdks")
newest_jdk=$(tail -n 1 <<<"$jdks")
export JAVA_HOME

maven() {
  local werror=false
  [[ ${WERROR:-} == ON ]] && werror=true
  (cd jvm && mvn --batch-mode --quiet -Dstyle.color=never -Debbnet.built=true "-Debbnet.build=$build" \
    -Debbnet.werror=$werror "$@")
}
