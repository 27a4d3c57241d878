"""Matrix Market: a banner, a size line, then every value column by column, or some by row and column."""

import re
from collections.abc import Iterator

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.containers import Pairs
from proximap.inputs.data import Data
from proximap_service.formats.named.declared import declared_count, declared_matrix
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import FileOptions
from proximap_service.formats.outlines import Outline
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source

SIGNATURE = re.compile(r"\A%%?MatrixMarket\b", re.IGNORECASE)
BANNER = re.compile(
    r"\S+\s+matrix\s+(coordinate|array(?!\s+pattern))\s+(real|double|integer|pattern)\s+(general|symmetric)"
)


def read(text: Source, options: FileOptions) -> FileData:
    """Read an array or a list of entries as distances, features or a graph."""
    options.check_objects_in()
    lines = text.raw_lines()
    number, line = next(lines)
    if not (banner := BANNER.fullmatch(line.lower())):
        raise InputError(
            f"The banner on line {number} must declare a `matrix` of `real` or `integer` values, or a "
            "`pattern` of coordinates, that is `general` or `symmetric`."
        )
    is_sparse, is_pattern, is_symmetric = (
        banner[1] == "coordinate",
        banner[2] == "pattern",
        banner[3] == "symmetric",
    )
    entries = ((number, line.split()) for number, line in lines if line[0] != "%")
    rows, columns, *listed = _sizes(entries, 2 + is_sparse, number)
    is_points, is_turned = options.input == "points", options.objects_in == "columns"
    if rows != columns and (is_symmetric or not is_points):
        advice = "A symmetric one is square." if is_symmetric else "For features, pass input=points."
        raise InputError(f"The matrix has {rows:,} rows and {columns:,} columns. {advice}")
    is_graph = is_sparse and not is_points and (is_pattern or options.input == "edges")
    text.budget.check_objects(columns if is_turned else rows, points=is_points or is_graph)
    run = NumberRun(text.budget)
    for number, cells in entries:
        if is_sparse and len(cells) != 3 - is_pattern:
            wanted = "a row and a column" if is_pattern else "a row, a column and a value"
            raise InputError(f"Line {number} should have {wanted}.")
        run.add(number, [*cells, "1"] if is_pattern else cells)

    if is_sparse:
        first, second, values = _entries(run, listed[0], rows, columns)
    elif is_symmetric and not is_points:
        return declared_matrix(run, Outline("upper"), rows)  # The lower triangle's columns are its rows.
    else:
        count = rows * (rows + 1) // 2 if is_symmetric else rows * columns
        values = run.values(count, f"{rows:,} rows and {columns:,} columns")
        text.budget.take(16 * count)
        second, first = np.triu_indices(rows) if is_symmetric else np.divmod(np.arange(count), rows)
    if is_sparse and not is_points:
        pairs, labels = Pairs(first, second, values), [str(row + 1) for row in range(rows)]
        data = Data(edges=pairs, labels=labels) if is_graph else Data(pairs=pairs, labels=labels)
        return FileData(data, "pairs", lambda entry, _: run.place(3 * entry + 2))

    text.budget.take(8 * rows * columns)
    first, second = (second, first) if is_turned else (first, second)
    table = np.zeros((columns, rows) if is_turned else (rows, columns))
    np.add.at(table, (first, second), values)
    if is_symmetric:
        table[second, first] = table[first, second]

    def place_of(row: int, column: int) -> str:
        entry = int(np.flatnonzero((first == row) & (second == column))[0])
        return run.place(3 * entry + 2 if is_sparse else entry)

    return FileData(Data(points=table) if is_points else Data(distances=table), "matrix", place_of)


def _sizes(entries: Iterator[tuple[int, list[str]]], count: int, banner: int) -> list[int]:
    number, cells = next(entries, (banner + 1, []))
    if len(cells) != count:
        raise InputError(f"Line {number} should give the matrix's size in {count} numbers.")
    return [declared_count(cell, "Each size", number) for cell in cells]


def _entries(run: NumberRun, count: int, rows: int, columns: int) -> tuple[Integers, Integers, Floats]:
    """Return the entries' 0-based rows and columns, and their values."""
    table = run.values(3 * count, f"the {count:,} entries of its size line").reshape(count, 3)
    places = table[:, :2]
    is_inside = (places >= 1) & (places <= [rows, columns]) & (places == np.floor(places))
    if not is_inside.all():
        entry, side = divmod(int(is_inside.argmin()), 2)
        most = (rows, columns)[side]
        raise InputError(f"Expected an index from 1 to {most:,} at {run.place(3 * entry + side)}.")
    return places[:, 0].astype(np.int64) - 1, places[:, 1].astype(np.int64) - 1, table[:, 2].copy()
