"""The forms that one matrix, table or list of pairs comes in, with its labels and weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.inputs.data import Data
from proximap.inputs.features import named_columns
from proximap.inputs.frames import labelled_points
from proximap.inputs.labelled import Keys, Labelled, cells_of, densified, is_sparse_matrix, labelled, texts_of
from proximap.inputs.matching import Objects, as_square, places_of, taken
from proximap.inputs.names import read_names
from proximap.inputs.pair_forms import CheckedPairs, as_pairs, index_of_pairs


def unpack_dissimilarities(data: Data) -> tuple[Data, Objects]:
    plain, objects = _unpack_table(data) if data.pairs is None else _unpack_pairs(data)
    if data.points is not None:
        points, features = named_columns(plain.points, objects.features, data.features)
        levels = objects.levels
        if levels and data.features is not None:  # They follow their columns.
            levels = named_columns(np.array([levels]), objects.features, data.features)[0][0].tolist()
        plain, objects = replace(plain, points=points), replace(objects, features=features, levels=levels)
    weights = _unpack_weights(data.weights, data.pairs, plain, objects)
    if objects.labels is plain.labels and weights is plain.weights:
        return plain, objects
    return replace(plain, labels=objects.labels, weights=weights), objects


def _unpack_pairs(data: Data) -> tuple[Data, Objects]:
    given, index = read_labels(data.labels)
    pairs, labels = as_pairs(data.pairs, given)
    return replace(data, pairs=pairs), Objects(labels, labels if given is None else index)


def _unpack_table(data: Data) -> tuple[Data, Objects]:
    field = "distances" if data.points is None else "points"
    labels, label_index = read_labels(data.labels)
    if hasattr(data.condensed, "to_numpy"):
        data = replace(data, condensed=cells_of(data.condensed))
    found, levels = (
        labelled_points(data.points) if field == "points" else (labelled(data.distances, field), None)
    )
    if found is None:
        data = replace(data, points=densified(data.points)) if is_sparse_matrix(data.points) else data
        return data, Objects(labels, label_index)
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
    return replace(data, **tables), Objects(
        labels, index, found.columns if field == "points" else None, levels
    )


def read_labels(given: Any) -> tuple[list[str] | None, Keys | None]:
    """Return the labels as strings, and the index that they came with, if any."""
    if found := labelled(given, "labels"):
        return texts_of(found.values, "labels"), found.rows
    return read_names(given, "labels"), None


def _renames(labels: list[str], label_index: Keys | None, found: Labelled) -> bool:
    """Return whether `labels` are new names for the data's objects.

    Otherwise they choose and order objects.
    """
    own = set(found.rows)
    if own.issuperset(labels):
        return label_index == found.rows
    if isinstance(label_index, list):
        return True
    return own.isdisjoint(labels) and found.is_ordered


def _unpack_weights(given: Any, given_pairs: Any, plain: Data, objects: Objects) -> Any:
    """Return the weights in the data's own order and layout.

    A labelled or sparse square serves data of any form. A Series is matched to the pairs' index.
    """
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
