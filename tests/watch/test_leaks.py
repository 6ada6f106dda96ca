"""Planted leaks come first in their reports, beside a cache that is far larger and stops filling."""

import subprocess
import sys

import pytest
from subjects import ENVIRONMENT, PROGRAMS, SECONDS, SOURCES, SUBJECT, each_jdk, each_python


def first_site(report):
    assert report["verdict"] == "growing"
    return report["sites"][0]


def has(stack, text):
    return any(text in frame for frame in stack)


@pytest.mark.parametrize(
    ("leak", "kind", "rate"),
    [
        ("leak_malloc", "malloc", 200_000),
        ("leak_new", "malloc", 200_000),
        ("leak_calloc", "malloc", 200_000),
        ("leak_aligned", "malloc", 192_000),
        ("leak_realloc", "malloc", 200_000),
        ("leak_slowly", "malloc", 10_000),
        ("leak_now_and_then", "malloc", 200_000),
        ("leak_in_steps", "malloc", 2 << 20),
        ("leak_mmap", "mmap", 4_096_000),
        ("leak_half_of_mapping", "mmap", 4_096_000),
        ("leak_mremap", "mmap", 4_096_000),
        ("leak_brk", "brk", 4_096_000),
    ],
)
def test_a_native_leak_is_found_with_its_rate(watch, leak, kind, rate):
    report = watch(SUBJECT, SECONDS, leak, "fill_cache", "churn")
    site = first_site(report)
    assert has(site["native_stack"][:3], f"{leak}()")
    assert has(site["native_stack"][:3], "subject.cpp:")
    assert site["kind"] == kind
    assert site["bytes_per_second"] == pytest.approx(rate, rel=0.35)
    assert site["interval"]["low"] <= site["bytes_per_second"] <= site["interval"]["high"]
    assert len(report["sites"]) == 1
    assert has(report["settled"][0]["native_stack"], "fill_cache()")
    assert len(report["stderr"].splitlines()) <= 24


def test_sites_are_ranked_by_their_growth(watch):
    report = watch(SUBJECT, SECONDS, "leak_slowly", "leak_mmap", "leak_malloc")
    names = [site["native_stack"][0].split("::")[1].split("(")[0] for site in report["sites"]]
    assert names == ["map_pages", "leak_malloc", "leak_slowly"]
    assert report["bytes_per_second"] == pytest.approx(4_306_000, rel=0.2)


def test_an_array_that_doubles_is_a_leak(watch):
    assert has(first_site(watch(SUBJECT, SECONDS, "leak_into_vector"))["native_stack"], "leak_into_vector()")


def test_a_leak_spread_over_more_stacks_than_fit_is_seen(watch):
    report = watch(SUBJECT, SECONDS, "leak_from_many_stacks")
    assert report["verdict"] == "growing"
    assert report["bytes_per_second"] == pytest.approx(3_000_000, rel=0.3)


def test_a_stripped_library_that_comes_and_goes_is_one_site_with_an_offset(watch):
    report = watch(
        SUBJECT, SECONDS, "leak_in_plugin", env={"PLUGIN": str(PROGRAMS / "libstripped_plugin.so")}
    )
    innermost, caller = first_site(report)["native_stack"][:2]
    assert innermost.startswith(f"({PROGRAMS}/libstripped_plugin.so+0x")
    assert caller.startswith("allocate_in_plugin")
    assert len(report["sites"]) == 1


def test_threads_that_never_end_grow_the_stacks(watch):
    report = watch(SUBJECT, SECONDS, "leak_threads", "leak_descriptors")
    process = report["processes"][0]
    assert (report["verdict"], process["growing_part"]) == ("growing", "stacks")
    assert process["timeline"][-1]["threads"] > 200
    assert process["timeline"][-1]["descriptors"] > 200
    assert has(report["notes"], "descriptors keeps rising")


@each_jdk
@pytest.mark.parametrize(
    ("leak", "native"), [("leakArrays", "Java_Subject_first"), ("leakBuffers", "libjvm.so")]
)
def test_a_jvm_leak_names_the_java_caller(watch, java, leak, native):
    site = first_site(watch(*java, SECONDS, leak, "fillCache"))
    assert has(site["native_stack"], native)
    assert has(site["managed_stack"], f"Subject.{leak} (Subject.java:")
    assert site["managed_stack"][-1].startswith("Subject.main")


@each_python
def test_a_ctypes_leak_names_the_python_line_amid_forks_threads_and_plugins(watch, python):
    script = SOURCES / "subject.py"
    line = 1 + next(
        i for i, text in enumerate(script.read_text().splitlines()) if text.endswith("# the leak")
    )
    site = first_site(watch(python, script, SECONDS, "leak_ctypes", "fill_cache", "churn"))
    assert site["managed_stack"][0] == f"leak_ctypes ({script}:{line})"
    assert [frame.split()[0] for frame in site["managed_stack"]] == ["leak_ctypes", "main", "<module>"]


def test_a_handle_on_the_c_library_is_no_way_round_the_probe(watch):
    report = watch(PROGRAMS / "subject_at_fixed_address", SECONDS, "leak_through_handle")
    assert has(first_site(report)["native_stack"], "leak_through_handle()")


def test_python_objects_that_pile_up_are_found_by_their_arenas(watch):
    site = first_site(watch(sys.executable, SOURCES / "subject.py", SECONDS, "leak_objects"))
    assert has(site["managed_stack"], "leak_objects")


def test_a_leak_of_ebbnet_arrays_is_found_in_the_ledger(watch):
    report = watch(sys.executable, SOURCES / "subject.py", SECONDS, "leak_arrays")
    site = first_site(report)
    assert site["kind"] == "ebbnet"
    assert has(site["native_stack"], "MXNDArrayCreate")
    assert has(site["managed_stack"], "leak_arrays")
    assert {site["kind"] for site in report["sites"]} == {"ebbnet"}


@pytest.mark.parametrize(
    ("scenario", "verdict", "part"),
    [
        ("leak_in_steps", "growing", "mappings"),
        ("leak_malloc", "growing", "heap"),
        ("fill_cache", "flat", None),
    ],
)
def test_a_running_process_is_judged_from_outside_and_left_alone(watch, scenario, verdict, part):
    with subprocess.Popen([SUBJECT, "9", scenario], env=ENVIRONMENT) as subject:
        report = watch(options=["--pid", subject.pid, "--duration", SECONDS])
        assert subject.wait() == 0
    assert (report["verdict"], report["processes"][0]["growing_part"]) == (verdict, part)
    assert report["sites"] == []


def test_growth_on_a_gpu_is_seen_through_nvml(watch):
    with subprocess.Popen([SUBJECT, "7"]) as subject:
        settings = {"LD_LIBRARY_PATH": str(PROGRAMS / "nvml"), "GPU_PID": str(subject.pid)}
        report = watch(options=["--pid", subject.pid], env=settings)
    assert (report["verdict"], report["reason"]) == ("growing", "GPU memory keeps growing.")
    assert report["bytes_per_second"] == pytest.approx(1e7, rel=0.2)
