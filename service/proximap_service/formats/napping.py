"""A napping sheet: a row for each object, and two columns, such as X1 and Y1, for each judge's placing."""

import re
from dataclasses import replace

import numpy as np

from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import REMARKS
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.table import Table
from proximap_service.formats.tables import read_table, table_of

# The judge's name may stand on either side of the axis. pandas and R number the repeats of X and Y.
AXIS_FIRST, AXIS_LAST = (
    re.compile(each, re.IGNORECASE)
    for each in (r"(?P<axis>[xy])(?P<judge>.*)", r"(?P<judge>.*)(?P<axis>[xy])")
)
NO_NAPPING = (
    "input=sources reads a workbook with a sheet for each source, an array with three axes, or a table with "
    "the columns X1, Y1, X2, Y2 and so on. For a pair list, name its `source_column`."
)


def is_napping(table: Table) -> bool:
    """Tell whether one of the first lines names the axes of several judges."""
    return _line_of_axes(table) is not None


def read_napping(source: Source, options: FileOptions) -> FileData:
    """Return each judge's distances on the sheet. An object that a judge did not place has none."""
    table = table_of(source, options)
    if (at := _line_of_axes(table)) is None:
        raise InputError(NO_NAPPING, field="input")
    rows = table.sample.rows
    found = read_table(source.from_line(rows[at].number), replace(options, input="points", header=True))
    if not (judges := _judges(found.features or [])):
        raise InputError(NO_NAPPING, field="input")
    above = list(dict.fromkeys(filter(None, rows[at - 1].cells[-2 * len(judges) :]))) if at else []
    judges = above if len(above) == len(judges) else judges  # A line above may name each judge's two columns.
    places = np.asarray(found.data.points, np.float64)
    check_source_count(len(judges))
    source.budget.check_objects(size := len(places))
    source.budget.take(8 * len(judges) * size**2)
    distances = np.empty((len(judges), size, size))
    for square, across, down in zip(distances, places.T[0::2], places.T[1::2], strict=True):
        with np.errstate(all="ignore"):  # The core refuses what is not finite.
            np.hypot(across[:, None] - across, down[:, None] - down, out=square)
    data = Data(sources=distances, source_labels=judges, labels=found.data.labels, groups=found.data.groups)
    return replace(found, data=data, format="napping", features=None, place_of=None)


def _line_of_axes(table: Table) -> int | None:
    """Return the place in the sample of the line that names the axes, after any labels and groups."""
    rows = (
        [cell for cell in row.cells if cell and not REMARKS.fullmatch(cell)] for row in table.sample.rows[:10]
    )
    return next(
        (at for at, names in enumerate(rows) if any(_judges(names[lead:]) for lead in range(3))), None
    )


def _judges(names: list[str]) -> list[str] | None:
    """Return the judges, if the names are an X and then a Y for each of two or more."""
    for pattern in (AXIS_FIRST, AXIS_LAST) if len(names) >= 4 and len(names) % 2 == 0 else ():
        if len(parts := list(filter(None, map(pattern.fullmatch, names)))) < len(names):
            continue
        judges = [part["judge"].strip(" _.-") for part in parts]
        if (
            "".join(part["axis"] for part in parts).lower() == "xy" * (len(names) // 2)
            and judges[0::2] == judges[1::2]
        ):
            are_named = all(judges) and 2 * len(set(judges)) == len(judges)
            return judges[0::2] if are_named else [str(judge + 1) for judge in range(len(names) // 2)]
    return None
