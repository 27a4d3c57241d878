"""How time and memory are measured, for the pool's processes and the jobs' workers alike."""

import time
from dataclasses import dataclass
from typing import Self

import psutil

from proximap_service.errors import OutOfTimeError
from proximap_service.settings import Settings

CHECK_SECONDS = 0.02
# A solver that reaches `time_limit` still has to score its map.
GRACE_SECONDS = 1.5
# Computing yields to the event loop, so that probes and uploads are answered on a busy machine.
NICENESS = 5


@dataclass(frozen=True)
class Deadline:
    """A moment on the monotonic clock, which all processes share, and what to tell a caller who misses it."""

    moment: float
    detail: str

    @classmethod
    def of_cap(cls, settings: Settings) -> Self:
        return cls._of_setting(settings.max_time_limit, "PROXIMAP_MAX_TIME_LIMIT")

    @classmethod
    def of_job_cap(cls, settings: Settings) -> Self:
        return cls._of_setting(settings.job_max_time_limit, "PROXIMAP_JOB_MAX_TIME_LIMIT")

    @classmethod
    def _of_setting(cls, seconds: float, name: str) -> Self:
        return cls(
            time.monotonic() + seconds + GRACE_SECONDS,
            f"The work was stopped after {seconds:g} s, the most that it may take ({name}). Send less data.",
        )

    @classmethod
    def of_solve(cls, time_limit: float, extra_seconds: float = 0) -> Self:
        return cls(
            time.monotonic() + time_limit + GRACE_SECONDS + extra_seconds,
            f"No map was ready within the `time_limit` of {time_limit:g} s. Allow more, or send less data.",
        )

    def check(self) -> None:
        if time.monotonic() > self.moment:
            raise OutOfTimeError(self.detail)


def private_memory(process: psutil.Process) -> int:
    """Return a process's resident bytes, on Linux without mapped files, which the system can drop."""
    try:
        memory = process.memory_info()
    except psutil.NoSuchProcess:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
