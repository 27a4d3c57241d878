"""The forms that a list of pairs comes in, as `Pairs` whose indices the kernels can trust."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from proximap.errors import InputError, quoted
from proximap.inputs.containers import Pairs
from proximap.inputs.labelled import Keys, cells_of, is_frame, is_mapping, is_sparse_matrix, keys_of, texts_of
from proximap.inputs.tables import as_flat, as_whole

COLUMNS = ("from", "to", "distance")
UNKNOWN_FORM = (
    "`pairs` must be a mapping or DataFrame with the columns `from`, `to` and `distance`, a mapping from two "
    "labels to their distance, a sparse matrix, or `Pairs`."
)


@dataclass(frozen=True)
class CheckedPairs(Pairs):
    """Pairs whose indices are int64, and all below `size`."""

    size: int


def index_pairs(
    first: Sequence[str],
    second: Sequence[str],
    distance: ArrayLike,
    labels: Sequence[str] | None = None,
    field: str = "pairs",
) -> tuple[Pairs, list[str]]:
    """Turn pairs of labels into pairs of indices, and return them with the labels that they index.

    Args:
        first: The label of each pair's first object.
        second: That of its second.
        distance: Its dissimilarity; NaN or None is missing.
        labels: All objects, in their order. By default, the names as they first appear.
        field: What an error calls the pairs.
    """
    values = as_flat(distance, f"{field}.distance")
    _check_lengths({"from": first, "to": second, "distance": values}, field)
    names = list(
        dict.fromkeys(chain.from_iterable(zip(first, second, strict=True))) if labels is None else labels
    )
    places = {name: place for place, name in enumerate(names)}
    try:
        sides = [np.fromiter(map(places.__getitem__, side), np.int64, len(side)) for side in (first, second)]
    except KeyError as error:
        raise InputError(
            f"`{field}` names {quoted(error.args[0])}, which `labels` lacks.", field=field
        ) from None
    return Pairs(sides[0], sides[1], values), names


def as_pairs(given: Any, labels: list[str] | None) -> tuple[CheckedPairs, list[str] | None]:
    """Return pairs of any accepted form as checked pairs of indices, and their labels."""
    if is_sparse_matrix(given):
        return checked_pairs(pairs_of_sparse(given, "pairs"), given.shape[0]), labels
    if not isinstance(given, Pairs):
        if (columns := _columns_of(given)) is None:
            raise InputError(UNKNOWN_FORM, field="pairs")
        first, second = texts_of(columns[0], "pairs.from"), texts_of(columns[1], "pairs.to")
        given, labels = index_pairs(first, second, columns[2], labels)
    return checked_pairs(given, None if labels is None else len(labels)), labels


def is_pair_list(given: Any) -> bool:
    """Return whether `given` has a form of `pairs`, or is rows of two names and a value."""
    row = given[0] if isinstance(given, list) and given else None
    if isinstance(row, list | tuple):
        return [isinstance(cell, str) for cell in row] == [True, True, False]
    return isinstance(given, Pairs) or _columns_of(given) is not None


def sparse_as_pairs(given: Any) -> dict[str, Any] | None:
    return {"pairs": given} if is_sparse_matrix(given) else None


def indexed_as_pairs(given: Any) -> dict[str, Any] | None:
    """Restate a Series with two index levels as the field `pairs`. Return None for anything else.

    Such a Series names its pairs, which need not be in the order of `condensed`.
    """
    return {"pairs": given} if getattr(getattr(given, "index", None), "nlevels", 1) == 2 else None


def index_of_pairs(given: Any) -> Keys | None:
    """Return the keys of a list of pairs that came with an index or as a mapping, else None."""
    if is_mapping(given):
        return index_of_pairs(given["distance"]) if set(given) == set(COLUMNS) else list(map(str, given))
    return keys_of(given.index) if hasattr(given, "to_numpy") and hasattr(given, "index") else None


def pairs_of_sparse(matrix: Any, field: str) -> Pairs:
    """Return the stored entries of a square sparse matrix as pairs.

    A stored zero is a distance, and entries that are stored twice add up, as everywhere in scipy.
    """
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"A sparse matrix of {field} must be square, not {matrix.shape}. Rows of features are `points`.",
            field=field,
        )
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    if matrix.format == "bsr":  # Its blocks are padded with zeros.
        cells.eliminate_zeros()
    return Pairs(cells.row, cells.col, cells.data)


def _columns_of(given: Any) -> list[Any] | None:
    """Return the pairs as three columns (from, to, distance), or None if `given` has no known form."""
    if is_frame(given):
        names = COLUMNS if set(COLUMNS) <= set(given.columns) else list(given.columns)
        columns = [cells_of(given[name]) for name in names]
        return columns if len(columns) == 3 and all(end.dtype.kind != "f" for end in columns[:2]) else None
    if is_mapping(given) and set(given) == set(COLUMNS):
        parts = [given[name] for name in COLUMNS]
        if all(hasattr(part, "__len__") for part in parts):
            return [cells_of(part) if hasattr(part, "to_numpy") else part for part in parts]
    elif hasattr(given, "items"):
        items = list(given.items())
        if items and all(isinstance(key, tuple) and len(key) == 2 for key, _ in items):
            return list(zip(*((*key, value) for key, value in items), strict=True))
    return None


def checked_pairs(pairs: Pairs, size: int | None, field: str = "pairs") -> CheckedPairs:
    first, second = as_whole(pairs.first, f"{field}.first"), as_whole(pairs.second, f"{field}.second")
    values = as_flat(pairs.distance, f"{field}.distance")
    _check_lengths({"first": first, "second": second, "distance": values}, field)
    highest = int(max(first.max(initial=-1), second.max(initial=-1)))
    if size is not None:
        if highest >= size:
            raise InputError(
                f"`{field}` has the index {highest}, but there are {size} objects, counted from 0.",
                field=field,
            )
    elif (size := highest + 1) and (size > 2 * len(first) or (first.all() and second.all())):
        raise InputError(
            f"`{field}` has indices from {min(first.min(), second.min())} to {highest}. They must count the "
            "objects from 0. If some objects are in no pair, give `labels` for all.",
            field=field,
        )
    return CheckedPairs(first, second, values, size)


def _check_lengths(columns: dict[str, Any], field: str) -> None:
    if len(set(map(len, columns.values()))) > 1:
        first, second, third = (f"{len(column)} `{name}`" for name, column in columns.items())
        raise InputError(f"`{field}` has {first}, {second} and {third}. They must be as many.", field=field)
