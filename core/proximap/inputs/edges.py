"""The data field `edges`: the forms that it comes in, and its checks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from proximap.errors import InputError, quoted
from proximap.inputs import values as rules
from proximap.inputs.containers import Pairs
from proximap.inputs.labelled import cells_of, is_frame, is_mapping, is_networkx, is_sparse_matrix, texts_of
from proximap.inputs.pair_forms import CheckedPairs, checked_pairs, index_pairs, pairs_of_sparse
from proximap.inputs.pairwise.listed import Column
from proximap.inputs.tables import as_flat
from proximap.options import ModelOptions, Options
from proximap.pairs.graph import least_by_key
from proximap.pairs.listed import Listed, pair_keys
from proximap.results import Notice

Chosen = TypeVar("Chosen", bound=ModelOptions)

END_NAMES = (("from", "to"), ("source", "target"))
LENGTH_NAMES = ("distance", "length", "weight")
UNKNOWN_FORM = (
    "`edges` must be a mapping or DataFrame with the columns `from`, `to` and perhaps `distance`, rows of "
    "two nodes and perhaps a length, a sparse matrix, a networkx graph, or `Pairs`."
)
ADJACENCY = (
    "This is a square matrix, and not a list of edges. For an adjacency matrix, send it as `distances` (a "
    "file without input=edges) with missing_values=0, shortest_paths=true and weighting=elastic."
)
NO_LENGTHS = (
    "Every pair of linked nodes has an edge of length 0, so the map would be one dot. If the third value is "
    "no length, as a multigraph's key is not, leave it out."
)
NEGATIVE_STRENGTH = "is negative, but a strength is zero or more. Leave out such edges."
NOT_FOR_EDGES = {
    "triangle": "an edge goes both ways",
    "symmetrize": "a repeated edge keeps its shortest length",
    "diagonal": "loops are ignored",
}


def as_edges(given: Any, labels: list[str] | None) -> tuple[CheckedPairs, list[str] | None]:
    """Return edges of any accepted form as checked pairs, and the labels of their nodes."""
    if is_networkx(given):
        return as_edges(*_of_networkx(given, labels))
    size = None if labels is None else len(labels)
    if is_sparse_matrix(given):
        given, size = pairs_of_sparse(given, "edges"), given.shape[0]
    elif not isinstance(given, Pairs):
        first, second, lengths = _columns_of(given)
        lengths = np.ones(len(first)) if lengths is None else lengths
        given, labels = _indexed(first, second, lengths, labels)
        size = len(labels)
    if size == 0:
        raise InputError("`edges` is empty.", field="edges")
    return checked_pairs(given, size, "edges"), labels


def options_for_edges(options: Chosen) -> Chosen:
    """Return the options with `shortest_paths` and the `weighting` that `edges` imply.

    Refuse the options that do not apply to a graph.
    """
    for name, reason in NOT_FOR_EDGES.items():
        if getattr(options, name):
            raise InputError(f"`{name}` does not apply to `edges`: {reason}. Leave it out.", field=name)
    is_classical = isinstance(options, Options) and options.method == "classical"
    return replace(
        options, shortest_paths=True, weighting=None if is_classical else options.weighting or "elastic"
    )


def read_edges(
    edges: Pairs, size: int, labels: Sequence[str] | None, options: ModelOptions, notices: list[Notice]
) -> rules.Dissimilarities:
    """Check the edges' values, and return each edge once, at its shortest length.

    A strength s is a length of 1/s.
    """
    lengths, is_loop, ceiling = edges.distance.copy(), edges.first == edges.second, None
    refuse = Column("edges.distance", lengths, edges, labels).refuse
    lengths[is_loop] = np.nan
    rules.recode(lengths, options)
    refuse(np.isinf, rules.INFINITE)
    if options.reads_similarities:
        ceiling = rules.convert_similarities(lengths, np.empty(0), options, refuse)
    refuse(
        lambda length: length < 0, NEGATIVE_STRENGTH if options.edge_values == "strength" else rules.NEGATIVE
    )
    if options.edge_values == "strength":
        rules.invert_strengths(lengths, refuse)
    kept = ~np.isnan(lengths)
    if missing := np.count_nonzero(np.isnan(edges.distance) & ~is_loop):
        notices.append(Notice("missing_pairs", f"Edges without a length were left out: {missing:,}."))
    keys, shortest = least_by_key(pair_keys(edges.first[kept], edges.second[kept], size), lengths[kept])
    if len(shortest) > 1 and not shortest.any():
        raise InputError(NO_LENGTHS, field="edges")
    first, second = np.divmod(keys, size)
    listed = Listed.of(size, first, second, shortest, None)
    return rules.Dissimilarities(listed, ceiling, has_zero_diagonal=True)


def _of_networkx(graph: Any, labels: list[str] | None) -> tuple[Pairs, list[str]]:
    """Return a graph's edges and its nodes' labels. Given `labels` reorder the nodes, or rename them."""
    names = list(map(str, graph))
    if labels is not None and len(labels) != len(names):
        raise InputError(f"`labels` has {len(labels):,} names for {len(names):,} nodes.", field="labels")
    order = (
        {name: place for place, name in enumerate(labels)}
        if set(labels or ()) == set(names) and labels
        else {}
    )
    places = {
        node: order.get(name, place) for place, (node, name) in enumerate(zip(graph, names, strict=True))
    }
    edges = list(graph.edges(data=True))
    first, second = (np.array([places[edge[end]] for edge in edges], np.int64) for end in (0, 1))
    return Pairs(first, second, as_flat([_length_in(edge[2]) for edge in edges], "edges")), labels or names


def _columns_of(given: Any) -> tuple[Any, Any, Any]:
    """Return the edges as three columns: first nodes, second nodes, and lengths or None."""
    if is_frame(given) or is_mapping(given):
        return _named_columns(given)
    is_square = isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[0] == given.shape[1] > 2
    if is_square and (len(given) > 3 or (given.diagonal() == 0).all()):
        raise InputError(ADJACENCY, field="edges")
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] in (2, 3):
        return given[:, 0], given[:, 1], given[:, 2] if given.shape[1] == 3 else None
    try:
        rows = list(given)
        widths = set(map(len, rows))
    except TypeError:
        raise InputError(UNKNOWN_FORM, field="edges") from None
    if not widths <= {2, 3} or any(isinstance(row, str) or is_mapping(row) for row in rows[:1]):
        raise InputError(UNKNOWN_FORM, field="edges")
    lengths = [_length_in(row[2]) if len(row) == 3 else 1 for row in rows] if 3 in widths else None
    return [row[0] for row in rows], [row[1] for row in rows], lengths


def _length_in(value: Any) -> Any:
    """Return an edge's length from its third value, which networkx gives as a mapping of attributes."""
    return next((value[name] for name in LENGTH_NAMES if name in value), 1) if is_mapping(value) else value


