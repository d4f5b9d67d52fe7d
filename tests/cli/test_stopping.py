"""Commands stop when they are told to, or cannot go on, and leave no process behind."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import ROOT, write_lines

from ppocr.engine import run_directory

pytestmark = pytest.mark.paddle


@pytest.fixture(scope="module")
def predict_arguments(tmp_path_factory):
    """A command line that reads in forks."""
    directory = tmp_path_factory.mktemp("many")
    for k in range(5000):
        (directory / f"{k}.jpg").symlink_to(ROOT / "dataset/samples/1_sign.jpg")
    return ["predict", str(directory), "--threads", "2"]


def start_python(*arguments, stdout=subprocess.PIPE):
    """Start a process as a terminal does: in its own process group, with the default SIGINT handler."""
    return psutil.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_for_stderr(process):
    """Returns once the process and all its children have closed standard error."""
    try:
        return process.communicate(timeout=60)[1]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise


@pytest.mark.parametrize("delay", [0.005, 0.02, 0.2])
def test_second_sigint_does_not_break_cleanup(predict_arguments, delay):
    process = start_python("-m", "ppocr", *predict_arguments)
    process.stdout.readline()
    for _ in range(2):
        os.killpg(process.pid, signal.SIGINT)
        time.sleep(delay)
    assert wait_for_stderr(process) == "\nInterrupted.\n"
    assert process.returncode in (130, -signal.SIGINT)


def test_deferred_sigint_counts_from_its_arrival():
    script = """
import signal, time, ppocr.signals as signals
signals._CLEANUP_TIMEOUT_SECONDS = 0.5
with signals.raise_on_first_interrupt():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        with signals.defer_stop_signals():
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.6)
"""
    process = start_python("-c", script)
    assert wait_for_stderr(process) == ""
    assert process.returncode == 0


@pytest.mark.parametrize("moment", ["before", "after_in_parent", "after_in_child"])
def test_ctrl_c_at_the_moment_of_forking(predict_arguments, moment):
    script = f"import os, ppocr.cli; os.register_at_fork({moment}=lambda: os.killpg(0, 2)); ppocr.cli.main()"
    process = start_python("-c", script, *predict_arguments)
    assert (wait_for_stderr(process), process.returncode) == ("\nInterrupted.\n", 130)


def test_full_disk_on_stdout_is_one_error(predict_arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        process = start_python("-m", "ppocr", *predict_arguments, stdout=full)
    message = wait_for_stderr(process)
    assert (process.returncode, message.count("\n"), "No space left" in message) == (1, 1, True), message


def test_ranks_exit_when_finetune_is_killed(tmp_path):
    labels = write_lines(tmp_path / "lines", ["12", "345", "21", "543", "15"])
    process = start_python("-m", "ppocr", "finetune", labels, "--out", tmp_path / "tuned")
    assert any("parameters" in line for line in process.stderr)
    ranks = process.children()
    process.kill()
    assert "train epoch" not in wait_for_stderr(process)
    assert ranks
    for name in "tuned", "tuned/unfinished_finetune/run":
        with run_directory.acquire_lock(tmp_path / name):
            pass


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_that_dies_between_two_tasks_does_not_hang_the_next(method):
    script = f"""
import multiprocessing, time
from ppocr.runtime.workers import open_worker_pool
with open_worker_pool(2, int, "a worker died", {method!r}) as pool:
    list(pool.map(time.sleep, [0.3] * 6))
    multiprocessing.active_children()[0].kill()
    time.sleep(0.5)
    pool.submit(int).result()
"""
    assert "InputError: a worker died" in wait_for_stderr(start_python("-c", script))
