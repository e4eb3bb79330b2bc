"""Devices, and the contexts that hold their kernels."""

import functools
import os
import re
from dataclasses import dataclass

from . import _library
from ._calls import TASKS, Handle, Task, all_cancelled, encoded
from ._errors import ArgumentError, DeviceError
from ._library import CONSTANTS, decoded, listed, spim
from ._messages import on_log

_driver_process: int | None = None
_on_waiting = _library.InterruptedFn(lambda _: all_cancelled(TASKS))


def claim_driver() -> None:
    """Goes before all work on a device."""
    global _driver_process
    _driver_process = _driver_process or os.getpid()
    if _driver_process != os.getpid():
        raise DeviceError(
            "OpenCL does not survive a fork; start processes with "
            "multiprocessing.get_context('spawn'), or use threads"
        )


def byte_count(size: int | str | None) -> int:
    """0 for None."""
    parts = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) ?(?:([kmgt])i?)?b?", str(size).lower())
    count = float(parts[1]) * 1024 ** " kmgt".index(parts[2] or " ") if parts else 0
    if size is not None and not 1 <= count < 1e19:
        raise ArgumentError(f"device_memory={size!r} is not a size such as 2**30 or '512M'")
    return int(count)


@functools.lru_cache(8)
def context(device: int | str | None, memory: int | str | None) -> Handle:
    """Shared by all who ask for the same, so that each kernel is built once."""
    params = _library.ContextParams(
        device=None if device is None else encoded(str(device)),
        device_memory=byte_count(memory),
        log=on_log,
        interrupted=_on_waiting,
    )
    return Handle("context", spim.context_create, params)


@dataclass(frozen=True)
class Device:
    """An OpenCL device. Its index, type or a part of its name serves as `device=`."""

    index: int
    name: str
    type: str  #: "gpu" or "cpu"
    memory_bytes: int
    max_alloc_bytes: int
    problem: str | None  #: why it is unusable
    chosen: bool  #: whether it is the default

    @property
    def usable(self) -> bool:
        """Whether it passed the self-check."""
        return self.problem is None


def devices() -> list[Device]:
    """Every OpenCL device, after its self-check."""
    claim_driver()
    found = Task().run(lambda: Handle("device_list", spim.device_list_create, context(None, None)))
    return [
        Device(
            info.index,
            decoded(info.name),
            "gpu" if info.type == CONSTANTS["SPIM_DEVICE_GPU"] else "cpu",
            info.memory_bytes,
            info.max_alloc_bytes,
            decoded(info.problem) or None,
            info.chosen,
        )
        for info in (item.contents for item in listed(lambda i: spim.device_list_at(found, i)))
    ]
