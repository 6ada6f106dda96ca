#!/usr/bin/env bash
# setup.sh GROUP...: installs the packages that packages.txt lists for these groups and this machine lacks.
set -euo pipefail

list=$(dirname "$0")/packages.txt
(($# > 0)) || set -- build test
wanted=()
for group in "$@"; do
  line=$(grep "^$group " "$list") || { echo "setup: $list has no group '$group'" >&2; exit 2; }
  read -ra words <<<"$line"
  wanted+=("${words[@]:1}")
done

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "setup: this is not Debian or Ubuntu, so install your system's equivalents of: ${wanted[*]%\?}"
  exit 0
fi

# A package counts as installed if another one provides it.
# shellcheck disable=SC2016
installed=$(dpkg-query -W -f '${db:Status-Status},${Package},${Provides}\n' | grep '^installed,' | tr -s ', ' '\n')
is_available() { [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]; }

find_missing() {
  missing=()
  local entry package
  for entry in "${wanted[@]}"; do
    package=${entry%\?}
    if grep -qxF -- "$package" <<<"$installed" || [[ " ${missing[*]} " == *" $package "* ]]; then continue; fi
    # Until apt has fetched its lists, an optional package may yet turn out to exist.
    if [[ $entry == "$package" ]] || is_available "$package" || ! is_available hello; then
      missing+=("$package")
    fi
  done
}

find_missing
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
if ((EUID != 0)); then
  echo "setup: these packages are missing, and installing them needs root: ${missing[*]}"
  if ! command -v sudo >/dev/null || ! sudo true; then
    echo "setup: sudo is not available. Run '$0 $*' as root, or pass SETUP=no to make." >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || echo "setup: some package lists could not be updated; going on with those at hand" >&2
find_missing
((${#missing[@]} > 0)) || exit 0
echo "setup: installing ${missing[*]}"
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
