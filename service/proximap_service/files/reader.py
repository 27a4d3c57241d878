"""The entry point: tells what kind of file it has, and hands it to the reader for that kind."""

import io
from typing import BinaryIO

from proximap_service.files.errors import UnsupportedError
from proximap_service.files.limits import Budget, FileLimits
from proximap_service.files.npz import read_npy, read_npz
from proximap_service.files.options import FileOptions
from proximap_service.files.result import FileData


def read_file(file: BinaryIO, options: FileOptions, limits: FileLimits) -> FileData:
    """Read a seekable file that is not gzipped. It is left open, and the result does not refer to it."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    budget = Budget(limits)
    if start.startswith(b"\x93NUMPY"):
        return FileData(read_npy(file, size, options, budget))
    if start.startswith(b"PK\x03\x04"):
        return FileData(read_npz(file, size, options, budget))
    raise UnsupportedError("Only .npy and .npz files are read.")
