"""The profiler's traces and statistics."""

import ctypes
import json
import os
import subprocess
import sys
import textwrap
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from mxnet import profiler
from mxnet.base import _LIB, check_call

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"


def read_events(path, domain=None, phase=None):
    events = json.loads(path.read_bytes().decode("utf-8"))["traceEvents"]
    return [event for event in events[1:] if domain in (None, event["cat"]) and phase in (None, event["ph"])]


def names(path, domain="operator", phase="B"):
    return [event["name"] for event in read_events(path, domain, phase)]


def statistics(**options):
    return json.loads(profiler.dumps(format="json", **options))


@pytest.fixture
def start(tmp_path):
    """start(**settings) runs the profiler, and returns the path of its trace."""

    def run(**settings):
        path = tmp_path / "trace.json"
        profiler.set_config(**{"filename": path, "aggregate_stats": True, **settings})
        profiler.set_state("run")
        return path

    yield run
    profiler.set_state("stop")
    profiler.set_config(filename="")


@pytest.fixture
def domain():
    made = profiler.Domain("mine")
    yield made
    check_call(_LIB.MXProfileDestroyHandle(made.handle))


@pytest.fixture
def run_host(tmp_path):
    """Runs a script that has the library as `library`, with no front end."""
    prelude = f"""
import ctypes, os
library = ctypes.CDLL({str(ebbnet.library_path())!r})
library.MXGetLastError.restype = ctypes.c_char_p
def call(times=1):
    for _ in range(times):
        assert library.MXGetVersion(ctypes.byref(ctypes.c_int())) == 0
"""

    def run(code, **env):
        command = [sys.executable, "-S", "-c", prelude + textwrap.dedent(code)]
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env={**os.environ, **env},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run


def test_operators_and_their_gradients_are_listed_in_order(start):
    x = mx.nd.ones((4, 4))
    x.attach_grad()
    trace = start()
    with mx.autograd.record():
        y = mx.nd.sqrt(x + 1)
    y.backward()
    profiler.dump()
    assert names(trace) == ["_plus_scalar", "sqrt", "_backward_sqrt", "_backward__plus_scalar"]
    edges = read_events(trace, "operator")
    assert [event["ph"] for event in edges] == ["B", "E"] * 4
    assert [event["ts"] for event in edges] == sorted(event["ts"] for event in edges)


def test_a_call_that_is_remembered_counts_once(start):
    x = mx.nd.ones(3)
    start()
    for _ in range(20):
        mx.nd.exp(x)
    assert {name: row["Count"] for name, row in statistics()["Time"]["operator"].items()} == {"exp": 20}


@pytest.mark.parametrize("runner", ["executor", "cached graph"])
def test_the_steps_of_a_graph_name_their_nodes(start, runner):
    symbol = mx.sym.softmax(mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=5, name="dense"), name="out")
    executor = symbol.simple_bind(mx.cpu(), data=(2, 3))
    cached = mx.nd.CachedOp(symbol)
    executor.arg_arrays[1].attach_grad()
    head = mx.nd.ones((2, 5))
    trace = start(profile_imperative=False)
    if runner == "executor":
        executor.forward(is_train=True)
        executor.backward(head)
    else:
        with mx.autograd.record():
            output = cached(*executor.arg_arrays)
        output.backward(head)
    profiler.dump()
    steps = read_events(trace, "operator", "B")
    assert all(step["args"]["kernel"] for step in steps)
    found = [(step["name"], step["args"]["node"]) for step in steps]
    assert found[:2] == [("FullyConnected", "dense"), ("softmax", "out")]
    assert {("_backward_softmax", "out"), ("_backward_FullyConnected", "dense")} == set(found[2:])


