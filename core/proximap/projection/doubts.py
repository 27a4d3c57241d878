"""The new objects whose positions are not to be trusted, and the warnings that name them."""

from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Integers
from proximap.inputs.tables import names_of
from proximap.projection.faults import Faults
from proximap.results import Doubt, Notice, WarningCode

UNPLACED = (
    " An object without any has null coordinates, as has an empty row of features or, on a classical map, a "
    "row with a gap."
)


class Evidence(NamedTuple):
    """What placing has found out about each new object."""

    known: Integers  # How many distances it has.
    is_mirrored: np.ndarray
    is_contested: np.ndarray
    is_shut_out: np.ndarray
    is_far: np.ndarray

    @classmethod
    def of(cls, count: int) -> Self:
        """Return blank evidence for `count` objects, none of which is placed yet."""
        return cls(np.zeros(count, np.int64), *np.zeros((4, count), bool))


def doubts_of(
    evidence: Evidence, dimensions: int, labels: list[str] | None, faults: Faults | None
) -> tuple[list[Doubt], list[Notice]]:
    """List the doubts in order of object, and give a warning for each code among them."""
    known, doubts, notices = evidence.known, list[Doubt](), list[Notice]()

    def doubt(code: WarningCode, holds: np.ndarray, before: str, after: str) -> None:
        if len(objects := np.flatnonzero(holds)):
            doubts.extend(Doubt(row, code) for row in objects.tolist())
            notices.append(Notice(code, f"{before} {names_of(objects, labels)}{after}"))

    is_valid = np.ones(len(known), bool)
    if faults:
        is_valid[faults.rows] = False
        doubt(
            "invalid_values",
            ~is_valid,
            "A value that is not allowed left null coordinates for",
            f". {faults.first}",
        )
    doubt(
        "too_few_pairs",
        (known <= dimensions) & is_valid,
        f"Fewer than {dimensions + 1} distances can be used of",
        ", so other positions would fit as well." + ("" if known[is_valid].all() else UNPLACED),
    )
    doubt(
        "mirror_ambiguous",
        # With fewer distances there are more places than two, and a bad fit is as bad on either side.
        evidence.is_mirrored & (known >= dimensions) & ~evidence.is_far,
        "The mapped objects that hold",
        f" lie about in one {('place', 'line', 'line or plane')[min(dimensions, 3) - 1]}, so a mirror image "
        "fits as well. Add a distance to an object that lies well apart from those, or rule out the other "
        "places with `box_min` or `box_max`.",
    )
    doubt(
        "undetermined",
        # Where a mirror image fits, it is also among the places that a search without one distance finds.
        evidence.is_contested & ~evidence.is_mirrored & ~evidence.is_far,
        "The distances of",
        " disagree, and are too few to tell which is wrong: with another one set aside, another place fits "
        "as well. Measure more.",
    )
    doubt(
        "outside_box",
        evidence.is_shut_out,
        "A place outside the box fits far better than any inside for",
        ". Check `box_min` and `box_max`, and that they are in the map's frame and unit.",
    )
    doubt(
        "far_from_map",
        evidence.is_far,
        "No place on the map suits",
        ". Such an object is unlike any mapped one, or its values have another unit or meaning than the "
        "map's, so its position says little.",
    )
    return sorted(doubts, key=lambda each: each.object), notices
