"""Where the programs, JDKs and Pythons that the tests watch are."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

EBB = Path(os.environ["EBB_PROGRAM"])
SOURCES = Path(__file__).parent / "programs"
PROGRAMS = EBB.parent / "tests/watch/programs"
SUBJECT = PROGRAMS / "subject"
SECONDS = 7
ENVIRONMENT = {
    **os.environ,
    "PLUGIN": str(PROGRAMS / "libplugin.so"),
    "MXNET_LIBRARY_PATH": str(EBB.parent / "libmxnet.so"),
}


def find_jdks():
    """One for each release from 17 on."""
    homes = [javac.parents[1] for javac in Path("/usr/lib/jvm").glob("*/bin/javac")]
    homes += [Path(javac).resolve().parents[1] for javac in [shutil.which("javac")] if javac]
    releases = {}
    for home in homes:
        release = (home / "release").read_text() if (home / "release").exists() else ""
        found = re.search(r'JAVA_VERSION="(\d+)', release)
        if found and int(found[1]) >= 17:
            releases[found[1]] = home
    return [pytest.param(home, id=f"jdk{release}") for release, home in sorted(releases.items())]


def find_pythons():
    """One for each of 3.8 to 3.13 that this machine has."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = []
    for minor in range(8, 14):
        places = [*Path("/usr/bin").glob(f"python3.{minor}"), *pyenv.glob(f"versions/3.{minor}.*/bin/python")]
        places += [sys.executable] if sys.version_info[1] == minor else []
        found += [pytest.param(place, id=f"python3.{minor}") for place in places[:1]]
    return found


each_jdk = pytest.mark.parametrize("jdk", find_jdks())
each_python = pytest.mark.parametrize("python", find_pythons())
