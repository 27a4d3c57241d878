"""Checks on missing pairs: the known ones must connect all objects, and should fix each one's position."""

import numpy as np

from proximap.constraints.fixed import Fixed
from proximap.errors import InputError
from proximap.inputs.tables import name_of, names_of
from proximap.options import ReadingOptions
from proximap.pairs.base import PairSet
from proximap.pairs.graph import groups_of
from proximap.results import Notice


def check_connected(pairs: PairSet, labels: list[str] | None, fixed: Fixed | None) -> None:
    """Refuse pairs that do not connect all objects. Fixed points count as connected to each other."""
    groups = groups_of(pairs, fixed.objects if fixed else None)
    if groups.any():
        is_alone = (np.bincount(groups)[groups] == 1) & (True if fixed is None else ~fixed.mask)
        if len(np.unique(groups[~is_alone])) == 1:
            names, is_one = names_of(np.flatnonzero(is_alone), labels), is_alone.sum() == 1
            raise InputError(
                f"{names} {'has' if is_one else 'have'} no distance to any other object. "
                f"Leave {'it' if is_one else 'them'} out, or add a distance."
            )
        members = np.sort(np.unique(groups, return_index=True)[1])
        names = ", ".join(name_of(member, labels) for member in members[:12])
        raise InputError(
            f"The known pairs do not connect all objects: they fall into {len(members):,} groups, those of "
            f"{names}{' and others' if len(members) > 12 else ''}. Add pairs between the groups, give each "
            "some `fixed` points, or map each by itself."
        )


def notices_of_blanks(blanks: int, total: int, options: ReadingOptions, what: str = "pairs") -> list[Notice]:
    """Warn of `blanks` among `total` values, unless the data or the options show that gaps are intended."""
    if not 0 < blanks < total / 2 or options.missing_values or options.fills_pairs:
        return []
    return [Notice("missing_pairs", f"{blanks:,} of {total:,} {what} are missing, and were left out.")]


def notices_of_loose_objects(
    pairs: PairSet, labels: list[str] | None, dimensions: int, fixed: Fixed | None
) -> list[Notice]:
    """Warn of the free objects that have too few pairs to fix their position."""
    loose = np.flatnonzero(pairs.degrees <= min(dimensions, pairs.size - 2))
    if not len(loose := loose[~fixed.mask[loose]] if fixed else loose):
        return []
    message = (
        f"There are fewer than {dimensions + 1} known pairs for {names_of(loose, labels)}, so other "
        "positions would fit as well."
    )
    return [Notice("too_few_pairs", message)]