def test_a_predictor_lists_the_same_steps_for_each_call(start):
    with ebbnet.Model(DEMO / "fashion") as model:
        trace = start()
        for _ in range(2):
            model(np.zeros((1, 1, 28, 28), np.float32))
    profiler.dump()
    steps = names(trace)
    assert "Convolution" in steps
    assert steps[: len(steps) // 2] == steps[len(steps) // 2 :]


def test_a_custom_operator_lists_what_it_calls(start):
    class Double(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0] * 2)

    @mx.operator.register("profiled_double")
    class DoubleProperty(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Double()

    symbol = mx.sym.exp(mx.sym.Custom(mx.sym.var("data"), op_type="profiled_double"))
    executor = symbol.bind(mx.cpu(), [mx.nd.ones(2)])
    trace = start()
    executor.forward()
    profiler.dump()
    assert names(trace) == ["Custom", "exp"]
    assert {"profiled_double::pure_python", "profiled_double::_mul_scalar"} <= set(
        names(trace, "Custom Operator")
    )


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("imperative", {("operator", "_ones")}),
        ("symbolic", {("operator", "exp")}),
        ("api", {("MXNET_C_API", "MXImperativeInvokeEx"), ("MXNET_C_API", "MXNDArraySlice64")}),
        ("memory", {("Device Storage", "Memory: cpu/0"), ("Device Storage", "Memory: arrays")}),
    ],
)
def test_each_subject_is_recorded_alone(start, subject, expected):
    graph = mx.nd.CachedOp(mx.sym.exp(mx.sym.var("data")))
    trace = start(
        **{f"profile_{name}": name == subject for name in ["imperative", "symbolic", "api", "memory"]}
    )
    graph(mx.nd.ones((100, 100))[1:50])
    profiler.dump()
    found = {(event["cat"], event["name"]) for event in read_events(trace)}
    assert found >= expected
    assert {domain for domain, _ in found} == {domain for domain, _ in expected}
    assert subject in ("api", "memory") or found == expected


def test_the_memory_counter_follows_an_array(start):
    trace = start()
    mx.nd.waitall()
    array = mx.nd.random.uniform(shape=(1 << 20,))
    del array
    profiler.dump()
    counts = [event["args"].get("Memory: cpu/0") for event in read_events(trace, "Device Storage")]
    counts = [count for count in counts if count is not None]
    assert 4 << 20 <= max(counts) - counts[-1] < 5 << 20
    row = statistics()["Memory"]["Device Storage"]["Memory: cpu/0"]
    assert set(row) == {"Count", "Min", "Max", "Avg"}
    assert row["Max"] == pytest.approx(max(counts) / 1000)


def test_nothing_is_recorded_while_paused_stopped_or_finished(start):
    x = mx.nd.ones(1)
    trace = start()
    profiler.pause()
    x.sin()
    profiler.resume()
    x.cos()
    profiler.set_state("stop")
    x.tan()
    profiler.set_state("run")
    x.exp()
    profiler.dump(finished=False)
    x.log()
    profiler.dump()
    x.sqrt()
    profiler.dump()
    assert names(trace) == ["cos", "exp", "log"]


