"""A workbook with a sheet for each source. The sheets' objects are matched by their labels."""

from dataclasses import replace
from itertools import chain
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
from proximap_service.formats.napping import is_napping, read_napping
from proximap_service.formats.options import FileOptions
from proximap_service.formats.read.accounts import MOST_TOLD
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.grid import Sheet
from proximap_service.formats.sources.workbook import open_sheets
from proximap_service.formats.tables import read_table


def read_sheets(file: BinaryIO, options: FileOptions, budget: Budget) -> FileData:
    """Read each visible sheet as one source. A workbook's only sheet may instead be a napping sheet."""
    sheets = open_sheets(file, options, budget)
    first, second = Sheet(next(sheets), options, budget), next(sheets, None)
    if second is None and is_napping(first):
        return replace(read_napping(first, options), format="xlsx", skipped_lines=sorted(first.skipped))
    others = (Sheet(each, options, budget) for each in chain(filter(None, [second]), sheets))
    options, squares, skipped = replace(options, input="distances"), {}, list[str]()
    implied: dict[str, Any] = {}
    for sheet in chain([first], others):
        name = sheet.name
        try:
            found = read_table(sheet, options)
            squares[name] = _square_of(found.data, budget)
            if len(squares) > 1 and found.implied != implied:
                raise InputError("Its caption names another kind of values than the first sheet's does.")
        except InputError as error:
            raise type(error)(f"In the sheet {quoted(name)}: {error}", field=error.field) from None
        implied = dict(found.implied)
        skipped += (f"In the sheet {quoted(name)}: {each}" for each in found.skipped_numbers)
        check_source_count(len(squares))
    size = _count_objects(squares)
    budget.check_objects(size)
    budget.hold(16 * len(squares) * size**2)
    plain, objects = unpack_sources(squares, None, None, None)
    stack = np.stack([np.asarray(member) for member in plain.members])
    return FileData(
        Data(sources=stack, source_labels=plain.labels, labels=objects.labels),
        "xlsx",
        implied=implied,
        skipped_numbers=skipped[:MOST_TOLD],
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
    """Count the distinct objects that the sheets name. A sheet without labels must have as many."""
    named = {label for square in squares.values() if isinstance(square, Labelled) for label in square.rows}
    size = len(named) or next(iter(squares.values())).shape[0]
    for name, square in squares.items():
        if not isinstance(square, Labelled) and len(square) != size:
            raise InputError(
                f"The sheet {quoted(name)} has {len(square):,} of the {size:,} objects. Label them."
            )
    return int(size)
