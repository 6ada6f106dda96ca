"""Launches programs under mpirun. Run these tests through `make test-mpi`, which chooses the library."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MPIRUN = ["mpirun", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
WITHIN_THIS_MACHINE = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


@pytest.fixture
def launch(tmp_path):
    """launch(ranks, *arguments) runs worker.py in `tmp_path`. With 0 ranks it is a plain process."""

    def run(
        ranks, *arguments, program=(sys.executable, HERE / "worker.py"), apart=False, check=True, **settings
    ):
        command = [*MPIRUN, *WITHIN_THIS_MACHINE, "-n", ranks] if ranks else []
        if apart:
            namespaces = ["unshare", "--net", "--uts", *([] if os.geteuid() == 0 else ["--map-root-user"])]
            if (
                subprocess.run([*namespaces, "ip", "link", "add", "type", "veth"], check=False).returncode
                != 0
            ):
                pytest.skip("this user may not make network namespaces")
            command = [*namespaces, HERE / "two-hosts.sh", *MPIRUN, "-n", ranks]
        result = subprocess.run(
            [str(word) for word in (*command, *program, *arguments)],
            cwd=tmp_path,
            env={
                **os.environ,
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "MPIEXEC_TIMEOUT": "200",
                **settings,
            },
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        assert (result.returncode == 0) == check, result.stdout + result.stderr
        assert "user-provided time limit" not in result.stderr
        return result

    return run
