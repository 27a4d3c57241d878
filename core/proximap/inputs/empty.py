"""Rows of counts that are all zero."""

from collections.abc import Sequence

import numpy as np

from proximap.arrays import Integers, Reals
from proximap.inputs.tables import names_of
from proximap.options import COUNT_METRICS
from proximap.results import Notice


def empty_rows(points: Reals) -> Integers:
    return np.flatnonzero(~points.any(axis=1))


def notices_of_empty_rows(points: Reals, labels: Sequence[str] | None, metric: str) -> list[Notice]:
    if metric not in COUNT_METRICS or not len(empty := empty_rows(points)):
        return []
    message = (
        f"All counts are zero for {names_of(empty, labels)}. Under metric={metric} an empty row is at "
        "distance 1 from every row with counts, so its position means nothing, and it distorts the others. "
        "Leave out empty rows, or add a column of ones if emptiness is a likeness."
    )
    return [Notice("empty_objects", message)]
