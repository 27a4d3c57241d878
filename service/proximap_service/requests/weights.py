"""Weights in a layout of distances: a triangle or a pair list."""

from typing import Any

import numpy as np

from proximap.errors import InputError
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap.inputs.labelled import Labelled
from proximap_service.formats.budget import Budget


def as_weights(data: Data, budget: Budget) -> Any:
    """Turn weights that were read as distances into a labelled square, to be matched by its labels.

    Without labels they stay as they are, and must be laid out as the data is.
    """
    if data.edges is not None or data.points is not None:
        raise InputError("This must be a matrix, a triangle, or a list of pairs with a number for each.")
    table = data.condensed if data.distances is None else data.distances
    if data.labels is None:
        return table
    labels = list(data.labels)
    size = len(labels)
    if isinstance(table, np.ndarray):
        return Labelled(table, labels, labels)
    budget.take(8 * size * size)
    if isinstance(table, Rows):
        lengths = table.lengths[table.lengths > 0]
        gap = size - len(lengths)  # 1 if the triangle has no diagonal.
        is_lower = lengths[0] <= lengths[-1]
        first, second = np.tril_indices(size, -gap) if is_lower else np.triu_indices(size, gap)
        values = table.values
    else:
        assert data.pairs is not None  # A file of distances has no other form.
        first, second, values = data.pairs.first, data.pairs.second, data.pairs.distance
    square = np.full((size, size), np.nan)
    square[second, first] = values
    square[first, second] = values  # Last, so that a pair that is listed both ways keeps both weights.
    return Labelled(square, labels, labels)
