"""Whole jobs under mpirun."""

import os
import re

import numpy as np
import pytest

WAYS = ("on_store", "on_worker", "sparse", "module")


def expect_weights_of_one_process(folder, ways, ranks):
    for way in ways:
        first, *others = (np.load(folder / f"{way}-{ranks}-{rank}.npy") for rank in range(ranks))
        np.testing.assert_allclose(first, np.load(folder / f"{way}-1-0.npy"), rtol=0, atol=1e-5, err_msg=way)
        assert all(np.array_equal(first, other) for other in others), way


@pytest.mark.parametrize("apart", [False, True], ids=["shared memory", "TCP"])
@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_reach_the_weights_of_one_process(launch, tmp_path, ranks, apart):
    launch(0, "weights")
    result = launch(ranks, "weights", apart=apart)
    expect_weights_of_one_process(tmp_path, WAYS, ranks)
    assert not apart or int(re.search(r"on the cable: (\d+)", result.stdout)[1]) > 500_000


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_call_of_the_store(launch, ranks):
    launch(ranks, "calls")


@pytest.mark.parametrize("apart", [False, True], ids=["shared memory", "TCP"])
def test_memory_stays_flat_over_2000_steps(launch, apart):
    assert launch(2, "soak", apart=apart).stdout.count("grew by") == 2


@pytest.mark.parametrize(("ranks", "apart"), [(3, False), (2, True)], ids=["shared memory", "TCP"])
def test_a_killed_job_goes_on_from_its_checkpoint_to_the_same_bits(launch, tmp_path, ranks, apart):
    launch(ranks, "resume", "finish", apart=apart)
    (tmp_path / "net.params").unlink()
    assert "signal 9" in launch(ranks, "resume", "kill", apart=apart, check=False).stderr
    launch(ranks, "resume", "finish", apart=apart)
    assert np.array_equal(*(np.load(tmp_path / f"{name}-{ranks}-0.npy") for name in ("whole", "resumed")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("resume", "stall"), r"rank 0 pushes key 0 .* has waited 5 s"),
        (("resume", "exit"), r"rank 0 pushes key 0 .* but rank 1 exits"),
        (("resume", "raise"), "ZeroDivisionError"),
        (("disagree", "key"), r"rank 0 pushes key 'a' .* rank 1 pushes key 'b'"),
        (("disagree", "shape"), r"key 'c' \(float32 of shape \(2, 3\)\), but rank 1 .*\(2, 4\)"),
    ],
)
def test_a_rank_that_goes_astray_ends_the_job(launch, arguments, message):
    settings = {"EBB_DIST_TIMEOUT": "5"} if "stall" in arguments else {}
    assert re.search(message, launch(2, *arguments, check=False, **settings).stderr)


def test_modules_on_the_jvm_reach_the_weights_of_one_process(launch, tmp_path):
    java = [f"{os.environ['JAVA_HOME']}/bin/java", "-XX:TieredStopAtLevel=1", "org.ebbnet.soak.Ranks"]
    launch(0, "local", program=java)
    launch(2, "dist_sync", program=java)
    for way in ("java", "scala", "updater"):
        one, first, second = (np.loadtxt(tmp_path / f"{way}-{name}.txt") for name in ("1-0", "2-0", "2-1"))
        np.testing.assert_allclose(first, one, rtol=0, atol=1e-5, err_msg=way)
        assert np.array_equal(first, second), way
