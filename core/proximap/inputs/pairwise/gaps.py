"""Checks on missing pairs: the known ones must connect all objects, and should fix each one's position."""

import numpy as np

from proximap.errors import InputError
from proximap.inputs.tables import name_of
from proximap.objectives.fixed import Fixed
from proximap.pairs.base import PairSet
from proximap.pairs.graph import groups_of
from proximap.results import Notice


def check_connected(pairs: PairSet, labels: list[str] | None, fixed: Fixed | None) -> None:
    """Fixed points count as connected to each other."""
    groups = groups_of(pairs, fixed.objects if fixed else None)
    if groups.any():
        members = np.sort(np.unique(groups, return_index=True)[1])
        names = ", ".join(name_of(member, labels) for member in members[:12])
        raise InputError(
            f"The known pairs do not connect all objects: they fall into {len(members):,} groups, those of "
            f"{names}{' and others' if len(members) > 12 else ''}. Add pairs between the groups, give each "
            "some `fixed` points, or map each by itself."
        )


def notices_of_gaps(
    pairs: PairSet, labels: list[str] | None, dimensions: int, fixed: Fixed | None
) -> list[Notice]:
    total = pairs.known + pairs.missing
    message = f"{pairs.missing} of {total} pairs are missing or have weight zero, and were left out."
    notices = [Notice("missing_pairs", message)]
    loose = np.flatnonzero(pairs.degrees <= min(dimensions, pairs.size - 2))
    if len(loose := loose[~fixed.mask[loose]] if fixed else loose):
        message = (
            f"{len(loose)} objects, such as {', '.join(name_of(index, labels) for index in loose[:5])}, have "
            f"fewer than {dimensions + 1} known pairs, so other positions would fit them as well."
        )
        notices.append(Notice("too_few_pairs", message))
    return notices
