"""The warning about rows of counts that are all zero."""

from collections.abc import Sequence

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.tables import name_of
from proximap.results import Notice

NAMED = 10


def notices_of_empty_rows(points: Floats, labels: Sequence[str] | None, metric: str) -> list[Notice]:
    if metric not in ("braycurtis", "jaccard") or not len(empty := np.flatnonzero(~points.any(axis=1))):
        return []
    names = ", ".join(name_of(row, labels) for row in empty[:NAMED])
    others = f" and {len(empty) - NAMED:,} more" if len(empty) > NAMED else ""
    message = (
        f"All counts are zero for {names}{others}. Under metric={metric} an empty row is at distance 1 from "
        "every row with counts, so its position means nothing, and it distorts the others. Leave out empty "
        "rows, or add a column of ones if emptiness is a likeness."
    )
    return [Notice("empty_objects", message)]
