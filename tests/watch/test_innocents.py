"""Programs that do not leak raise no alarm. `--repeat N` runs each N times."""

import sys

import pytest
from subjects import SECONDS, SOURCES, SUBJECT, each_jdk


def assert_flat(report):
    assert report["verdict"] == "flat"
    assert report["sites"] == []
    assert report["smallest_visible_bytes_per_second"] > 0


@pytest.mark.parametrize(
    "scenarios",
    [
        "fill_cache churn",
        "cache_by_key",
        "replace_at_random",
        "refresh_full_cache",
        "collect_in_batches",
        "churn_threads churn_plugin churn_forks",
        "load_late touch_buffer",
    ],
)
def test_a_native_program(watch, scenarios, attempt):
    assert_flat(watch(SUBJECT, SECONDS, *scenarios.split(), options=["--fail-on-growth"]))


@each_jdk
@pytest.mark.parametrize("scenarios", ["warmUp touchHeap", "churn fillCache"])
def test_a_jvm(watch, java, scenarios, attempt):
    report = watch(*java, SECONDS + 3, *scenarios.split())
    assert_flat(report)
    if "touchHeap" in scenarios:
        assert report["processes"][0]["timeline"][-1]["resident_bytes"]["java_heap"] > 100e6


@pytest.mark.parametrize("scenarios", ["serve churn fill_cache", "free_arrays"])
def test_a_python_program(watch, scenarios, attempt):
    assert_flat(watch(sys.executable, SOURCES / "subject.py", SECONDS, *scenarios.split()))


def test_what_malloc_keeps_is_retained_and_the_advice_works(watch):
    report = watch(SUBJECT, 6, "pin_the_heap", options=["--fail-on-growth"])
    assert report["verdict"] == "retained"
    assert report["processes"][0]["timeline"][-1]["resident_bytes"]["slack"] == pytest.approx(1e8, rel=0.05)
    name, value = report["advice"].split()[1].rstrip(",").split("=")
    assert watch(SUBJECT, 6, "pin_the_heap", env={name: value})["verdict"] == "flat"


def test_a_short_run_is_inconclusive_and_says_how_much_longer_to_run(watch):
    report = watch(SUBJECT, 1, "leak_malloc", options=["--fail-on-growth"])
    assert report["verdict"] == "inconclusive"
    assert report["run_longer_seconds"] > 4


def test_growth_below_a_chosen_rate_is_flat(watch):
    assert_flat(watch(SUBJECT, 6, "leak_malloc", options=["--ignore-below", "1M", "--fail-on-growth"]))
