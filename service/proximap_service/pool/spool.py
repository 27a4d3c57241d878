"""Where bodies and replies wait, so that slow clients cost the API neither a place nor much memory."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from proximap_service.errors import BusyError
from proximap_service.pool.messages import Content
from proximap_service.settings import MIB, Settings

SMALL_BYTES = MIB
MEMORY_BYTES = 16 * MIB
# Always in memory, so that tiny requests need no disk. The cap on connections bounds their sum.
TINY_BYTES = 8 * 1024
# A write of up to this size costs less than handing it to a thread.
DIRECT_BYTES = 64 * 1024


class Spool:
    """Small contents stay in memory while their sum is modest. All others are in files without a name."""

    def __init__(self, settings: Settings):
        self._folder = settings.spool_folder
        largest = max(settings.max_body_bytes, settings.job_max_body_bytes)
        self._disk_bytes = 2 * (settings.threads + settings.max_waiting) * largest
        self._in_memory = self._on_disk = 0

    @property
    def memory_limit(self) -> int:
        """The largest content that may now be kept in memory."""
        return SMALL_BYTES if self._in_memory < MEMORY_BYTES else TINY_BYTES

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Count bytes that are kept in memory."""
        self._in_memory += size
        try:
            yield
        finally:
            self._in_memory -= size

    async def collect(self, chunks: AsyncIterator[bytes], resources: ExitStack) -> tuple[Content, int]:
        """A body and its size. It is kept until `resources` is closed."""
        held = bytearray()
        with ExitStack() as memory:
            async for chunk in chunks:
                held += chunk
                if len(held) > self.memory_limit:
                    break
                memory.enter_context(self.holding(len(chunk)))
            else:
                resources.push(memory.pop_all())
                return bytes(held), len(held)
        file = resources.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        size = 0

        def release() -> None:
            self._on_disk -= size

        resources.callback(release)
        chunk = bytes(held)
        del held
        while chunk:
            if self._on_disk + len(chunk) > self._disk_bytes:
                raise BusyError("Other uploads are using the service's disk. Try again shortly.")
            size, self._on_disk = size + len(chunk), self._on_disk + len(chunk)
            await _append(file, chunk)
            chunk = await anext(chunks, b"")
        return file, size


async def _append(file: BinaryIO, chunk: bytes) -> None:
    def write() -> None:
        file.write(chunk)
        file.flush()

    if len(chunk) <= DIRECT_BYTES:
        write()
    else:
        await asyncio.to_thread(write)
