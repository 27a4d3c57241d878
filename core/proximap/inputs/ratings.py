"""Which way `preferences` run. Rankings put the favourite lowest, but most ratings put it highest."""

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.options import ReadingOptions
from proximap.results import Notice

SAMPLE = 200  # The most raters that are examined.
RANKERS = 0.9  # The share of them whose values must be a ranking. A few may have made a slip.
# The longest rating scales in use run from -100 to 100, and a mark on a line is read to two decimals.
LONGEST_SCALE, DECIMALS = 200, 2
CHOICE = "Set `similarity=complement` if a higher value means more liked, or `similarity=none` if less."


def require_direction(table: Floats, options: ReadingOptions) -> None:
    """Refuse `preferences` that are not rankings, unless `similarity` says which way they run.

    A file's sender may never have thought about the direction.
    """
    if options.similarity is not None or table.ndim != 2:
        return
    sample = rules.recoded(_sample_of(table), options)
    if not ((sample < 0).any() or _are_rankings(sample)):  # A negative value has a refusal of its own.
        message = f"These `preferences` are not rankings, so they could run either way. {CHOICE}"
        raise InputError(message, field="similarity")


def notices_of_direction(table: Floats, options: ReadingOptions) -> list[Notice]:
    """Warn of values that are read as distances by default, but are as short and round as ratings."""
    if options.similarity is not None:
        return []
    sample = _sample_of(table)
    known = sample[np.isfinite(sample)]
    are_round = np.allclose(known, known.round(DECIMALS), rtol=1e-6, atol=0)  # They may have been float32.
    if not len(known) or not are_round or np.ptp(known) > LONGEST_SCALE or _are_rankings(sample):
        return []
    message = f"The values look like ratings, and each rater was put nearest its lowest ones. {CHOICE}"
    return [Notice("suspected_similarity", message)]


def _sample_of(table: Floats) -> Floats:
    return table[:: len(table) // SAMPLE + 1]


def _are_rankings(table: Floats) -> bool:
    rows = [known for row in table if len(known := np.sort(row[np.isfinite(row)])) > 1]
    return sum(_is_ranking(row, table.shape[1]) for row in rows) >= RANKERS * len(rows)


def _is_ranking(ordered: Floats, objects: int) -> bool:
    """Say whether sorted values are places among so many objects, counted from 0 or 1.

    Without ties, places may be missing. Ties share their first place, their last, or the mean of these.
    """
    if np.diff(ordered).all():
        return bool(ordered[0] >= 0 and ordered[-1] <= objects and not (ordered % 1).any())
    first, last = ordered.searchsorted(ordered, "left") + 1, ordered.searchsorted(ordered, "right")
    offsets = np.array([first, last, (first + last) / 2]) - ordered
    return bool(((offsets == 0).all(axis=1) | (offsets == 1).all(axis=1)).any())