def test_tasks_frames_events_counters_and_markers(start, domain):
    trace = start(profile_api=False, profile_memory=False)
    durations = [domain.new_task("task"), domain.new_frame("frame"), profiler.Event("event")]
    for duration in durations:
        duration.start()
    time.sleep(0.01)
    for duration in durations:
        duration.stop()
    counter = domain.new_counter("counter", 5000)
    counter += 3000
    counter -= 1000
    domain.new_marker("marker").mark("global")
    profiler.dump()
    assert [event["args"]["counter"] for event in read_events(trace, "mine", "C")] == [5000, 8000, 7000]
    assert [event["s"] for event in read_events(trace, "mine,instant_marker")] == ["g"]
    assert len({event["id"] for event in read_events(trace, phase="b")}) == 3
    times = statistics()["Time"]
    assert times["mine"]["counter"] == {"Count": 3, "Total": 7, "Min": 5, "Max": 8, "Avg": 1.5}
    for group, name in [("mine", "task"), ("mine,frame", "frame"), ("event", "event")]:
        begin, end = (event["ts"] for event in read_events(trace, group) if event["name"] == name)
        assert end - begin >= 10_000
        assert times[group][name]["Total"] == pytest.approx((end - begin) / 1000, abs=1e-4)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (b'"},{\\"\n\t\x01', '"},{\\"\n\t\x01'),
        ("é中😀".encode(), "é中😀"),
        (b"a\xff\xc0\xaf\xed\xa0\x80\xe4\xb8", "a" + "\ufffd" * 8),
        ("中".encode() * 1000, "中" * 85),
    ],
    ids=["syntax", "unicode", "malformed", "long"],
)
def test_any_name_stays_text(start, given, written):
    trace = start(profile_api=False, profile_memory=False)
    group, counter = ctypes.c_void_p(), ctypes.c_void_p()
    check_call(_LIB.MXProfileCreateDomain(given, ctypes.byref(group)))
    check_call(_LIB.MXProfileCreateCounter(group, given, ctypes.byref(counter)))
    check_call(_LIB.MXProfileDestroyHandle(group))
    check_call(_LIB.MXProfileSetCounter(counter, ctypes.c_uint64(1 << 40)))
    check_call(_LIB.MXProfileDestroyHandle(counter))
    profiler.dump()
    [event] = read_events(trace)
    assert (event["cat"], event["name"], event["args"]) == (written, written, {written: 1 << 40})
    assert list(statistics()["Time"][written]) == [written]
    assert len(profiler.dumps().strip().splitlines()) == 7


def test_statistics_sort_and_reset(start, domain):
    start(filename="")
    for name, values in {"a": [1, 1, 1, 2], "b": [9, 3], "c": [2, 4, 4]}.items():
        counter = domain.new_counter(name)
        for value in values:
            counter.set_value(value)
    for key, order in {"total": "cba", "avg": "bca", "min": "bca", "max": "bca", "count": "acb"}.items():
        assert "".join(statistics(sort_by=key)["Time"]["mine"]) == order
        assert "".join(statistics(sort_by=key, ascending=True)["Time"]["mine"]) == order[::-1]
    table = profiler.dumps(reset=True).split("mine\n")[1].splitlines()
    assert table[1].split()[:3] == ["Name", "Total", "Count"]
    assert table[3].split() == ["c", "3", "0.0040", "0.0020", "0.0040", "0.0010"]
    assert "mine" not in statistics()["Time"]


def test_names_past_the_limit_are_summed_together(start, domain):
    start(filename="", profile_api=False, profile_memory=False)
    for index in range(10_050):
        domain.new_counter(str(index), 1)
    times = statistics()["Time"]
    assert len(times["mine"]) == 10_000
    assert times["Past the limit of 10000 names"]["other counters"]["Count"] == 50


def test_a_continuous_dump_needs_no_call(start):
    trace = start(dump_period=0.01)
    assert read_events(trace) == []
    time.sleep(0.02)
    mx.nd.ones(1)
    assert read_events(trace)


def test_a_trace_that_is_moved_away_is_begun_again(start):
    trace = start()
    mx.nd.ones(1)
    profiler.dump(finished=False)
    moved = trace.rename(trace.with_name("moved.json"))
    mx.nd.zeros(1)
    profiler.dump()
    assert (names(moved), names(trace)) == (["_ones"], ["_zeros"])


