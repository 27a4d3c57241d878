"""Tables of features: a row for each object, with its label and group in columns of their own."""

import re
from array import array
from itertools import pairwise

import numpy as np

from proximap.arrays import Floats
from proximap.data import Data
from proximap.errors import InputError, quoted
from proximap_service.files.cells import counts_up, is_number, is_whole, is_word, mostly_words, zero_padded
from proximap_service.files.columns import Columns
from proximap_service.files.errors import place
from proximap_service.files.limits import Budget
from proximap_service.files.result import FileData
from proximap_service.files.sheet import Sheet

ID_NAME = re.compile(
    r"(?i:#?(?:.*[ _.-]|sample|row|subject|patient)?id|index|unnamed: 0|row.?names?|name|sample|subject)|.*[a-z]I[Dd]"
)
TOTALS = ("total", "totals", "sum", "grand total")


def read_points(sheet: Sheet, budget: Budget) -> FileData:
    columns = Columns(sheet, sheet.start + _has_numeric_header(sheet))
    label_columns, group_column, features = _roles(columns)
    textual = label_columns + ([] if group_column is None else [group_column])
    values, lines = bytearray(), array("q")
    texts: list[list[str]] = [[] for _ in textual]
    for batch in columns.batches(features, textual):
        budget.check_objects(len(lines) + len(batch.lines), points=True)
        budget.take(batch.values.nbytes + 8 * len(batch.lines))
        values += batch.values.data
        for column, kept, cells in zip(textual, texts, batch.texts, strict=True):
            budget.take_labels(cells, lambda row: f"at {place(batch.lines[row], column)}")  # noqa: B023
            kept += cells
        lines.fromlist(batch.lines)
    points = np.frombuffer(values).reshape(len(lines), len(features))
    groups = None if group_column is None else texts.pop()
    labels, groups = _labels_and_groups(columns, dict(zip(label_columns, texts, strict=True)), groups)
    _refuse_totals(points, labels or groups, lines[-1])
    data = Data(points=points, labels=labels, groups=groups)
    return FileData(data, lambda row, column: place(lines[row], features[column]))


def _has_numeric_header(sheet: Sheet) -> bool:
    """Whether the first line that holds numbers is a header, such as pandas' 0, 1, 2 or a run of years."""
    line, *rows = sheet.head[sheet.start : sheet.start + 20]
    above = sheet.head[sheet.start - 1] if sheet.start else None
    if (
        above
        and above.width >= max(line.width - 1, min(line.width, 2))
        and not sheet.is_set_apart(sheet.start - 1)
    ):
        return False
    if sheet.options.header is not None or not rows:
        return bool(sheet.options.header)
    cells, below = line.cells[: line.width], rows[0].cells
    corner = cells[0]
    if sheet.delimiter != " " and not corner and all(row.cells[0] for row in rows):
        return len(set(cells)) == len(cells) and all(is_whole(cell) or is_word(cell) for cell in cells[1:])
    over_numbers = [
        cell for cell, under in zip(cells, below, strict=False) if is_word(cell) and is_number(under)
    ]
    numbers = list(filter(is_number, cells))
    if ID_NAME.fullmatch(corner) or len(over_numbers) > len(numbers):
        return True
    if not all(map(is_whole, numbers)) or not all(int(a) < int(b) for a, b in pairwise(numbers)):
        return False
    if counts_up(numbers) and all(row.width == line.width + 1 for row in rows):
        return True
    others = [cell for row in rows for cell in row.cells[:20] if is_number(cell)]
    fractions = 2 * sum(map(is_whole, others)) < len(others)
    from_zero = counts_up(numbers) and numbers[:1] == ["0"]
    if from_zero and fractions and len(numbers) > 2:
        return True
    years = len(numbers) > 1 and int(numbers[0]) >= 1800 and int(numbers[-1]) <= 2200
    stands_out = (
        fractions and not any(map(is_whole, others)) and (len(numbers) > 2 or from_zero and len(numbers) > 1)
    )
    if over_numbers[:1] == [corner] or years or stands_out or (from_zero and len(numbers) > 2):
        raise InputError(
            f"Line {line.number} could be a header of numbers or the first object. "
            "Say which with header=true or header=false.",
            field="header",
        )
    return False


