"""Files as people save them: reading them into the core's `Data`, and writing a map as CSV."""

from proximap_service.files.binary.npz import read_arrays
from proximap_service.files.errors import TooManyObjectsError, UnreadableError, UnsupportedError
from proximap_service.files.export import embedding_csv
from proximap_service.files.limits import FileLimits
from proximap_service.files.options import FileOptions
from proximap_service.files.reader import read_file
from proximap_service.files.result import FileData, with_implied

__all__ = [
    "FileData",
    "FileLimits",
    "FileOptions",
    "TooManyObjectsError",
    "UnreadableError",
    "UnsupportedError",
    "embedding_csv",
    "read_arrays",
    "read_file",
    "with_implied",
]
