"""New objects that are not compared with every mapped one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.results import Notice
from proximap.solvers.orientation import spans


class Gaps(NamedTuple):
    """Of a block of new objects."""

    missing: int
    loose: list[int]  # The objects whose known partners leave a mirror image open.


def refuse_empty_rows(known: Any, field: str, fault: str, first: int = 0) -> None:
    """`first` is the number of the block's first row."""
    if not (has_any := known.any(axis=1)).all():
        row = first + int(has_any.argmin())
        raise InputError(f"`{field}`[{row}][0] {fault}", field=field, cell=(row, 0))


def gaps_in(rows: Floats, mapped: Floats, first: int) -> Gaps:
    if not np.isnan(rows.min()):
        return Gaps(0, [])
    known, dimensions = ~np.isnan(rows), mapped.shape[1]
    # The first few known objects usually span the map already, and are cheaper to test than all.
    loose = [
        first + int(row)
        for row in np.flatnonzero(~known.all(axis=1))
        if not (spans(mapped[(own := np.flatnonzero(known[row]))[: 4 * dimensions]]) or spans(mapped[own]))
    ]
    return Gaps(known.size - int(np.count_nonzero(known)), loose)


def notices_of_gaps(gaps: Sequence[Gaps], dimensions: int) -> list[Notice]:
    notices = []
    if missing := sum(block.missing for block in gaps):
        message = f"{missing} distances are missing or have weight zero, and were left out."
        notices.append(Notice("missing_pairs", message))
    if loose := [row for block in gaps for row in block.loose]:
        message = (
            f"The known objects of {len(loose)} new ones, such as row {loose[0]}, do not span {dimensions} "
            "dimensions, so a mirror image of the position fits as well."
        )
        notices.append(Notice("mirror_ambiguous", message))
    return notices
