#!/usr/bin/env bash
# nvidia-files.sh PYTHON FOLDER: unpacks the headers and the compilers from NVIDIA's packages into FOLDER/nvidia, unless
# they are there. The packages are 1.5 GB, of which 0.3 GB is kept.
set -euo pipefail

python=$1 folder=$2
requirements=$(dirname "$0")/requirements/nvidia.txt
if cmp -s "$requirements" "$folder/requirements.txt"; then exit 0; fi

rm -rf "$folder"
"$python" -m pip download --quiet --disable-pip-version-check --no-deps --no-cache-dir --dest "$folder/wheels" -r "$requirements"
"$python" - "$folder" <<'END'
import pathlib, sys, zipfile

for wheel in pathlib.Path(sys.argv[1], "wheels").iterdir():
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if "/include/" in name or "/libnvrtc" in name]
        archive.extractall(sys.argv[1], [name for name in names if ".alt." not in name])
END
rm -r "$folder/wheels"
cp "$requirements" "$folder/requirements.txt"
