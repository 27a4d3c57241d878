"""Rows and columns that sum up the others. An object may be called Total or Max, so the numbers decide."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from proximap.arrays import Floats

Statistic = Callable[..., Any]

STATISTICS: dict[str, Statistic] = {
    r"(grand |row |col(umn)? )?(totals?|sums?)|all|totale|summe|gesamt|suma|somme|итого": np.nansum,
    r"(row |col(umn)? )?(means?|averages?|avg)|mittelwert|moyenne|media|promedio": np.nanmean,
    r"median": np.nanmedian,
    r"sd|std|st(andard|d)?\.? ?dev(iation)?": partial(np.nanstd, ddof=1),
    r"min(imum)?": np.nanmin,
    r"max(imum)?": np.nanmax,
}
# These are also the names of countries and the like, so they count only beside others that are sure.
FURTHER_STATISTICS: dict[str, Statistic] = {
    r"n|count": lambda table, axis: np.isfinite(table).sum(axis),
    r"sem?|st(andard|d)?\.? ?err(or)?": lambda table, axis: (
        np.nanstd(table, axis, ddof=1) / len(table) ** 0.5
    ),
    r"var(iance)?": partial(np.nanvar, ddof=1),
    **{f"{share}%": partial(np.nanpercentile, q=share) for share in (25, 50, 75)},
}
NAMES = {re.compile(rf"(?:{name})[.:]?", re.IGNORECASE): each for name, each in STATISTICS.items()}
ADDITIVE = (np.nansum, np.nanmean)
TOTAL = "It seems to sum up the others. To keep it, pass keep_totals=true."
ROUNDED, EXACT = 0.05, 1e-6
FEWEST_PARTS = 5  # Fewer rows, such as 1, 2, 3 above 6, may add up by chance.


def statistic_named(name: str) -> Statistic | None:
    return next((statistic for pattern, statistic in NAMES.items() if pattern.fullmatch(name)), None)


def _any_statistic_named(name: str) -> Statistic | None:
    further = (
        each for pattern, each in FURTHER_STATISTICS.items() if re.fullmatch(pattern, name, re.IGNORECASE)
    )
    return statistic_named(name) or next(further, None)


def summarises(name: str, claimed: Floats, table: Floats) -> bool:
    """Tell whether `claimed` holds the named statistic of each column, or by any name its sum."""
    statistic = _any_statistic_named(name)
    with np.errstate(all="ignore"):
        if statistic is None:
            return _adds_up(claimed, table)
        known = np.isfinite(claimed) & (np.isfinite(table).sum(axis=0) > 1)
        if not known.any():
            return False
        claimed, table = (claimed, table) if known.all() else (claimed[known], table[:, known])
        actual = statistic(table, axis=0)
        if statistic in (np.nanmin, np.nanmax):
            return bool(np.allclose(actual, claimed, EXACT, 0))
        slack = ROUNDED * np.fmax(np.abs(actual), np.nanstd(table, axis=0))
        return bool(2 * (np.abs(actual - claimed) <= slack).sum() > len(claimed))


def _adds_up(claimed: Floats, table: Floats) -> bool:
    columns = np.flatnonzero(np.isfinite(claimed))
    if not all(math.isclose(np.nansum(table[:, at]), claimed[at], rel_tol=EXACT) for at in columns):
        return False
    # With fewer parts, the corner of a square or a cube would pass for a sum.
    return sum((np.abs(table[:, at]) > 0).sum() > 2 for at in columns) > 1


def summary_rows(table: Floats, names: list[str]) -> int:
    """Count the last rows that sum up those above them. `names` are those of the last few rows."""
    for count in range(min(len(names), len(table) - 2), 0, -1):
        rows = list(zip(names[-count:], table[-count:], strict=True))
        statistics = {statistic_named(name) for name, _ in rows}
        are_known = all(_any_statistic_named(name) for name, _ in rows)
        is_named = are_known and not statistics <= {np.nanmin, np.nanmax, None}
        may_be_sum = count == 1 and not are_known and len(table) > FEWEST_PARTS
        if (is_named or may_be_sum) and all(summarises(name, row, table[:-count]) for name, row in rows):
            return count
    return 0
