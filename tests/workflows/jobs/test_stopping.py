"""Ctrl-C, a kill, a second runner, an erasure and budgets: each leaves a job that resumes."""

import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.commands import run, run_json

JOB = "generate --mode psycho --turns 3 --end 4 --output-dir base --evaluate --concurrency 4"
CALLS = 4 * (6 + 3)


@contextmanager
def held_in_mid_job(server, job=JOB):
    """The job in a process of its own, with 14 replies saved and 4 calls in flight."""
    answers, held, released = threading.Semaphore(14), threading.Semaphore(0), threading.Event()

    def script(call):
        if not answers.acquire(blocking=False):
            held.release()
            released.wait()

    server.script = script
    command = [sys.executable, "-c", "from psiarena.cli import main; main()", *job.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert all(held.acquire(timeout=60) for _ in range(4))
            yield process
        finally:
            process.kill()
            released.set()


def assert_resumes(server, in_flight):
    run(f"{JOB} --resume")
    assert len(server.calls) == CALLS + in_flight
    assert run_json("aggregate --score-dir base -n 4 --check")["sessions"] == 4


def test_a_second_runner_is_refused_and_a_kill_repeats_only_calls_in_flight(server):
    with held_in_mid_job(server):
        assert "Another job" in run(f"{JOB} --resume", exits=1).stderr
    assert_resumes(server, in_flight=4)


def test_a_run_is_not_erased_under_its_job_and_another_run_can_be(server, loaded):
    loaded()
    run("rate talks/0 client_01 1 --rater Li")
    with held_in_mid_job(server):
        for command in ("erase base/3", "erase --run base", "erase --rater Li"):
            assert "working on run “base”" in run(f"{command} --yes", exits=1).stderr
        run("erase talks/1 --yes")
    assert_resumes(server, in_flight=4)
    run("erase --run base --yes")


def test_speakers_are_not_swapped_while_the_judge_reads_them(server, loaded):
    loaded(8)
    with held_in_mid_job(server, "evaluate --run talks --concurrency 4"):
        assert "working on run “talks”" in run("swap-speakers talks/7 --yes", exits=1).stderr
    run("swap-speakers talks/7 --yes")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_stops_cleanly_and_says_how_to_resume(server):
    with held_in_mid_job(server) as process:
        process.send_signal(signal.SIGINT)
        stopped, how = process.communicate(timeout=30)[1].splitlines()
    assert (process.returncode, stopped) == (1, "Stopped.")
    assert "--resume" in how
    assert_resumes(server, in_flight=4)


@pytest.mark.parametrize("limit", ["--budget 0.0012", "--budget-tokens 1100"])
def test_a_budget_stops_the_job_and_loses_no_reply(server, monkeypatch, limit):
    monkeypatch.setenv("PSIARENA_INPUT_PRICE", "1")
    monkeypatch.setenv("PSIARENA_OUTPUT_PRICE", "2")
    output = run(f"{JOB} {limit}", exits=1).stderr
    assert all(part in output for part in ("budget is spent", "--resume"))
    assert 10 <= len(server.calls) <= 10 + 4
    assert_resumes(server, in_flight=0)


def test_a_budget_needs_prices(server):
    assert "INPUT_PRICE" in run(f"{JOB} --budget 1", exits=1).stderr
    assert server.calls == []
