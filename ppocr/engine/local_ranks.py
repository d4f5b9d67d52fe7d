"""Training with one rank for each local CPU core. Only rank 0 writes to the terminal."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from ppocr.errors import InputError
from ppocr.runtime.cpu import count_usable_cores
from ppocr.signals import handle_stop_signals

_MAX_RANKS = 16  # beyond this, the all-reduce costs more than another core gains
_HEALTHY_STATUSES = (None, 0, 130)  # running, finished, or stopped by a signal after saving


def get_local_rank_count() -> int:
    """Return the number of ranks to train with. Paddle has the gloo backend on Linux only."""
    return min(count_usable_cores(), _MAX_RANKS) if sys.platform == "linux" else 1


def find_free_endpoints(count: int) -> list[str]:
    """Return `count` distinct loopback `host:port` addresses that are not in use."""
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]


def build_rank_environments(rank_count: int) -> list[dict[str, str]]:
    """Return each rank's environment variables, as `paddle.distributed.launch` would set them."""
    master, *endpoints = find_free_endpoints(rank_count + 1)
    common = {
        "PADDLE_MASTER": master,
        "PADDLE_TRAINERS_NUM": str(rank_count),
        "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
        "GLOO_SOCKET_IFNAME": "lo",
    }
    return [
        os.environ | common | {"PADDLE_TRAINER_ID": str(rank), "PADDLE_CURRENT_ENDPOINT": endpoint}
        for rank, endpoint in enumerate(endpoints)
    ]


def exit_with_parent() -> None:
    """Exit this rank when its standard input closes. That is a pipe from the parent, so it closes on any exit."""

    def wait_for_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()


def train_on_ranks(config_path: Path, rank_count: int, deadline: float) -> None:
    """Train `config_path` in `rank_count` subprocesses until `deadline`, a `time.time` value, start-up included."""
    arguments = ["train", "-c", str(config_path), "--local-rank-until", str(deadline)]
    processes = [
        subprocess.Popen([sys.executable, "-P", "-m", "ppocr", *arguments], stdin=subprocess.PIPE, env=environment)
        for environment in build_rank_environments(rank_count)
    ]
    leader = processes[0]
    try:
        with handle_stop_signals(leader.terminate):  # a signal to one rank stops them all, after a checkpoint
            while leader.poll() is None and all(process.poll() in _HEALTHY_STATUSES for process in processes):
                time.sleep(0.1)
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    if leader.returncode:
        raise InputError(f"training stopped early, and nothing was exported; its config is {config_path}")
