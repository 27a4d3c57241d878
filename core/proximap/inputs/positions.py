"""Tables of positions, some of which are not known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.tables import read_numbers, refuse_cell


def read_positions(given: Any, field: str, labels: Sequence[str] | None = None) -> Floats:
    """Return positions as an array, with a row of NaN for each that is None or all missing.

    Refuse a row that is only partly missing.
    """
    if isinstance(given, list | tuple):
        width = next((len(row) for row in given if hasattr(row, "__len__")), 1)
        given = [[None] * width if row is None else row for row in given]
    rows = read_numbers(given, field, labels, gaps=True)
    refuse_cell(
        rows,
        lambda block: np.isnan(block) & ~np.isnan(block).all(axis=1, keepdims=True),
        field,
        "is missing. Give the whole row, or null for all of it.",
        labels,
    )
    return rows
