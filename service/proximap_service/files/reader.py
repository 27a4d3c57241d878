"""The entry point: tells what kind of file it has, and hands it to the reader for that kind."""

import io
from dataclasses import replace
from typing import BinaryIO

from proximap.errors import InputError
from proximap_service.files.binary.npz import is_numpy, read_numpy
from proximap_service.files.errors import UnsupportedError
from proximap_service.files.limits import Budget, FileLimits
from proximap_service.files.matrices.condensed import is_flat, read_condensed
from proximap_service.files.matrices.delimited import read_matrix
from proximap_service.files.matrices.layout import choose_layout
from proximap_service.files.matrices.panels import joined_panels
from proximap_service.files.matrices.phylip import count_line, read_phylip
from proximap_service.files.matrices.survey import Survey
from proximap_service.files.options import FileOptions
from proximap_service.files.result import FileData
from proximap_service.files.tables.pair_roles import PairRoles
from proximap_service.files.tables.pairs import read_pairs
from proximap_service.files.tables.point_roles import PointRoles
from proximap_service.files.tables.points import read_points
from proximap_service.files.text.lines import Text
from proximap_service.files.text.sheet import Sheet

PAIR_LIST_WIDTHS = range(3, 31)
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
    b"#NEXUS": "a NEXUS file. Export its distances as PHYLIP or CSV.",
}


def read_file(file: BinaryIO, options: FileOptions, limits: FileLimits) -> FileData:
    """Read a seekable file that is not gzipped. It is left open, and the result does not refer to it."""
    budget = Budget(limits)
    if is_numpy(file):
        _refuse_text_options(options)
        return FileData(read_numpy(file, options, budget))
    file.seek(0)
    start = file.read(16)
    for signature, advice in UNSUPPORTED.items():
        if start.startswith(signature):
            raise UnsupportedError(f"This file is {advice}")
    sheet = Sheet(Text(file, options, budget), options)
    if options.input == "points":
        return read_points(PointRoles(sheet), budget)
    return _read_distances(sheet, budget)


def _refuse_text_options(options: FileOptions) -> None:
    for name, value in vars(options).items():
        if name != "input" and value not in (None, ()):
            raise InputError(f"`{name}` applies only to text files.", field=name)


def _read_distances(sheet: Sheet, budget: Budget) -> FileData:
    layout = "pairs" if sheet.options.names_columns else sheet.options.layout
    if layout == "phylip" or (layout is None and count_line(sheet) is not None):
        return read_phylip(sheet, budget)
    if layout == "condensed" or (layout is None and is_flat(sheet)):
        return read_condensed(sheet, budget)
    if layout == "pairs":
        return read_pairs(PairRoles(sheet), budget)
    if joined := joined_panels(sheet):
        options = replace(sheet.options, delimiter="space", encoding="utf-8")
        sheet = Sheet(Text(io.BytesIO(joined.encode(errors="replace")), options, budget), options)
    widest = max(line.width for line in sheet.head[sheet.start :])
    roles = PairRoles(sheet) if layout is None and widest in PAIR_LIST_WIDTHS else None
    if roles and roles.is_certain():
        return read_pairs(roles, budget)
    budget.check_objects(sum(map(bool, sheet.head[sheet.start].cells)) - 1)
    survey = Survey(sheet, budget)
    chosen = choose_layout(survey)
    if roles and chosen.diagonal is None and not chosen.names and roles.is_likely():
        return read_pairs(roles, budget)
    return read_matrix(survey, chosen, budget)
