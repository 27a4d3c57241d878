"""From data as a Python caller holds it to plain arrays and lists, all in the objects' order."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.errors import InputError, listed
from proximap.inputs.data import DATA_FIELDS, SOURCES, Data
from proximap.inputs.edges import as_edges
from proximap.inputs.features import named_columns
from proximap.inputs.labelled import Keys, Labelled, cells_of, densified, is_sparse_matrix, labelled, texts_of
from proximap.inputs.matching import Objects, as_square, places_of, taken
from proximap.inputs.names import read_names
from proximap.inputs.pair_forms import CheckedPairs, as_pairs, index_of_pairs
from proximap.inputs.preferences import unpack_preferences
from proximap.inputs.source_forms import unpack_sources

# `prepare` reads these itself, and those that describe them. Any other field is restated in terms of them,
# or has a `read` function.
BASIC_FIELDS = (
    "distances",
    "condensed",
    "pairs",
    "points",
    "edges",
    "sources",
    "preferences",
    "labels",
    "weights",
)


def unpacked(data: Data) -> tuple[Data, Objects]:
    """Plain data passes through at no cost, but for the check of a pair list's indices."""
    data = _restated(data)
    if data.preferences is not None:
        return unpack_preferences(data, _read_labels(data.labels)[0])
    if data.sources is not None:
        labels = _read_labels(data.labels)[0]
        sources, objects = unpack_sources(data.sources, data.source_labels, labels, data.weights)
        return replace(data, sources=sources, source_labels=sources.labels, labels=objects.labels), objects
    plain, objects = _unpack_table(data) if data.pairs is None and data.edges is None else _unpack_pairs(data)
    if data.points is not None:
        points, features = named_columns(plain.points, objects.features, data.features)
        plain, objects = replace(plain, points=points), replace(objects, features=features)
    weights = _unpack_weights(data.weights, data.pairs, plain, objects)
    return replace(plain, labels=objects.labels, weights=weights), objects


def _restated(data: Data) -> Data:
    given = [name for name in SOURCES if getattr(data, name) is not None]
    if len(given) != 1:
        found = f" This has `{'` and `'.join(given)}`." if given else ""
        raise InputError(f"Give exactly one of {listed(SOURCES)}.{found}")
    for name, declared in DATA_FIELDS.items():
        if (value := getattr(data, name)) is None:
            continue
        if declared.describes and getattr(data, declared.describes[0]) is None:
            other, parts = declared.describes
            raise InputError(f"`{name}` names the {parts} of `{other}`, and this has none.", field=name)
        if declared.restate and (others := declared.restate(value)):
            changes: dict[str, Any] = {name: None, **others}
            data = replace(data, **changes)
        elif not (declared.read or declared.describes or name in BASIC_FIELDS):
            raise TypeError(f"The data field `{name}` is declared without a function that reads it.")
    return data


def _unpack_pairs(data: Data) -> tuple[Data, Objects]:
    given, index = _read_labels(data.labels)
    if data.edges is None:
        pairs, labels = as_pairs(data.pairs, given)
        data = replace(data, pairs=pairs)
    elif data.weights is not None:
        raise InputError("`edges` take no `weights`. Give their lengths as `distance`.", field="weights")
    else:
        edges, labels = as_edges(data.edges, given)
        data = replace(data, edges=edges)
    return data, Objects(labels, labels if given is None else index)


def _unpack_table(data: Data) -> tuple[Data, Objects]:
    field = "distances" if data.points is None else "points"
    labels, label_index = _read_labels(data.labels)
    if hasattr(data.condensed, "to_numpy"):
        data = replace(data, condensed=cells_of(data.condensed))
    if (found := labelled(getattr(data, field), field)) is None:
        return replace(data, points=densified(data.points)), Objects(labels, label_index)
    found = as_square(found, field) if field == "distances" else found
    values, index = found.values, found.rows
    if labels is None:
        # Repeated labels, as after `concat`, name nothing.
        labels = index if isinstance(index, list) and len(set(index)) == len(index) else None
    elif isinstance(index, list) and not _renames(labels, label_index, found):
        axes = (0, 1) if field == "distances" else (0,)
        values, index = taken(values, places_of(index, labels, field), *axes), label_index or labels
    elif label_index is not None:
        labels = taken(np.array(labels, object), places_of(label_index, index, "labels"), 0).tolist()
    tables: dict[str, Any] = {field: values}
    return replace(data, **tables), Objects(labels, index, found.columns if field == "points" else None)


def _read_labels(given: Any) -> tuple[list[str] | None, Keys | None]:
    """The labels, and the index that they came with."""
    if found := labelled(given, "labels"):
        return texts_of(found.values, "labels"), found.rows
    return (texts_of(given, "labels") if hasattr(given, "to_numpy") else read_names(given, "labels")), None


def _renames(labels: list[str], label_index: Keys | None, found: Labelled) -> bool:
    """Whether `labels` are new names for the data's objects. Otherwise they choose and order them."""
    own = set(found.rows)
    if own.issuperset(labels):
        return label_index == found.rows
    if isinstance(label_index, list):
        return True
    return own.isdisjoint(labels) and found.is_ordered


def _unpack_weights(given: Any, given_pairs: Any, plain: Data, objects: Objects) -> Any:
    """A labelled or sparse square serves data of any form. A Series is matched to the pairs' index."""
    square: Any = given
    if found := labelled(given, "weights"):
        if found.values.ndim == 1:
            return Objects(index=index_of_pairs(given_pairs)).rows(found, "weights")
        square = objects.square(found, "weights")
    elif not is_sparse_matrix(given):
        return given
    pairs = plain.pairs
    if isinstance(pairs, CheckedPairs) and square.shape == (pairs.size,) * 2 and len(pairs.first):
        square = square.tocsr() if is_sparse_matrix(square) else square
        return np.ravel(square[pairs.first, pairs.second])
    square = densified(square)
    is_condensed = plain.condensed is not None and square.shape == (len(square),) * 2
    return square[np.triu_indices(len(square), 1)] if is_condensed else square
