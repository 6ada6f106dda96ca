#!/usr/bin/env bash
# venv.sh NAME FOLDER: makes FOLDER a Python environment that holds requirements/NAME.txt, unless it is one.
# It takes the newest Python in the range that the file's first line gives, and exits with 3 if there is none.
# The packages on a line that starts with "# Without dependencies:" are installed so.
set -euo pipefail

name=${1:?usage: venv.sh NAME FOLDER}
folder=${2:?usage: venv.sh NAME FOLDER}
requirements=$(dirname "$0")/requirements/$name.txt
if cmp -s "$requirements" "$folder/requirements.txt" && "$folder/bin/python" -c '' 2>/dev/null; then exit 0; fi

read -r oldest newest < <(sed -n 's/^# Python 3\.\([0-9]*\) to 3\.\([0-9]*\).*/\1 \2/p' "$requirements")
read -ra alone <<<"$(sed -n 's/^# Without dependencies: //p' "$requirements")"
# pyenv keeps all but one of its Pythons off the PATH.
pyenv_root=$(pyenv root 2>/dev/null || echo "${PYENV_ROOT:-${HOME:-}/.pyenv}")

for minor in $(seq "$newest" -1 "$oldest"); do
  for python in "python3.$minor" "$pyenv_root/versions/3.$minor".*/bin/python "/usr/bin/python3.$minor"; do
    "$python" -c 'import ctypes, ensurepip, ssl' 2>/dev/null || continue
    echo "venv: installing $(grep -v '^#' "$requirements" | xargs) ${alone[*]} into $folder, on Python 3.$minor"
    "$python" -m venv --clear "$folder"
    # Python compiles what is imported, which is a small part of what is installed.
    install=("$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile)
    "${install[@]}" -r "$requirements"
    ((${#alone[@]} == 0)) || "${install[@]}" --no-deps "${alone[@]}"
    cp "$requirements" "$folder/requirements.txt"
    exit 0
  done
done
echo "venv: $requirements needs Python 3.$oldest to 3.$newest with its venv module, and there is none" >&2
exit 3
