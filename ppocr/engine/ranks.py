"""The device, and the other processes of a run under `paddle.distributed.launch`."""

import contextlib
import io
import os

import numpy as np
import paddle

from ppocr.errors import InputError
from ppocr.runtime.backends import find_gpu


def select_device(use_gpu: bool) -> bool:
    """Select this rank's GPU if `use_gpu` and there is one, and otherwise the CPU. Returns whether it is a GPU."""
    on_gpu = find_gpu(use_gpu)
    paddle.set_device(f"gpu:{paddle.distributed.ParallelEnv().device_id}" if on_gpu else "cpu")
    return on_gpu


class Ranks:
    """The process group of a run. With one rank, the collective operations do nothing."""

    def __init__(self, use_gpu: bool) -> None:
        self.rank = paddle.distributed.get_rank()
        self.world_size = paddle.distributed.get_world_size()
        self.local_world_size = int(os.environ.get("PADDLE_LOCAL_SIZE", self.world_size))
        self.on_gpu = select_device(use_gpu)
        if self.world_size > 1:
            os.environ["PADDLE_DISTRI_BACKEND"] = "nccl" if self.on_gpu else "gloo"
            with contextlib.redirect_stderr(io.StringIO()):  # it prints a table of Paddle's flags
                paddle.distributed.init_parallel_env()

    def all_reduce_(self, tensor: paddle.Tensor) -> paddle.Tensor:
        """Sum `tensor` over the ranks in place, and return it."""
        if self.world_size > 1:
            try:
                paddle.distributed.all_reduce(tensor)
            except (RuntimeError, OSError) as error:
                raise InputError(f"another rank has stopped; resume from the last checkpoint ({error})") from error
        return tensor

    def broadcast_(self, tensor: paddle.Tensor) -> None:
        """Overwrite `tensor` with its value on rank 0."""
        if self.world_size > 1:
            paddle.distributed.broadcast(tensor, 0)

    def all_reduce_array(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of `values` over the ranks, as float64."""
        return self.all_reduce_(paddle.to_tensor(values, "float64")).numpy()
