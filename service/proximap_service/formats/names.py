"""Matching the names above a matrix with those beside it."""

from dataclasses import dataclass
from itertools import product

from proximap.errors import InputError, quoted
from proximap_service.formats.outlines import Outline
from proximap_service.formats.sources.cells import plain


@dataclass(frozen=True)
class Names:
    """The objects' labels and, if the columns are in another order than the rows, the object of each."""

    labels: list[str] | None
    order: list[int] | None = None
    uses_header: bool = True


def column_names(cells: list[str]) -> list[list[str]]:
    """Return what a header may mean: its first cell stands over the row labels, or is a name."""
    return [cells[1:], cells] if cells and cells[0] else [cells[1:]]


def matched(
    header: list[str], rows: list[str], outline: Outline, *, spaces: bool, has_diagonal: bool
) -> Names | None:
    """Return the names, if the header and the row labels tell of the same objects."""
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


def check_rows_are_whole(header: list[str], number: int, labels: list[str], lines: range) -> None:
    """Refuse a matrix whose header, on line `number`, names all of its rows and one that it lacks."""
    rows = set(map(plain, labels))
    absent = [name for name in column_names(header)[0] if plain(name) not in rows]
    if absent and len(rows) > 1 and rows <= set(map(plain, header)):
        raise InputError(
            f"Line {number} names {quoted(absent[-1])}, which has no row in lines {lines[0]} to {lines[-1]}. "
            "Add its row, or remove its column."
        )


def _order(columns: list[str], rows: list[str]) -> list[int] | None:
    if columns == rows:
        return list(range(len(rows)))
    index = {label: row for row, label in enumerate(rows)}
    return (
        [index[name] for name in columns] if len(index) == len(rows) and set(columns) == set(rows) else None
    )


def _staggered(columns: list[str], rows: list[str], outline: Outline, spaces: bool) -> list[str] | None:
    """Return the labels of a triangle whose rows lack the first object, or whose columns lack the last."""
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
