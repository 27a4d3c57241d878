"""Putting an argument that carries labels into the objects' order."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Integers
from proximap.errors import InputError, quoted
from proximap.inputs.labelled import Keys, Labelled, densified, labelled

ABSENT = -1  # The place of a label that an argument lacks.
Level = Literal["number", "rank", "category"]


@dataclass(frozen=True)
class Objects:
    """The labels and the index that identify the objects, to which other arguments are matched."""

    labels: list[str] | None = None
    index: Keys | None = None
    features: Keys | None = None  # The columns of `points`, if they came with names.
    levels: list[Level] | None = None  # Each column's kind, if a DataFrame's are not all numbers.

    def rows(self, given: Any, field: str, *, gaps: int | None = None) -> Any:
        """Return the rows of `given` in the objects' order, without rows of other objects.

        Unlabelled rows stay as they are.

        `gaps` is the number of objects, if those that have no row are to get one of NaN.
        """
        if (found := labelled(given, field)) is None:
            return densified(given)
        return taken(found.values, self._places(found.rows, found.is_ordered, field, gaps), 0)

    def columns(self, given: Any, field: str, size: int) -> Any:
        """Return a table's columns, or a flat argument's entries, in the objects' order; NaN if absent."""
        found = labelled(given, field)
        if found is None or found.values.ndim == 1:
            return self.rows(given, field, gaps=size)
        if found.columns is None:
            return found.values
        return taken(found.values, self._places(found.columns, found.is_ordered, field, size), 1)

    def square(self, found: Labelled, field: str) -> NDArray[Any]:
        """Return a labelled square with both its rows and its columns in the objects' order."""
        found = as_square(found, field)
        return taken(found.values, self._places(found.rows, found.is_ordered, field, None), 0, 1)

    def _places(self, own: Keys, is_ordered: bool, field: str, gaps: int | None) -> Integers | None:
        wanted = self._keys_like(own)
        if not is_ordered:  # Without labels, a mapping's keys are the objects' numbers.
            wanted = list(map(str, wanted or range(gaps or len(own))))
        if wanted and not field.startswith("fixed"):  # There, one object may leave as another arrives.
            check_first_numbers(own, wanted, field)
        return places_of(own, wanted, field, gaps=gaps is not None)

    def _keys_like(self, own: Keys) -> Keys | None:
        """Return the keys to match `own` against: the labels or the index, whichever shares more with it.

        `labels` that happen to be numbers are not compared with a default index.
        """
        if self.labels is None or isinstance(own, range) or own == self.index:
            return self.index
        return max(self.labels, self.index or [], key=lambda keys: len(set(own) & set(map(str, keys))))


def as_square(found: Labelled, field: str) -> Labelled:
    """Return a labelled square with its columns in the order of its rows, and one set of labels for both."""
    rows, columns, values = found.rows, found.columns, found.values
    if columns is not None and not found.is_ordered:  # Nested mappings may name an object on one side only.
        rows = list(dict.fromkeys(map(str, [*rows, *columns])))
        values = taken(values, places_of(found.rows, rows, field, gaps=True), 0)
    elif values.ndim == 2 and values.shape[1] != len(rows):
        hint = " Rows of features are `points`." if field == "distances" else ""
        message = f"`{field}` has {len(rows)} rows of {values.shape[1]} values, which is not square.{hint}"
        raise InputError(message, field=field)
    if columns is None:
        return found
    places = None
    if not set(map(str, rows)).isdisjoint(map(str, columns)):  # Else the columns have names such as V1.
        places = places_of(columns, rows, field, gaps=not found.is_ordered, part="column")
    rows = columns if isinstance(rows, range) and places is None else rows
    return Labelled(taken(values, places, 1), rows, rows, found.is_ordered)


def check_first_numbers(own: Keys, wanted: Keys, field: str) -> None:
    """Refuse labels that count the same rows from 0 on one side and from 1 on the other, as Python and R do.

    All but one would match, each to its neighbour. A default index is no label, and so is not checked.
    """
    if isinstance(own, range) or isinstance(wanted, range) or not 1 < len(own) == len(wanted):
        return
    for first, other in ((0, 1), (1, 0)):
        if _counts_from(first, own) and _counts_from(other, wanted):
            raise InputError(
                f"`{field}` numbers its {len(own):,} rows from {first}, and the objects are numbered from "
                f"{other}, so each would be matched to its neighbour. Start both at the same number. If the "
                f"numbers are right, delete the row '{0 if other else len(own)}', which matches no object.",
                field=field,
            )


def _counts_from(first: int, labels: list[str]) -> bool:
    """Tell whether the labels are the whole numbers from `first` on, in any order."""
    return str(first) in labels and set(labels).issuperset(map(str, range(first, first + len(labels))))


def places_of(
    own: Keys, wanted: Keys | None, field: str, *, gaps: bool = False, part: str = "entry"
) -> Integers | None:
    """Return the index of each `wanted` label among an argument's `own`, or None to match by position.

    With `gaps`, a label that the argument lacks gets `ABSENT`; otherwise it is refused.
    """
    if wanted is None or own == wanted or (isinstance(own, range) and isinstance(wanted, range)):
        return None
    known = {str(key): place for place, key in enumerate(own)}
    places = np.array([known.get(str(key), ABSENT) for key in wanted], np.int64)
    matched = np.count_nonzero(places != ABSENT)
    # pandas' default index is matched as labels only if every entry matches. Otherwise positions count.
    is_whole = matched == len(wanted) or (gaps and isinstance(wanted, range) and matched == len(own))
    if not is_whole and (isinstance(own, range) or isinstance(wanted, range)):
        return None
    for keys, whose in ((own, f"`{field}` has"), (wanted, f"`{field}` cannot be matched, as the data has")):
        if len(set(keys)) < len(keys):
            label, count = Counter(keys).most_common(1)[0]
            raise InputError(f"{whose} the label {quoted(label)} {count} times. Keep one.", field=field)
    if not matched and own and wanted:
        raise InputError(
            f"No label of `{field}`, such as {quoted(own[0])}, is an object's, such as {quoted(wanted[0])}. "
            "Give the objects the same `labels`, or give a list or an array in their order.",
            field=field,
        )
    if matched < len(wanted) and not (gaps and matched):
        label, others = wanted[int(places.argmin())], len(wanted) - matched - 1
        more = f" and {others:,} more" if others else ""
        raise InputError(f"`{field}` has no {part} for {quoted(label)}{more}.", field=field)
    return places


def taken(values: NDArray[Any], places: Integers | None, *axes: int) -> NDArray[Any]:
    """Return `values` at `places` along each of `axes`, with NaN for `ABSENT`.

    If `places` is None, `values` are returned unchanged.
    """
    if places is None:
        return values
    for axis in axes[: values.ndim]:
        values = np.take(values, places, axis)
        if (places == ABSENT).any():
            values = values.astype(np.result_type(values, np.float64))
            np.moveaxis(values, axis, 0)[places == ABSENT] = np.nan
    return values