def test_threads_lose_no_events(start):
    def work(_):
        x = mx.nd.ones(1)
        for index in range(300):
            x.exp()
            if index % 50 == 0:
                profiler.dump(finished=False)

    trace = start()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    profiler.dump()
    assert Counter(names(trace)) == {"_ones": 4, "exp": 1200}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"profile_everything": True}, "'profile_everything': there is no such setting"),
        ({"profile_api": "maybe"}, "'profile_api'"),
        ({"dump_period": 0}, "more than 0 seconds"),
        ({"filename": "/dev/null/trace.json"}, "cannot write '/dev/null/trace.json'"),
        ({"profile_process": "server"}, "distributed KVStore"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(start, settings, message):
    trace = start()
    mx.nd.ones(1)
    with pytest.raises((mx.MXNetError, NotImplementedError), match=message):
        profiler.set_config(**settings)
    mx.nd.zeros(1)
    profiler.dump()
    assert names(trace) == ["_ones", "_zeros"]


def test_misused_handles_are_errors(domain):
    with pytest.raises(mx.MXNetError, match="'idle' cannot stop"):
        domain.new_task("idle").stop()
    with pytest.raises(mx.MXNetError, match="must be a counter"):
        check_call(_LIB.MXProfileSetCounter(domain.handle, 1))
    with pytest.raises(mx.MXNetError, match="'duration_handle' is null"):
        check_call(_LIB.MXProfileDurationStart(None))
    with pytest.raises(mx.MXNetError, match="'scope' is 'everywhere'"):
        domain.new_marker("marker").mark("everywhere")


def test_a_long_run_holds_one_batch_and_no_thread_or_file(run_host, tmp_path):
    run_host("""
        def held():
            figures = (ctypes.c_uint64 * 8)()
            assert library.EbbGetMemoryStatistics(figures, ctypes.c_size_t(64)) == 0
            return figures[7], os.listdir("/proc/self/task"), os.listdir("/proc/self/fd")

        assert library.MXDumpProfile(1) != 0 and b"has not run" in library.MXGetLastError()
        before = held()
        assert library.MXSetProfilerState(1) == 0
        call(30_000)
        during = held()
        assert 0 < during[0] - before[0] <= 1 << 20 and during[1:] == before[1:], (before, during)
        assert library.MXSetProfilerState(0) == 0
        assert held() == before, (before, held())
    """)
    assert (tmp_path / "profile.json").stat().st_size > 4 << 20
    assert names(tmp_path / "profile.json", "MXNET_C_API").count("MXGetVersion") == 30_000


def test_a_full_disk_leaves_a_whole_file_and_a_count_of_what_is_missing(run_host, tmp_path):
    result = run_host(
        """
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        call(2000)
        assert library.MXDumpProfile(1) != 0
        print(library.MXGetLastError().decode())
        """,
        MXNET_PROFILER_AUTOSTART="1",
        MXNET_PROFILER_MODE="4",
    )
    written = len(names(tmp_path / "profile.json", "MXNET_C_API"))
    assert 0 < written < 2000
    assert f"File too large. {2000 - written} events are missing" in result.stdout


@pytest.mark.parametrize("ending", ["exit", "dlclose"])
def test_an_automatic_start_ends_with_the_library(run_host, tmp_path, ending):
    unload = """
        import _ctypes
        _ctypes.dlclose(library._handle)
        assert "libmxnet" not in open("/proc/self/maps").read()
        os._exit(0)
    """
    run_host("call(3)" + textwrap.dedent(unload if ending == "dlclose" else ""), MXNET_PROFILER_AUTOSTART="1")
    assert names(tmp_path / "profile.json", "MXNET_C_API") == ["MXGetVersion"] * 3


def test_a_bad_mode_is_reported_and_starts_nothing(run_host, tmp_path):
    result = run_host("call()", MXNET_PROFILER_AUTOSTART="1", MXNET_PROFILER_MODE="all")
    assert "MXNET_PROFILER_MODE" in result.stderr
    assert not (tmp_path / "profile.json").exists()


def test_children_of_a_busy_parent_write_their_own_traces(run_host, tmp_path):
    run_host(
        """
        import threading
        busy = threading.Thread(target=call, args=[5000])
        busy.start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                call(7)
                library.MXSetProfilerState(1)
                call(2)
                os._exit(library.MXDumpProfile(1))
            assert os.waitpid(child, 0)[1] == 0
        busy.join()
        """,
        MXNET_PROFILER_AUTOSTART="1",
    )
    assert len(names(tmp_path / "profile.json", "MXNET_C_API")) == 5000
    assert [len(names(path, "MXNET_C_API")) for path in tmp_path.glob("profile.json.*")] == [2] * 5
