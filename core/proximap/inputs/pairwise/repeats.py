"""Combining the repeated measurements of a pair.

A pair gets the mean of its values, weighted by any `weights`, without those that stray far from its median.
The typical deviation is the median over all repeats in the list. The two ways round count as repeats too. The
pair keeps the mean of its weights, not their sum, since a link's errors seldom average out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from proximap.arrays import Floats, Integers

STRAY = 5  # A measurement is left out if it is so many typical deviations from its pair's median.


@dataclass(frozen=True)
class Repeats:
    """A list's entries grouped by pair: `entries` sorted into one run for each pair, and each run's start."""

    entries: Integers
    starts: Integers

    @cached_property
    def counts(self) -> Integers:
        return np.diff(self.starts, append=len(self.entries))

    @property
    def exist(self) -> bool:
        return len(self.starts) < len(self.entries)

    def extremes(self, column: Floats) -> tuple[Floats, Floats]:
        """Return each pair's lowest and highest value, ignoring NaN."""
        values = column[self.entries]
        return np.fmin.reduceat(values, self.starts), np.fmax.reduceat(values, self.starts)

    def means(self, column: Floats, weights: Floats | None = None) -> Floats:
        """Return each pair's weighted mean, or NaN if it has no weight.

        Equal values give that value exactly.
        """
        values = column[self.entries]
        if not self.exist:
            return values
        weights = np.ones(len(values)) if weights is None else weights[self.entries]
        low, high = self.extremes(column)
        with np.errstate(invalid="ignore"):
            weights = weights / np.maximum.reduceat(weights, self.starts).repeat(self.counts)
        shares = weights / np.add.reduceat(weights, self.starts).repeat(self.counts)
        return np.add.reduceat(values * shares, self.starts).clip(low, high)

    def agreeing(self, column: Floats) -> np.ndarray:
        """Mark the entries of the list that lie near their pair's median. Of two measurements both do."""
        values, agrees = column[self.entries], np.ones(len(column), bool)
        if self.counts.max(initial=0) < 3:
            return agrees
        pairs = np.arange(len(self.starts)).repeat(self.counts)
        ordered = values[np.lexsort((values, pairs))]
        low, high = (ordered[self.starts + (self.counts - offset) // 2][pairs] for offset in (1, 0))
        deviations = np.abs(values - (low / 2 + high / 2))
        if deviations.any():
            # Every odd run has one deviation of zero, which says nothing of the noise.
            typical = np.median(
                np.sort(deviations[self.counts[pairs] > 1])[(self.counts[self.counts > 1] % 2).sum() :]
            )
            agrees[self.entries] = (deviations <= STRAY * typical) | (values == low) | (values == high)
        return agrees
