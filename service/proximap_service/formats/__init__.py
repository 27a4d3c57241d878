"""Files as people save them: reading them into the core's `Data`, and writing a map as CSV."""

from proximap_service.formats.binary.npz import read_arrays
from proximap_service.formats.errors import TooManyObjectsError, UnreadableError, UnsupportedError
from proximap_service.formats.export import embedding_csv
from proximap_service.formats.limits import FileLimits
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from proximap_service.formats.result import FileData, with_implied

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