def _named_columns(given: Any) -> tuple[Any, Any, Any]:
    names = list(given.columns if is_frame(given) else given)
    ends = next((ends for ends in END_NAMES if set(ends) <= set(names)), None)
    if is_mapping(given) and not ends:
        if not all(isinstance(key, tuple) and len(key) in (2, 3) for key in names):
            raise InputError(UNKNOWN_FORM, field="edges")
        return _columns_of(
            [(*key[:2], length) for key, length in given.items()]
        )  # A third item of a key is a multigraph's edge key.
    others = [name for name in names if name not in (ends or names[:2])]
    if len(names) < 2 or (len(others) > 1 and "distance" not in others):
        raise InputError(UNKNOWN_FORM, field="edges")
    length = "distance" if "distance" in others else next(iter(others), None)
    columns = [given[name] for name in ends or names[:2]]
    if not all(hasattr(column, "__len__") and not isinstance(column, str) for column in columns):
        raise InputError(UNKNOWN_FORM, field="edges")
    first, second, lengths = (
        cells_of(column) if hasattr(column, "to_numpy") else column
        for column in (*columns, None if length is None else given[length])
    )
    return first, second, lengths


def _indexed(first: Any, second: Any, lengths: Any, labels: list[str] | None) -> tuple[Pairs, list[str]]:
    """Return edges between named nodes as pairs of indices, and the nodes' labels.

    Nodes that are whole numbers come in rising order, so that node i of 0, 1, 2, … is row i.
    """
    ends = _whole_numbers(first, second)
    if ends is None:
        names = texts_of(first, "edges.from"), texts_of(second, "edges.to")
        return index_pairs(*names, lengths, labels, "edges")
    numbers, places = np.unique(ends, return_inverse=True)
    found = list(map(str, numbers.tolist()))
    if labels is not None:
        known = {label: place for place, label in enumerate(labels)}
        if known.keys().isdisjoint(found):  # Then the numbers are indices into the labels.
            return Pairs(ends[0], ends[1], lengths), labels
        if unknown := [name for name in found if name not in known]:
            raise InputError(f"`edges` names {quoted(unknown[0])}, which `labels` lacks.", field="edges")
        places, found = np.array([known[name] for name in found])[places], labels
    return Pairs(places[0], places[1], lengths), found


def _whole_numbers(first: Any, second: Any) -> np.ndarray | None:
    """Return the edges' two ends as two rows of integers, or None unless all are whole numbers."""
    if not len(first) == len(second) > 0 or not isinstance(next(iter(first)), int | float | np.number):
        return None
    try:
        ends = np.array([first, second])
    except ValueError:
        return None
    if ends.dtype.kind == "f" and (np.abs(ends) < 2**53).all() and (ends == np.floor(ends)).all():
        return ends.astype(np.int64)  # An array that also holds lengths has its nodes as floats.
    return ends if ends.dtype.kind in "iu" and ends.ndim == 2 else None
