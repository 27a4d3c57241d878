"""Known formats that hold no table that can be read. Each is refused by its name."""

from typing import BinaryIO

from proximap_service.formats.binary.biom import HDF5
from proximap_service.formats.binary.npz import NPY
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.sources.archives import ZIP
from proximap_service.formats.streams import peek

AS_CSV = "Save the table as CSV and send that."
UNPACK = "Send it plain, or compressed once with gzip."
NO_TABLE = "not a table with named columns. Send text, a workbook, Parquet or Arrow."
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old Excel .xls workbook, or one with a password. Save it as .xlsx or as CSV.",
    b"%PDF-": f"a PDF document. {AS_CSV}",
    b"FEA1": "in the first version of Feather. Save it again with a current library.",
    b"MATLAB 5.0 MAT": f"a MATLAB file. {AS_CSV}",
    b"MATLAB 7.3 MAT": f"a MATLAB file. {AS_CSV}",
    b"X\n\0\0": "an R .rds file. Write it with write.csv(as.matrix(d)) and send that.",
    b"RDX3\n": "an R workspace. Write the table with write.csv(as.matrix(d)) and send that.",
    b"\x80\x04": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x80\x05": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x1f\x8b": f"still compressed. {UNPACK}",
    b"BZh91AY": f"compressed with bzip2. {UNPACK}",
    b"\xfd7zXZ": f"compressed with xz. {UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with zstd. {UNPACK}",
    # As the data, these have readers of their own.
    **dict.fromkeys((NPY, ZIP, HDF5), NO_TABLE),
}


def refuse_known_format(file: BinaryIO) -> None:
    start = peek(file, 16)
    for signature, advice in UNSUPPORTED.items():
        if start.startswith(signature):
            raise UnsupportedError(f"This file is {advice}")
