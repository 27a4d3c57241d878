"""A table as pandas' `to_json(orient="split")` writes it: `columns`, `index` and `data`."""

import re
from typing import Any

import numpy as np

from proximap.errors import InputError
from proximap.inputs.data import SOURCES, Data
from proximap.inputs.labelled import Keys, Labelled, keys_of
from proximap.inputs.tables import read_numbers
from proximap.inputs.unpacking import unpacked
from proximap_service.formats.json.numbers import read_table, read_vector
from proximap_service.formats.json.stream import JsonStream
from proximap_service.limits import Limits

FRAME_FIELDS = ("columns", "index", "data")
NUMBERS_START = re.compile(rb"\[\s*[-\d]")


def read_frame_field(stream: JsonStream, name: str, holds: str, limits: Limits) -> Any:
    """Read `data` as a table, or `index` or `columns` as keys. The table stands for the field `holds`."""
    if name == "data":
        points = holds != "distances"
        return read_table(
            stream,
            name,
            lambda rows, width: limits.check_objects(max(rows, 0 if points else width), points=points),
        )
    if not NUMBERS_START.match(stream.window()):
        return keys_of(stream.strings(name, limits.check_rows))
    numbers = read_vector(stream, name, limits.check_rows)
    if not (np.abs(numbers) < 2**53).all():
        raise InputError(f"`{name}` has a null, or a number too long for a label. Use strings.", field=name)
    return keys_of([int(number) if number.is_integer() else number for number in numbers.tolist()])


def with_frame(given: dict[str, Any], holds: str, *, are_new: bool) -> dict[str, Any]:
    """Return the body's fields with the table as `holds`, matched as a DataFrame is in Python.

    With `are_new`, its rows are objects to project, and keep their labels until the map is known.
    """
    rivals = ("distances", "points") if are_new else (*SOURCES, "from_job")
    if other := next((name for name in rivals if name in given), None):
        raise InputError(f"The body has both `data` and `{other}`. Keep one.", field=other)
    frame = _frame_of(given)
    others = {name: value for name, value in given.items() if name not in FRAME_FIELDS}
    if are_new:
        return {holds: frame} | others
    if holds == "distances" and len(set(shape := frame.values.shape)) > 1:
        raise InputError(
            f"The table is {shape[0]:,} × {shape[1]:,}, and one of distances is square. If its rows are "
            "features, set input=points in the query string.",
            field="data",
        )
    tables: dict[str, Any] = {holds: frame}
    plain, objects = unpacked(Data(**tables, features=others.get("features")))
    columns = objects.features
    are_names = isinstance(columns, list) and len(set(columns)) == len(columns)
    names = {
        "labels": plain.labels,
        "rater_labels": plain.rater_labels,
        "features": columns if are_names else None,
    }
    return {holds: getattr(plain, holds)} | {name: value for name, value in names.items() if value} | others


def _frame_of(given: dict[str, Any]) -> Labelled:
    """Join `data`, `index` and `columns` into one table, and refuse sizes that differ."""
    columns, index, data = (given.get(name) for name in FRAME_FIELDS)
    if columns is None or data is None:
        raise InputError(
            'A table as pandas writes it with orient="split" needs `columns` and `data`. Send bare rows of '
            "numbers as `distances` or `points`."
        )
    table = read_numbers(data, "data", gaps=True)
    rows: Keys = range(len(table)) if index is None else index
    if table.shape != (len(rows), len(columns)):
        raise InputError(
            f"`data` is {len(table):,} × {table.shape[1]:,}, but `index` and `columns` call for "
            f"{len(rows):,} × {len(columns):,}.",
            field="data",
        )
    if "labels" in given and not isinstance(rows, range):
        raise InputError("The table's `index` gives the labels. Leave `labels` out.", field="labels")
    return Labelled(table, rows, columns)