def _roles(columns: Columns) -> tuple[list[int], int | None, list[int]]:
    """The columns that may give labels or groups, the one named for groups, and those of the features."""
    options = columns.sheet.options
    label = None if options.label_column is None else columns.find(options.label_column, "label_column")
    label = 0 if label is None and options.row_labels else label
    group = None if options.group_column is None else columns.find(options.group_column, "group_column")
    free = [column for column in columns.used() if column not in (label, group)]
    words = [column for column in free if mostly_words(columns.sample(column)[:20])]
    ids = [
        column
        for column in free
        if column not in words and options.row_labels is not False and _is_id(columns, column)
    ]
    features = sorted(set(free) - {*words, *ids})
    if len(words) > (label is None) + (group is None):
        raise InputError(
            f"Column {columns.title(words[-1])} holds text, and so is no feature. Say which columns are the "
            "`label_column` and the `group_column`, and leave out the others with `ignore_columns`."
        )
    if not features:
        raise InputError("The table has no column of numbers. If it has, name its `delimiter`.")
    return ([] if label is None else [label]) + words + (ids if label is None else []), group, features


def _is_id(columns: Columns, column: int) -> bool:
    """Whether a column of numbers tells the rows apart, and so must not count as a feature."""
    name, cells = columns.names[column], columns.sample(column)
    if not is_whole(cells[0] if cells else "") and not any(map(is_word, cells[:20])):
        return False
    if ID_NAME.fullmatch(name) or (column == 0 and ((columns.header and not name) or zero_padded(cells))):
        return True
    if column == 0 and columns.width > 1 and len(cells) > 4 and counts_up(cells) and name.lower() != "x":
        if columns.sheet.options.label_column is None:
            raise InputError(
                f"Column {columns.title(0)} counts the rows, so it could be their ids or a feature. "
                "Say which with row_labels=true or row_labels=false.",
                field="row_labels",
            )
    return False


def _labels_and_groups(
    columns: Columns, texts: dict[int, list[str]], groups: list[str] | None
) -> tuple[list[str] | None, list[str] | None]:
    """Unless the options say, labels are the first column of distinct names, and groups the other one."""
    options = columns.sheet.options
    if options.label_column is not None or options.row_labels:
        chosen: int | None = next(iter(texts))
    else:
        # A first column with a few repeats is still meant as labels, and the core will name them.
        chosen = next(
            (
                column
                for column, cells in texts.items()
                if _distinct(cells) > (len(cells) - 1 if column else len(cells) / 2)
            ),
            None,
        )
    others = [column for column in texts if column != chosen and mostly_words(columns.sample(column)[:20])]
    if len(others) > (groups is None):
        raise InputError(
            f"Column {columns.title(others[-1])} holds text that repeats, so it is neither labels nor a feature. "
            "Name one `group_column`, and leave out the others with `ignore_columns`."
        )
    return None if chosen is None else texts[chosen], texts[others[0]] if others else groups


def _distinct(cells: list[str]) -> int:
    seen: set[str] = set()
    for start in range(0, len(cells), 20_000):  # In one call, a million would hold up every other thread.
        seen.update(cells[start : start + 20_000])
    return len(seen)


def _refuse_totals(points: Floats, names: list[str] | None, line: int) -> None:
    if names and len(points) > 2 and names[-1].casefold().rstrip(":") in TOTALS:
        with np.errstate(all="ignore"):
            if np.isclose(points[:-1].sum(axis=0), points[-1], rtol=1e-3).any():
                raise InputError(f"Line {line} ({quoted(names[-1])}) adds up the others. Remove it.")
