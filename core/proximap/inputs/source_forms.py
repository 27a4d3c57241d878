"""The forms that `sources` come in, as a list of plain tables or lists of pairs in the objects' order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.containers import Rows, SourcePairs
from proximap.inputs.labelled import Labelled, cells_of, is_frame, is_mapping, labelled, texts_of
from proximap.inputs.matching import Objects, as_square, places_of, taken
from proximap.inputs.names import check_unique, read_names
from proximap.inputs.pair_forms import COLUMNS, CheckedPairs, checked_pairs, index_pairs
from proximap.inputs.tables import as_flat, as_table, as_whole

MOST_SOURCES = 10_000
UNKNOWN_FORM = (
    "`sources` must be several square matrices: a list or mapping of them, an array with three axes, or a "
    "table with the columns `source`, `from`, `to` and `distance`. A single matrix is `distances`."
)


@dataclass(frozen=True)
class PlainSources:
    labels: list[str]
    members: Sequence[Floats | Rows | CheckedPairs]
    weights: Sequence[Any]  # For each, None or what has the shape of its values.
    entries: Sequence[Integers] = ()  # If they came as one list of pairs, each one's places in it.

    @property
    def most_pairs(self) -> int:
        """An upper bound on the number of known pairs of all sources together."""
        return sum(
            len(member.distance if isinstance(member, CheckedPairs) else member.values)
            if isinstance(member, CheckedPairs | Rows)
            else member.size // 2
            for member in self.members
        )


def check_source_count(count: int) -> None:
    if count > MOST_SOURCES:
        raise LimitError(f"`sources` takes at most {MOST_SOURCES:,} matrices. Average those of like sources.")


def unpack_sources(
    given: Any, names: Any, labels: list[str] | None, weights: Any
) -> tuple[PlainSources, Objects]:
    """Return `sources` of any accepted form as plain tables or pair lists, and the objects that they cover.

    `names` are the `source_labels`.
    """
    names = read_names(names, "source_labels")
    if is_frame(given):
        given, names, labels = _indexed(given, names, labels)
    if isinstance(given, SourcePairs):
        return _of_pairs(given, names, labels, weights)
    if (tables := _as_several(given, "sources")) is None:
        raise InputError(UNKNOWN_FORM, field="sources")
    if is_mapping(given):
        keys = list(map(str, given))
        names = keys if names is None else names
        if not set(names).isdisjoint(keys):  # Else they are new names.
            tables = _by_name(tables, keys, names, "sources")
    names = _checked_names(names, len(tables))
    found = [labelled(table, "sources") for table in tables]
    squares = [each and as_square(each, "sources") for each in found]
    objects = _objects_of([square for square in squares if square], labels)
    members = [
        as_table(_in_order(square, objects, "sources") if square else table, f"sources[{index}]")
        for index, (table, square) in enumerate(zip(tables, squares, strict=True))
    ]
    return PlainSources(names, members, _weights_of(weights, names, objects)), objects


def _as_several(given: Any, field: str) -> list[Any] | None:
    """Return the tables that `given` consists of, or None if it is something else, such as one table."""
    if isinstance(given, list | tuple) or is_mapping(given):
        tables = list(given.values() if is_mapping(given) else given)
        return tables if not tables or any(map(_is_table, tables)) else None
    if np.ndim(given) != 3:
        return None
    stack = np.asanyarray(given)
    if stack.shape[0] == stack.shape[1] != stack.shape[2]:  # R and MATLAB put the sources last.
        stack = np.moveaxis(stack, 2, 0)
    check_source_count(len(stack))
    return list(stack)


def _is_table(given: Any) -> bool:
    if isinstance(given, list | tuple) or is_mapping(given):
        rows = given.values() if is_mapping(given) else given
        return any(hasattr(row, "__len__") and not isinstance(row, str) for row in rows)
    return isinstance(given, Rows) or len(getattr(given, "shape", ())) == 2


def _by_name(tables: list[Any], keys: list[str], names: list[str], field: str) -> list[Any]:
    known = dict(zip(keys, tables, strict=True))
    if absent := [name for name in names if name not in known]:
        raise InputError(f"`{field}` has no matrix for the source {quoted(absent[0])}.", field=field)
    return [known[name] for name in names]


def _checked_names(names: list[str] | None, count: int) -> list[str]:
    if not count:
        raise InputError("`sources` is empty.", field="sources")
    check_source_count(count)
    if names is None:
        return [str(number) for number in range(1, count + 1)]
    if len(names) != count:
        raise InputError(
            f"`source_labels` has {len(names)} entries for {count} sources.", field="source_labels"
        )
    check_unique(names, "source_labels")
    return names


def _objects_of(squares: list[Labelled], labels: list[str] | None) -> Objects:
    """Return all objects that any source names, in order of appearance.

    `labels` choose among the objects, or rename them.
    """
    named = list(
        dict.fromkeys(chain.from_iterable(each.rows for each in squares if isinstance(each.rows, list)))
    )
    if labels is None or (named and set(labels).isdisjoint(named)):
        return Objects(labels or named or None, named or None)
    return Objects(labels, labels)


def _in_order(square: Labelled, objects: Objects, field: str) -> Any:
    """Return a source's square in the objects' order, with NaN for the objects that it lacks."""
    return taken(square.values, places_of(square.rows, objects.index, field, gaps=True), 0, 1)


def _weights_of(given: Any, names: list[str], objects: Objects) -> list[Any]:
    """Return a table of weights, or None, for each source. `given` has one for each, or one for all."""

    def plain(table: Any) -> Any:
        found = labelled(table, "weights")
        return _in_order(as_square(found, "weights"), objects, "weights") if found else table

    if given is None or (tables := _as_several(given, "weights")) is None:
        return [plain(given)] * len(names)
    if is_mapping(given):
        tables = _by_name(tables, list(map(str, given)), names, "weights")
    if len(tables) != len(names):
        raise InputError(
            f"`weights` has {len(tables)} matrices for {len(names)} sources. Give one each, or one for all.",
            field="weights",
        )
    return list(map(plain, tables))


def _indexed(
    frame: Any, names: list[str] | None, labels: list[str] | None
) -> tuple[SourcePairs, list[str], list[str]]:
    if not set(frame.columns) >= {"source", *COLUMNS}:
        raise InputError(UNKNOWN_FORM, field="sources")
    sources, first, second = (
        texts_of(cells_of(frame[name]), f"sources.{name}") for name in ("source", "from", "to")
    )
    pairs, labels = index_pairs(first, second, cells_of(frame["distance"]), labels, "sources")
    names = list(dict.fromkeys(sources)) if names is None else names
    places = {name: place for place, name in enumerate(names)}
    if unknown := next((name for name in sources if name not in places), None):
        raise InputError(f"`sources` names {quoted(unknown)}, which `source_labels` lacks.", field="sources")
    codes = np.array([places[name] for name in sources], np.int64)
    return SourcePairs(pairs.first, pairs.second, pairs.distance, codes), names, labels


def _of_pairs(
    given: SourcePairs, names: list[str] | None, labels: list[str] | None, weights: Any
) -> tuple[PlainSources, Objects]:
    pairs = checked_pairs(given, None if labels is None else len(labels), "sources")
    codes, objects = as_whole(given.source, "sources.source"), Objects(labels, labels)
    names = _checked_names(names, max(int(codes.max(initial=-1)) + 1, len(names or ())))
    if len(codes) != len(pairs.first):
        raise InputError("`sources` must have a `source` for each pair.", field="sources")
    entries = np.split(
        np.argsort(codes, kind="stable"), np.bincount(codes, minlength=len(names)).cumsum()[:-1]
    )
    members = [
        CheckedPairs(pairs.first[own], pairs.second[own], pairs.distance[own], pairs.size) for own in entries
    ]
    if weights is None:
        each: list[Any] = [None] * len(names)
    elif _is_table(weights) or _as_several(weights, "weights"):
        each = list(map(_at_pairs, _weights_of(weights, names, objects), members))
    elif len(flat := as_flat(weights, "weights")) == len(codes):
        each = [flat[own] for own in entries]
    else:
        raise InputError(f"`weights` has {len(flat):,} entries for {len(codes):,} pairs.", field="weights")
    return PlainSources(names, members, each, entries), objects


def _at_pairs(given: Any, pairs: CheckedPairs) -> Floats:
    if isinstance(square := as_table(given, "weights"), Rows) or square.shape != (pairs.size, pairs.size):
        raise InputError("`weights` must be square, or have an entry for each pair.", field="weights")
    return np.asarray(square[pairs.first, pairs.second])
