"""What the formats share: a matrix whose outline is declared, and a list whose columns are known."""

from dataclasses import replace

import numpy as np

from proximap.errors import InputError
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap_service.formats.detect.columns import Columns
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import FileOptions
from proximap_service.formats.outlines import SQUARE, Outline
from proximap_service.formats.plan import PairsPlan
from proximap_service.formats.read import carry_out
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import is_whole
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.table import Table
from proximap_service.formats.tables import table_of

GAP = r'[\s,;|"]+'  # Between the names of a header, also once a spreadsheet has saved it.


def declared_count(cell: str, name: str, line: int) -> int:
    if not is_whole(cell) or not int(cell):
        raise InputError(f"{name} on line {line} must be a whole number above 0.")
    return int(cell)


def declared_matrix(
    run: NumberRun, outline: Outline, count: int, labels: list[str] | None = None
) -> FileData:
    """Return the values of `count` objects, which the file gives row after row."""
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
    """Name the line that has too few or too many values, if each row has a line of its own."""
    found = np.diff(run.starts, append=run.count).tolist()
    if len(found) == len(rows) and found != rows and (sum(found) != sum(rows) or found == rows[::-1]):
        at = next(at for at, length in enumerate(found) if length != rows[at])
        raise InputError(
            f"Line {run.lines[at]} has {found[at]:,} values, but that row of {shape} has {rows[at]:,}."
        )


def open_columns(text: Source, options: FileOptions, has_header: bool = True) -> tuple[Columns, Table]:
    """Return the columns of a list that starts on the first line, and the table that they are read from."""
    table = table_of(text, options)
    survey = Survey(table.sample, replace(options, header=has_header))
    columns = Columns(survey, max(1, survey.start) if has_header else 0, survey.end)
    if has_header and columns.frame.header is None:
        header, row = survey.rows[0], columns.rows[0]
        raise InputError(
            f"Line {header.number} names {header.width:,} columns, but line {row.number} has {row.width:,}."
        )
    return columns, table


def read_known_pairs(columns: Columns, table: Table, ends: list[list[int]], value: int) -> FileData:
    """Read a pair list whose format says which columns hold the labels and the value."""
    plan = PairsPlan(**columns.common(), ends=ends, value=value, value_name=columns.frame.names[value])
    return carry_out(plan, table)
