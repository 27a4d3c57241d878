"""A phylogeny as UniFrac sees it (Lozupone and Knight, 2005): a column for each branch.

The weighted distance is then Manhattan's, and the unweighted one Jaccard's.

The weighted distance is not normalised, as in QIIME 2.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.runtime.run import blocks


@dataclass(frozen=True)
class Branches:
    """The branches of a tree, each with its length and the range of tips below it.

    Tips are numbered in the order of the Newick text, so the tips below a branch are a range.
    """

    tips: Integers  # The tip of each column of `points`.
    starts: Integers
    ends: Integers
    lengths: Floats

    @classmethod
    def pruned(cls, tips: Integers, starts: Integers, ends: Integers, lengths: Floats) -> Self:
        """Return the branches that lead to `tips`, with branches that lead to the same tips merged."""
        used = np.unique(tips)
        starts, ends = used.searchsorted(starts), used.searchsorted(ends)
        leads = starts < ends
        spans, places = np.unique(starts[leads] * (len(used) + 1) + ends[leads], return_inverse=True)
        joined = np.bincount(places, lengths[leads]).astype(np.float64)
        return cls(used.searchsorted(tips), *np.divmod(spans, len(used) + 1), joined)

    def taking(self, columns: Integers) -> Self:
        """Return the branches for a table of these columns, which may repeat."""
        return replace(self, tips=self.tips[columns])

    def columns_of(self, rows: Floats, *, weighted: bool) -> Floats:
        """Return each branch's length times the share of a row's reads below it, or times their presence."""
        order, lows, highs = self._spans
        table = rows.reshape(-1, rows.shape[-1])
        columns = np.empty((len(table), len(self.lengths)))
        for first, last in blocks(*table.shape, 5e4):  # Small enough to stay in the cache.
            part, sums = table[first:last].take(order, axis=1), np.zeros((last - first, len(order) + 1))
            np.cumsum(part if weighted else part > 0, axis=1, out=sums[:, 1:])
            below = sums.take(highs, axis=1) - sums.take(lows, axis=1)
            shares = below / np.where(sums[:, -1:], sums[:, -1:], 1) if weighted else below > 0
            np.multiply(shares, self.lengths, out=columns[first:last])
        return columns.reshape(*rows.shape[:-1], -1)

    @cached_property
    def _spans(self) -> tuple[Integers, Integers, Integers]:
        """The column indices sorted by tip, and where each branch's columns begin and end in that order."""
        tips = self.tips[order := self.tips.argsort(kind="stable")]
        return order, tips.searchsorted(self.starts), tips.searchsorted(self.ends)
