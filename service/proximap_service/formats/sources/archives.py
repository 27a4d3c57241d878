"""ZIP archives, which .npz, .xlsx and .qza files are. Nothing is unpacked beyond its stated size."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Literal, cast

from proximap.errors import InputError
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.streams import peek

ZIP = b"PK\x03\x04"
WORKBOOK = "xl/workbook.xml"
ARTIFACT_METADATA = re.compile(r"[0-9a-f-]{36}/metadata\.yaml")  # The folder is named by a UUID.
DIRECTORY_BYTES = 1 << 20
DEFLATE_RATIO = 1040  # Deflate cannot do better than about 1,032 to 1.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError)


def archive_kind(file: IO[bytes]) -> Literal["xlsx", "qza", "npz"] | None:
    """Tell the kind of a ZIP archive, or None for any other file. An unknown one counts as an .npz."""
    if peek(file, len(ZIP)) != ZIP:
        return None
    with opened_archive(file, "ZIP archive") as archive:
        names = archive.namelist()
    file.seek(0)
    return "xlsx" if WORKBOOK in names else "qza" if any(map(ARTIFACT_METADATA.fullmatch, names)) else "npz"


@contextmanager
def opened_archive(file: IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    """Open an archive whose members yield no more bytes than they state. Messages call it `name`."""
    guarded = _GuardedFile(file)
    try:
        with zipfile.ZipFile(cast(IO[bytes], guarded)) as archive:
            guarded.listing = False
            for entry in archive.infolist():
                # zipfile unpacks the other methods without a bound on their output.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise UnsupportedError(
                        "This ZIP archive is not compressed with deflate. Send it as numpy.savez, a "
                        "spreadsheet or QIIME 2 wrote it."
                    )
                if entry.file_size > DEFLATE_RATIO * guarded.size:
                    raise zipfile.BadZipFile
            yield archive
    except InputError:
        raise
    except ZIP_ERRORS:
        raise UnreadableError(f"The {name} is damaged, cut short or encrypted.") from None


class _GuardedFile:
    """Bounds reads and seeks, since zipfile trusts the sizes and offsets that an archive states."""

    def __init__(self, file: IO[bytes]):
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        self.tell, self.seekable = file.tell, file.seekable
        self.listing = True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move within the file. A place outside it means a damaged archive."""
        if whence == io.SEEK_SET and not 0 <= offset <= self.size:
            raise zipfile.BadZipFile
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        """Read bytes, but refuse a list of members that is too long."""
        if self.listing and size > DIRECTORY_BYTES:
            raise UnsupportedError("This ZIP archive lists far too many files to be an .npz, .xlsx or .qza.")
        return self._file.read(size)
