"""Getting at a file's plain bytes: the readers need to seek, so pipes and gzip data are copied first."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO, cast

from proximap_service.formats.errors import UnreadableError
from proximap_service.limits import Limits, Reserve

GZIP_MAGIC = b"\x1f\x8b"
BLOCK_BYTES = 2**20  # A copy of no more than this stays in memory.


def peek(file: IO[bytes], size: int) -> bytes:
    """Return the file's first bytes, and leave it at its start."""
    file.seek(0)
    head = file.read(size)
    file.seek(0)
    return head


def spooled_file(spool_dir: Path | None) -> BinaryIO:
    folder = None if spool_dir is None else str(spool_dir)
    return cast(BinaryIO, tempfile.SpooledTemporaryFile(BLOCK_BYTES, dir=folder))


def copy_of(source: BinaryIO, limits: Limits, spool_dir: Path | None) -> BinaryIO:
    """Return a seekable copy, which the caller closes."""
    with ExitStack() as on_error:
        copy = on_error.enter_context(spooled_file(spool_dir))
        while block := source.read(BLOCK_BYTES):
            limits.check_bytes(copy.tell() + len(block))
            copy.write(block)
        copy.seek(0)
        on_error.pop_all()
    return copy


@contextmanager
def plain_file(
    file: BinaryIO, limits: Limits, reserve: Reserve, *, gzipped: bool = False, spool_dir: Path | None = None
) -> Iterator[BinaryIO]:
    """Open `file` as seekable and with gzip undone. `gzipped` says that its transfer was compressed."""
    with ExitStack() as copies:

        def copied(source: BinaryIO) -> BinaryIO:
            return copies.enter_context(copy_of(source, limits, spool_dir))

        def inflated(packed: BinaryIO) -> BinaryIO:
            try:
                watched = cast(BinaryIO, _Watched(packed, reserve))
                return copied(cast(BinaryIO, gzip.GzipFile(fileobj=watched, mode="rb")))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise UnreadableError(
                    "The file is not whole gzip data. If curl sent it, use `--data-binary`: `-d` damages it."
                ) from None

        file = file if file.seekable() else copied(file)
        file = inflated(file) if gzipped else file
        file = inflated(file) if peek(file, 2) == GZIP_MAGIC else file
        if not (size := file.seek(0, io.SEEK_END)):
            raise UnreadableError("The file or body is empty. If curl sent it, use `--data-binary @FILE`.")
        limits.check_bytes(size)
        file.seek(0)
        yield file


@dataclass(frozen=True)
class _Watched:
    """A file that calls `reserve` at each read, so that long gzip data that yields nothing can be stopped."""

    file: BinaryIO
    reserve: Reserve

    def read(self, size: int) -> bytes:
        self.reserve(0)
        return self.file.read(size)
