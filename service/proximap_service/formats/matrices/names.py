"""Matching the names above a matrix with those beside it."""

from dataclasses import dataclass
from itertools import product

from proximap_service.formats.matrices.outlines import Outline
from proximap_service.formats.sources.cells import plain
from proximap_service.formats.text.sheet import Line


@dataclass(frozen=True)
class Names:
    """The objects' labels and, if the columns are in another order than the rows, the object of each."""

    labels: list[str] | None
    order: list[int] | None = None
    header: Line | None = None


def column_names(header: Line) -> list[list[str]]:
    """What a header may mean: its first cell is a name, or stands over the row labels."""
    cells = header.cells[: header.width]
    return [cells[1:], cells] if cells and cells[0] else [cells[1:]]


def matched(
    header: Line, rows: list[str], outline: Outline, *, spaces: bool, has_diagonal: bool
) -> Names | None:
    """The names, if the header and the row labels tell of the same objects."""
    choices = column_names(header)
    for columns in reversed(choices):
        if spaces and len(columns) > len(rows) and " ".join(columns) == " ".join(rows):
            return Names(rows)
        # Without a diagonal, a triangle can leave an object out on one side or on both.
        if (
            not has_diagonal
            and not outline.shorter
            and (spaces or columns is choices[0] or len(columns) == len(rows))
        ):
            labels = _staggered(columns, rows, outline, spaces)
            if labels:
                return Names(labels)
        if len(columns) == len(rows):
            order = _order(columns, rows) or _order(list(map(plain, columns)), list(map(plain, rows)))
            if order:
                return Names(rows, None if order == sorted(order) else order)
    return None


def _order(columns: list[str], rows: list[str]) -> list[int] | None:
    if columns == rows:
        return list(range(len(rows)))
    index = {label: row for row, label in enumerate(rows)}
    return (
        [index[name] for name in columns] if len(index) == len(rows) and set(columns) == set(rows) else None
    )


def _staggered(columns: list[str], rows: list[str], outline: Outline, spaces: bool) -> list[str] | None:
    if outline.kind == "lower":
        for shared, is_split in product((rows[:-1], rows), (False, spaces)):
            words = " ".join(shared).split() if is_split else shared
            first = columns[: len(columns) - len(words)]
            if columns == first + words and (len(first) == 1 or (spaces and first and words)):
                labels = [" ".join(first), *rows]
                return labels if labels[0] not in rows else None
    if outline.kind == "upper" and columns and columns[:-1] in (rows[1:], rows) and columns[-1] not in rows:
        return [*rows, columns[-1]]
    return None
