"""What the formats share: a matrix whose outline is declared, and a table whose first line is its header."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.errors import InputError
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap_service.formats.margins.notes import without_notes
from proximap_service.formats.matrices.outlines import SQUARE, Outline
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import is_whole
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.tables.columns import Columns
from proximap_service.formats.text.runs import NumberRun
from proximap_service.formats.text.sheet import Sheet

GAP = r'[\s,;|"]+'  # Between the names of a header, also once a spreadsheet has saved it.


def declared_count(cell: str, name: str, line: int) -> int:
    if not is_whole(cell) or not int(cell):
        raise InputError(f"{name} on line {line} must be a whole number above 0.")
    return int(cell)


def declared_matrix(
    run: NumberRun, outline: Outline, count: int, labels: list[str] | None = None
) -> FileData:
    """The values of `count` objects, which the file gives row after row."""
    lengths = outline.lengths(count)
    shape = "a square" if outline == SQUARE else f"the {outline.kind} triangle"
    _check_lines(run, lengths[lengths > 0].tolist(), shape)
    values = run.values(int(lengths.sum()), f"{count:,} objects in {shape}")
    starts = np.cumsum(lengths) - lengths
    # A triangle keeps its empty row, which tells the core that it has no diagonal.
    table = values.reshape(count, count) if outline == SQUARE else Rows(values, lengths)
    implied = {"diagonal": True} if outline != SQUARE and not outline.shorter else {}
    data = Data(distances=table, labels=labels)
    return FileData(data, "matrix", lambda row, column: run.place(int(starts[row]) + column), implied)


def _check_lines(run: NumberRun, rows: list[int], shape: str) -> None:
    """Lines may be wrapped anywhere. But if there is one for each row, a fault can be pinned on one."""
    found = np.diff(run.starts, append=run.count).tolist()
    if len(found) == len(rows) and found != rows and (sum(found) != sum(rows) or found == rows[::-1]):
        at = next(at for at, length in enumerate(found) if length != rows[at])
        raise InputError(
            f"Line {run.lines[at]} has {found[at]:,} values, but that row of {shape} has {rows[at]:,}."
        )


def headed_sheet(text: Text, options: FileOptions, **settled: Any) -> Sheet:
    """The options in `settled` are the format's own, and replace the caller's."""
    return without_notes(Sheet(text, replace(options, header=True, **settled)))


def headed_columns(text: Text, options: FileOptions) -> Columns:
    sheet = headed_sheet(text, options)
    columns = Columns(sheet, max(1, sheet.start))
    if columns.header is None:
        header, row = sheet.head[0], columns.rows[0]
        raise InputError(
            f"Line {header.number} names {header.width:,} columns, but line {row.number} has {row.width:,}."
        )
    return columns
