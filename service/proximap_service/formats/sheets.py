"""A workbook with a sheet for each source. The sheets' objects are matched by their labels."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.arrangements import read_rows
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap.inputs.labelled import Labelled
from proximap.inputs.names import check_labels
from proximap.inputs.source_forms import check_source_count, unpack_sources
from proximap.options import ReadingOptions
from proximap.runtime.run import Run
from proximap_service.formats.budget import Budget
from proximap_service.formats.general import read_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.archives import archive_kind
from proximap_service.formats.sources.grid import grid_of
from proximap_service.formats.sources.workbook import open_sheets


def read_sheets(file: BinaryIO, options: FileOptions, budget: Budget) -> FileData:
    if archive_kind(file) != "xlsx":
        raise InputError(
            "input=sources reads a workbook with a sheet for each source, or an array with three axes. For a "
            "pair list, name its `source_column`.",
            field="input",
        )
    options.refuse(("sheet",), "input=sources, which reads every sheet")
    options, squares = replace(options, input="distances"), {}
    implied: dict[str, Any] = {}
    for sheet in open_sheets(file, options, budget):
        name, grid = sheet.name, grid_of(sheet, options, budget)
        try:
            found = read_table(grid, options)
            squares[name] = _square_of(found.data, budget)
            if len(squares) > 1 and found.implied != implied:
                raise InputError("Its caption names another kind of values than the first sheet's does.")
        except InputError as error:
            raise type(error)(f"In the sheet {quoted(name)}: {error}", field=error.field) from None
        implied = dict(found.implied)
        check_source_count(len(squares))
    size = _count_objects(squares)
    budget.check_objects(size)
    budget.hold(16 * len(squares) * size**2)
    plain, objects = unpack_sources(squares, None, None, None)
    stack = np.stack([np.asarray(member) for member in plain.members])
    return FileData(
        Data(sources=stack, source_labels=plain.labels, labels=objects.labels), "xlsx", implied=implied
    )


def _square_of(data: Data, budget: Budget) -> Labelled | Floats:
    labels = None if data.labels is None else list(data.labels)
    if data.distances is None or (labels is None and isinstance(data.distances, Rows)):
        raise InputError(
            "With input=sources, each sheet must hold a square matrix, or a triangle with labels."
        )
    table, arrangement = read_rows(data.distances, len(labels) if labels else None, ReadingOptions())
    check_labels(labels, arrangement.size)
    budget.reserve(8 * arrangement.size**2)
    with Run(1) as run:
        square = arrangement.square(table, run)
    return Labelled(square, labels, labels) if labels else square


def _count_objects(squares: dict[str, Labelled | Floats]) -> int:
    """All that the sheets name. A sheet without labels must have as many."""
    named = {label for square in squares.values() if isinstance(square, Labelled) for label in square.rows}
    size = len(named) or next(iter(squares.values())).shape[0]
    for name, square in squares.items():
        if not isinstance(square, Labelled) and len(square) != size:
            raise InputError(
                f"The sheet {quoted(name)} has {len(square):,} of the {size:,} objects. Label them."
            )
    return int(size)
