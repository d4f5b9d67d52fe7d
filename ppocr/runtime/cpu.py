"""The CPU's cores and instruction sets, and the settings that make Paddle use them well."""

import ctypes
import math
import os
import sys
import warnings
from pathlib import Path


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, within a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _read_cpu_quota(Path("/sys/fs/cgroup")) or cores)


def resolve_thread_count(threads: int | None) -> int:
    """Validate a caller's `threads`. None stands for the usable cores."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    return threads or count_usable_cores()


def _read_cpu_quota(cgroup: Path) -> int | None:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None


def read_cpu_features() -> set[str]:
    """Return the vendor name and instruction-set flags that Linux reports; empty elsewhere."""
    info = Path("/proc/cpuinfo")
    return set(info.read_text().split("\n\n")[0].split()) if info.exists() else set()


def tune_for_paddle() -> None:
    """Call before Paddle is imported."""
    warnings.filterwarnings("ignore", "No ccache flags|When training, we now always track global mean and variance")
    os.environ.setdefault("GLOG_minloglevel", "2")
    flags = read_cpu_features()
    # Paddle's MKL picks slow kernels on AMD unless told the instruction set. A wrong value is an illegal instruction.
    if {"AuthenticAMD", "avx2", "fma"} <= flags:
        has_avx512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512cd"} <= flags
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "7" if has_avx512 else "5")
    # Cores are used by one process each, which scales better than threads within a step.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    if sys.platform == "linux":
        # Keep freed tensors in the heap: otherwise every step faults their pages in again.
        trim_threshold, mmap_threshold = -1, -3
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 1 << 30)
