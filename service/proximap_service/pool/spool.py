"""Where bodies and replies wait, so that slow clients cost the API neither a place nor much memory."""

import asyncio
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from proximap_service.errors import BusyError
from proximap_service.pool.messages import Content
from proximap_service.settings import MIB, Settings

SMALL_BYTES = MIB
MEMORY_BYTES = 8 * MIB
# Always in memory, so that tiny requests need no disk. The cap on connections bounds their sum.
TINY_BYTES = 8 * 1024
# Up to this size, a body goes into the system's cache faster than a thread could be asked. Beyond it, a write
# may have to wait for the disk.
DIRECT_BYTES = 128 * MIB

OpenFile = Callable[[], AbstractContextManager[BinaryIO]]


def make_spool_folder(settings: Settings) -> None:
    """Create the spool's own folder, if it has one, before each use.

    Its files have no names, so to a cleaner of temporary files it looks empty and unused.
    """
    if settings.spool_dir:
        settings.spool_folder.mkdir(parents=True, exist_ok=True)


class Spool:
    """The account of the bodies and replies that wait in memory or on disk.

    Small contents stay in memory while their sum is modest. All others are in files.
    """

    def __init__(self, settings: Settings):
        self._settings = settings
        self.in_memory = self.on_disk = 0
        self._pacing = asyncio.Lock()
        # What the large lane and the jobs' lane could use together.
        places = settings.threads + settings.max_waiting
        self.disk_bytes = places * (settings.max_body_bytes + settings.job_max_body_bytes)

    @property
    def memory_limit(self) -> int:
        """The largest content that may now be kept in memory."""
        return SMALL_BYTES if self.in_memory < MEMORY_BYTES else TINY_BYTES

    def nameless_file(self) -> BinaryIO:
        make_spool_folder(self._settings)
        return tempfile.TemporaryFile(dir=self._settings.spool_folder)

    async def pace(self) -> None:
        """Let one large upload go on in each round of the event loop, so that the rounds stay short."""
        async with self._pacing:
            await asyncio.sleep(0)

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Count a reply of `size` bytes as kept in memory during the block."""
        self.in_memory += size
        try:
            yield
        finally:
            self.in_memory -= size


class SpooledBody:
    """A request's body, while it arrives and until it is closed.

    `named_file` gives a file to use in place of one of the spool's, and removes it afterwards.
    """

    def __init__(self, spool: Spool, named_file: OpenFile | None = None):
        self.size = 0
        self._spool = spool
        self._named_file = named_file
        self._cleanup = ExitStack()
        self._held = bytearray()
        self._file: BinaryIO | None = None

    @property
    def content(self) -> Content | Path:
        if self._file is None:
            return bytes(self._held)
        return Path(self._file.name) if self._named_file else self._file

    async def append(self, chunk: bytes) -> None:
        spool = self._spool
        if self._file is None:
            if self.size + len(chunk) <= spool.memory_limit:
                self._held += chunk
                self.size += len(chunk)
                spool.in_memory += len(chunk)
                return
            self._file = self._cleanup.enter_context((self._named_file or spool.nameless_file)())
            spool.in_memory -= self.size
            chunk, self._held, self.size = b"".join([self._held, chunk]), bytearray(), 0
        if spool.on_disk + len(chunk) > spool.disk_bytes:
            raise BusyError("Other uploads are using the service's disk. Try again shortly.")
        self.size += len(chunk)
        spool.on_disk += len(chunk)
        if self.size <= DIRECT_BYTES:
            _write(self._file, chunk)
        else:
            await asyncio.to_thread(_write, self._file, chunk)
        del chunk  # It need not stay in memory during the wait.
        if self.size > SMALL_BYTES:
            await spool.pace()

    def close(self) -> None:
        if self._file is None:
            self._spool.in_memory -= self.size
        else:
            self._spool.on_disk -= self.size
            # The system takes milliseconds to free a large file, which the event loop must not wait for.
            asyncio.get_running_loop().run_in_executor(None, _discard, self._cleanup)


def _write(file: BinaryIO, chunk: bytes) -> None:
    file.write(chunk)
    file.flush()


def _discard(file: ExitStack) -> None:
    with suppress(OSError):  # Closing repeats a write that failed.
        file.close()
