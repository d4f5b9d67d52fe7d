"""Timing in a subprocess, since Paddle's settings are fixed once it has loaded."""

import itertools
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import ppocr.runtime.cpu


def _disable_tuning() -> None:
    os.environ |= {"OMP_NUM_THREADS": "1", "GLOG_minloglevel": "2"}
    ppocr.runtime.cpu.tune_for_paddle = lambda: None


def run_in_subprocess[T](function: Callable[..., T], *arguments: object, tuned: bool = True) -> T:
    """Call `function` in a subprocess, with Paddle's default settings unless `tuned`. It must import Paddle lazily."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), None if tuned else _disable_tuning) as pool:
        return pool.submit(function, *arguments).result()


def measure_call_rate(function: Callable[[int], object], seconds: float) -> float:
    """Return the calls of `function` per CPU second, over `seconds`, after a warm-up. It gets the call's number."""
    function(1)
    function(2)
    started = time.process_time()
    for count in itertools.count(1):
        function(count + 2)
        if (elapsed := time.process_time() - started) > seconds:
            return count / elapsed
    raise AssertionError
