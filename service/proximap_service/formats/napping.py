"""A napping sheet: a row for each object, and two columns, such as X1 and Y1, for each judge's placing."""

import re
from dataclasses import replace

import numpy as np

from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.table import Table
from proximap_service.formats.tables import read_table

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
    """Tell whether one of the first lines names the axes of several judges, after any column of labels."""
    return any(_judges(row.cells[lead : row.width]) for row in table.sample.rows[:5] for lead in (0, 1))


def read_napping(source: Source, options: FileOptions) -> FileData:
    """Return each judge's distances on the sheet. An object that a judge did not place has none."""
    try:
        found = read_table(source, replace(options, input="points", long=("none",)))
    except InputError as error:
        is_about_a_cell = (
            type(error) is not InputError or error.field is not None or " at line " in str(error)
        )
        raise (error if is_about_a_cell else InputError(NO_NAPPING, field="input")) from None
    if not (judges := _judges(found.features or [])):
        raise InputError(NO_NAPPING, field="input")
    places = np.asarray(found.data.points, np.float64)
    check_source_count(len(judges))
    source.budget.check_objects(size := len(places))
    source.budget.take(8 * len(judges) * size**2)
    distances = np.empty((len(judges), size, size))
    for square, across, down in zip(distances, places.T[0::2], places.T[1::2], strict=True):
        np.hypot(across[:, None] - across, down[:, None] - down, out=square)
    data = Data(sources=distances, source_labels=judges, labels=found.data.labels, groups=found.data.groups)
    return replace(found, data=data, format="napping", features=None, place_of=None)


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
