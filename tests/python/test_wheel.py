"""What only the installed wheel can show. `make test-wheel` runs these."""

import base64
import hashlib
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import ebbnet
import mxnet as mx
import pytest

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "examples" / "demo"
PACKAGE = Path(ebbnet.__file__).parent
EBB = Path(sys.executable).with_name("ebb")

pytestmark = pytest.mark.skipif(PACKAGE == ROOT / "python" / "ebbnet", reason="for `make test-wheel`")


def test_a_plain_import_loads_the_wheels_library():
    assert "MXNET_LIBRARY_PATH" not in os.environ
    assert Path(mx.base._LIB._name) == PACKAGE / "lib" / "libmxnet.so"
    assert (PACKAGE / "py.typed").exists()


def test_it_brings_its_image_codecs(run_python):
    code = """
        import sys
        for image in sys.argv[1:]:
            assert mxnet.nd._internal._cvimread(image).shape == (28, 28, 3)
        print(open("/proc/self/maps").read())
    """
    mapped = run_python(code, DEMO / "images" / "bag.png", DEMO / "images" / "dress.jpg").stdout
    assert f"{PACKAGE}/lib/libjpeg" in mapped
    assert f"{PACKAGE}/lib/libpng" in mapped


def test_the_command_runs_from_any_folder(tmp_path):
    def ebb(*arguments):
        return subprocess.run([EBB, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert "sneaker" in ebb("run", DEMO, DEMO / "images" / "sneaker.jpg", "--top", "1").stdout.lower()
    assert ebb("inspect", "absent").returncode == 1
    subprocess.run([DEMO / "run.sh", EBB], cwd=ROOT, check=True)


def test_the_front_end_is_left_as_it_was_installed():
    sources = [file for file in metadata.files("mxnet") if file.suffix == ".py"]
    assert len(sources) > 100
    for file in sources:
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_binary()).digest())
        assert digest.decode().rstrip("=") == file.hash.value
    assert not [file for file in metadata.files("ebbnet") if file.parts[0] == "mxnet"]
