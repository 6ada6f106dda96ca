"""The program under a watch behaves as it does without one, and the watch follows it wherever it goes."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time

import pytest
from subjects import EBB, ENVIRONMENT, PROGRAMS, SECONDS, SUBJECT


def assert_found_the_leak(report):
    assert report["verdict"] == "growing"
    assert "leak_malloc()" in report["sites"][0]["native_stack"][0]


def read_to_end(terminal):
    shown = b""
    try:
        while chunk := os.read(terminal, 4096):
            shown += chunk
    except OSError:  # which is how a terminal ends
        pass
    return shown


def test_input_output_arguments_and_status_pass_through(watch):
    script = 'cat; printf "%s|" "$@"; echo trouble >&2; exit 7'
    report = watch("sh", "-c", script, "sh", "a b", "", "[x,y]", "--json", "--", input="fed ", status=7)
    assert report["stdout"] == "fed a b||[x,y]|--json|--|"
    assert report["stderr"].startswith("trouble\n")
    assert report["ending"] == "exited with status 7"


def test_the_two_dashes_may_be_left_out():
    words = ["echo", "--json", "[x,y]", "--help", "run", "--", "z"]
    assert subprocess.check_output([EBB, "watch", "-q", *words], text=True).split() == words[1:]


def test_the_program_inherits_no_descriptor_or_signal_setting(watch):
    command = ["/bin/sh", "-c", "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"]
    report = watch(*command, options=["--quiet"])
    assert report["stdout"] == subprocess.check_output(command, text=True)
    assert report["stderr"] == ""


def test_dlsym_still_answers_for_its_caller(watch):
    assert watch(SUBJECT, 0.01, "look_up_next")["ending"] == "exited with status 0"


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGHUP, signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_program(number, tmp_path):
    script = f"trap 'exit 42' {int(number)}; echo ready; while :; do sleep 0.05; done"
    command = [EBB, "watch", "--json", tmp_path / "report.json", "--", "sh", "-c", script]
    # A test run in the background inherits ignored signals, which a shell cannot trap.
    with subprocess.Popen(["env", "--default-signal", *command], stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout.readline() == b"ready\n"
        watcher.send_signal(number)
        assert watcher.wait(30) == 42
    assert json.loads((tmp_path / "report.json").read_text())["verdict"] == "inconclusive"


def test_a_program_that_is_killed_still_gets_its_report(watch):
    report = watch(SUBJECT, 3.5, "leak_malloc", "be_killed", status=-signal.SIGKILL)
    assert_found_the_leak(report)
    assert "SIGKILL" in report["ending"]


@pytest.mark.parametrize(
    "launcher",
    ['exec "$@"', '"$@"; true', 'env -i "$@"; true', 'LD_PRELOAD=libm.so.6 exec "$@"', '"$@" &'],
)
def test_it_follows_a_launcher_and_ends_the_service_when_the_time_is_up(watch, launcher):
    options = ["--duration", SECONDS, "--fail-on-growth"]
    report = watch("sh", "-c", launcher, "sh", SUBJECT, 100, "leak_malloc", options=options, status=3)
    assert_found_the_leak(report)
    assert report["seconds"] == pytest.approx(SECONDS, abs=2)


def test_a_forked_worker_has_its_own_verdict(watch):
    report = watch(SUBJECT, SECONDS, "leak_malloc", "fork_a_worker")
    assert_found_the_leak(report)
    worker, parent = report["processes"]
    assert (worker["verdict"], parent["verdict"]) == ("growing", "flat")
    assert report["sites"][0]["pid"] == worker["pid"]


def test_a_terminal_shows_a_live_line_and_ctrl_c_ends_the_watch():
    terminal, its_end = pty.openpty()
    command = [
        "env",
        "--default-signal",
        "setsid",
        "--ctty",
        EBB,
        "watch",
        "--",
        SUBJECT,
        "100",
        "leak_malloc",
    ]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], its_end)
    watcher = subprocess.Popen(command, env={**ENVIRONMENT, "TERM": "xterm"}, **streams)
    os.close(its_end)
    shown = b""
    while b"growing so far" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    rest = read_to_end(terminal)
    assert watcher.wait(30) == -signal.SIGINT
    assert rest.index(b"\x1b[r") < rest.index(b"GROWING") < rest.index(b"leak_malloc (subject.cpp")


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", 'exec "$0"'], ["sh", "-c", '"$0"; true']])
def test_a_static_program_is_watched_from_outside_with_a_message(watch, launcher):
    report = watch(*launcher, PROGRAMS / "static_subject")
    assert (report["verdict"], report["sites"]) == ("growing", [])
    assert len(report["notes"]) == 1
    assert "static_subject is statically linked" in report["notes"][0]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a program that runs as someone else")
def test_a_setuid_program_gets_a_message(watch, tmp_path):
    program = shutil.copy(SUBJECT, tmp_path / "privileged")
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    assert ["privileged is setuid" in note for note in watch(program, 1.5)["notes"]] == [True]


def test_an_allocator_inside_the_program_is_seen_through_its_mappings(watch):
    report = watch(PROGRAMS / "subject_with_allocator", SECONDS, "leak_malloc")
    assert "has its own allocator" in report["notes"][0]
    assert (report["verdict"], report["sites"][0]["kind"]) == ("growing", "mmap")
    assert "leak_malloc()" in report["sites"][0]["native_stack"][1]


def test_a_preloaded_allocator_is_seen_block_by_block(watch):
    script = f'LD_PRELOAD={PROGRAMS / "liballocator.so"} exec "$@"'
    report = watch("sh", "-c", script, "sh", SUBJECT, SECONDS, "leak_malloc")
    assert_found_the_leak(report)
    assert "its own allocator" in report["notes"][0]


def test_it_works_from_a_folder_with_a_space_in_its_name(watch, tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()
    for name in "ebb", "libebb-watch-probe.so":
        shutil.copy(EBB.parent / name, folder)
    assert watch(SUBJECT, 1, ebb=folder / "ebb")["processes"][0]["probed"]


def test_the_program_outlives_a_watcher_that_is_killed(tmp_path):
    script = 'echo ready; "$0" 2 churn churn_forks && "$0" 0.1 churn && echo done'
    with subprocess.Popen(
        [EBB, "watch", "--", "sh", "-c", script, SUBJECT], stdout=subprocess.PIPE
    ) as watcher:
        assert watcher.stdout.readline() == b"ready\n"
        time.sleep(0.5)
        watcher.kill()
        assert watcher.stdout.read() == b"done\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give either"),
        (["--duration", "soon", "--", "true"], 2, "not a time"),
        (["--ignore-below", "lots", "--", "true"], 2, "lots"),
        (["--pid", "1", "--", "true"], 2, "give either"),
        (["--durration", "5", "--", "true"], 2, "no option '--durration'"),
        (["--pid", "2147483647"], 125, "no running process"),
        (["--json", "/no/such/folder/report.json", "--", "echo", "ran"], 125, "cannot write"),
        (["--", "no-such-program"], 127, "cannot run 'no-such-program'"),
        (["--", "/dev/null"], 126, "Permission denied"),
    ],
)
def test_a_bad_request_fails_at_once_with_its_cause(arguments, status, message):
    done = subprocess.run([EBB, "watch", *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
