"""The entry point: tells what kind of file it has, and hands it to the reader for that kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from proximap import Data, Reading, Rows
from proximap.inputs.containers import objects_of
from proximap_service.formats.binary.npz import NPY, ZIP, read_numpy
from proximap_service.formats.budget import Budget
from proximap_service.formats.encodings import check_encoding, detect_encoding
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.general import read_table
from proximap_service.formats.named import read_announced
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.streams import peek
from proximap_service.formats.text.lines import LISTED_CHARACTERS, MOST_LISTED, Text
from proximap_service.limits import Limits, Reserve, reserve_nothing

SIGNATURE_BYTES = 16
AS_CSV = "Save the table as CSV and send that."
UNPACK = "Send it plain, or compressed once with gzip."
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": f"an Excel .xls workbook. {AS_CSV}",
    b"%PDF-": f"a PDF document. {AS_CSV}",
    b"PAR1\x15": f"a Parquet file. {AS_CSV}",
    b"ARROW1\0": f"an Arrow or Feather file. {AS_CSV}",
    b"\x89HDF": f"an HDF5 file. {AS_CSV}",
    b"MATLAB 5.0 MAT": f"a MATLAB file. {AS_CSV}",
    b"X\n\0\0": "an R .rds file. Write it with write.csv(as.matrix(d)) and send that.",
    b"RDX3\n": "an R workspace. Write the table with write.csv(as.matrix(d)) and send that.",
    b"\x80\x04": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x80\x05": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x1f\x8b": f"still compressed. {UNPACK}",
    b"BZh91AY": f"compressed with bzip2. {UNPACK}",
    b"\xfd7zXZ": f"compressed with xz. {UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with zstd. {UNPACK}",
}


@dataclass(frozen=True)
class InputFormat:
    """A kind of file that holds data.

    Attributes:
        signatures: What such a file starts with. Empty bytes stand for any file.
        media_types: A pattern for the values of Content-Type under which it is sent.
        read: Reads a seekable file. Its last argument is the text encoding that the sender declared.
    """

    signatures: tuple[bytes, ...]
    media_types: str
    read: Callable[[BinaryIO, FileOptions, Budget, str | None], FileData]


def read_file(
    file: BinaryIO,
    options: FileOptions,
    limits: Limits,
    charset: str | None = None,
    reserve: Reserve = reserve_nothing,
) -> FileData:
    """Read a seekable file that is not gzipped. It is left open, and the result does not refer to it.

    `charset` is the encoding that the file's sender declared.
    """
    start = peek(file, SIGNATURE_BYTES)
    known = next(each for each in INPUT_FORMATS if start.startswith(each.signatures))
    found = known.read(file, options, Budget(limits, reserve), charset)
    ignored = [name[:LISTED_CHARACTERS] for name in found.ignored_columns[:MOST_LISTED]]
    reading = Reading(
        found.format, found.encoding, _objects(found.data), found.label_column, ignored, found.skipped_lines
    )
    return replace(found, data=replace(found.data, reading=reading))


def _read_text(file: BinaryIO, options: FileOptions, budget: Budget, charset: str | None) -> FileData:
    start = peek(file, SIGNATURE_BYTES)
    for signature, advice in UNSUPPORTED.items():
        if start.startswith(signature):
            raise UnsupportedError(f"This file is {advice}")
    if charset and not options.encoding:
        check_encoding(charset, "charset")
    text = Text(file, options.encoding or charset or detect_encoding(file), budget, options.skip_lines or 0)
    found = read_announced(text, options) or read_table(text, options)
    return replace(found, encoding=text.encoding, skipped_lines=sorted(text.skipped))


# The first that fits a file reads it. Text formats that name themselves have their own table, in `named`.
INPUT_FORMATS = (
    InputFormat((NPY, ZIP), r"application/(x-)?(npy|npz|numpy|zip(-compressed)?)", read_numpy),
    InputFormat((b"",), r"text/(?!html|xml).+|application/((x-)?[ct]sv|vnd\.ms-excel)", _read_text),
)


def _objects(data: Data) -> int:
    """For a triangle without labels the core corrects this, once it knows whether there is a diagonal."""
    if data.labels is not None:
        return len(data.labels)
    if data.condensed is not None:
        return objects_of(np.size(data.condensed))
    table = data.points if data.distances is None else data.distances
    return len(table.lengths) if isinstance(table, Rows) else len(np.atleast_1d(np.asarray(table)))
