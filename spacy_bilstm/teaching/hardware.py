"""Choose the device and the precision, and say so when memory is short."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from llvmlite.binding import get_host_cpu_features

from ..errors import InputError
from ..inference.kernels.tile import ADDS_PAIRS

MEMORY_ADVICE = "Free some memory, or choose a smaller --teacher."


def choose_device(gpu_id: int) -> torch.device:
    if gpu_id < 0:
        return torch.device("cpu")
    if gpu_id >= torch.cuda.device_count():
        raise InputError(
            f"There is no GPU {gpu_id}: torch finds {torch.cuda.device_count()}."
        )
    return torch.device("cuda", gpu_id)


def has_bfloat16(device: torch.device) -> bool:
    """Where it has to be emulated, it is much slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # Only the latest versions of torch have a public way to ask this.
    features = get_host_cpu_features()
    return any(features.get(name) for name in ("avx512bf16", "amx-bf16"))


def gains_from_int16(device: torch.device) -> bool:
    """x86 multiplies int16 at twice the rate of float32, but bfloat16 is no slower."""
    return device.type == "cpu" and ADDS_PAIRS and not has_bfloat16(device)


def check_memory(n_bytes: int) -> None:
    """Linux kills a process that runs out of memory, so ask beforehand."""
    available = available_memory()
    if n_bytes > available:
        raise InputError(
            f"Fitting this teacher needs about {n_bytes / 1e9:.1f} GB more memory, "
            f"and {available / 1e9:.1f} GB is available. {MEMORY_ADVICE}"
        )


def available_memory() -> float:
    """In bytes, within a container's limit. Infinite where the system doesn't say."""
    available = float("inf")
    with suppress(OSError, ValueError):
        available = 1024 * _read_number("/proc/meminfo", "MemAvailable:")
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        used = _read_number("/sys/fs/cgroup/memory.stat", "anon")
        available = min(available, limit - used)
    return available


@contextmanager
def clear_memory_errors() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch raises a plain RuntimeError.
        is_memory = re.search("out of memory|allocate memory", str(error))
        if not (is_memory or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise InputError(f"The teacher ran out of memory. {MEMORY_ADVICE}") from None


def _read_number(path: str, key: str) -> int:
    words = Path(path).read_text().split()
    return int(words[words.index(key) + 1])
