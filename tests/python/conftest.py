"""Makes `import mxnet` load Ebbnet's library, and checks for every test that it did."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Unless the ebbnet package is installed, the checkout's is used, here and in the processes that tests start.
# A worker of pytest-xdist has the hook already, but its path has been reset.
if "_ebbnet_hook" not in sys.modules or importlib.util.find_spec("ebbnet") is None:
    folders = [str(ROOT / "python"), str(Path(__file__).parent / "startup")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    os.environ.setdefault("MXNET_LIBRARY_PATH", str(ROOT / "build" / "libmxnet.so"))
    sys.path.insert(0, folders[0])
    importlib.import_module("_ebbnet_hook")
if "MXNET_LIBRARY_PATH" in os.environ:
    os.environ["MXNET_LIBRARY_PATH"] = os.path.abspath(os.environ["MXNET_LIBRARY_PATH"])
LIBRARY = str(importlib.import_module("ebbnet").library_path())

# On its own, the front end falls back to Apache MXNet's library in silence.
CHECK = "import mxnet; assert hasattr(mxnet.base._LIB, 'EbbGetMemoryStatistics'), mxnet.base._LIB\n"


@pytest.fixture(autouse=True)
def on_ebbnet():
    """Fails a test that would run on another library, and undoes the modes that a test leaves on."""
    import mxnet as mx

    exec(CHECK, {})
    yield
    mx.npx.reset_np()
    mx.autograd.set_recording(False)
    mx.autograd.set_training(False)


@pytest.fixture
def run_python(tmp_path):
    """run_python(code, *arguments, env={...}, check=True) runs a script in `tmp_path` on the same library.

    The result is a CompletedProcess with text output. With `check`, the script must exit with 0.
    """

    def run(code, *arguments, env=None, check=True, timeout=120):
        script = tmp_path / "script.py"
        script.write_text(CHECK + textwrap.dedent(code))
        result = subprocess.run(
            [sys.executable, str(script), *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
