"""The steps of `preprocess`, as in vegan's `decostand`. They take rows without negative values.

After `rarefy` an array may have an axis of draws between its rows and its columns. Every later step then
treats each draw as a table of its own.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.options import ReadingOptions, Step
from proximap.pairs.rarefying import Rarefying, default_depth, draw_count
from proximap.runtime.run import Run, blocks


def _relative(rows: Floats) -> Floats:
    """Divide each row by its sum.

    An empty row stays empty: `prepare` refuses one, but a resample of the features may have some.
    """
    totals = rows.sum(axis=-1, keepdims=True)
    return np.asarray(rows / np.where(totals, totals, 1))


def _centred_log_ratios(rows: Floats, pseudocount: float) -> Floats:
    logs = np.log(rows + pseudocount)
    return np.asarray(logs - logs.mean(axis=-1, keepdims=True))


BY_ROW: dict[Step, Callable[[Floats], Floats]] = {
    "relative": _relative,
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "presence": np.sign,
    "hellinger": lambda rows: np.sqrt(_relative(rows)),
}


def are_counts(table: Reals) -> bool:
    """Tell whether all values are whole numbers, and none is negative."""
    parts = (table[first:last] for first, last in blocks(*table.shape))
    return all((np.abs(np.rint(part)) == part).all() for part in parts)


@dataclass(frozen=True)
class Preprocessing:
    """The steps of `preprocess` with the mapped table's statistics, so that any row can pass them alone."""

    steps: tuple[Step, ...] = ()
    maxima: tuple[Floats, ...] = ()  # Of the columns, as each `wisconsin` step finds them.
    pseudocount: float = 1.0
    rarefying: Rarefying | None = None  # It comes before `steps`.

    @classmethod
    def fitted(
        cls, points: Reals, options: ReadingOptions, run: Run | None = None, scales: Floats | None = None
    ) -> Self:
        """Fit the options' steps to a table. With `run`, its rows are drawn once, on all threads.

        The first rows of `scales` replace the maxima of the `wisconsin` steps, where they are not NaN.
        """
        fitted = cls()
        for step in options.count_steps:
            if step == "rarefy":
                fitted = cls(rarefying=_rarefying(points, options, run))
                continue
            if step == "wisconsin":
                maxima = fitted._column_maxima(points)
                given = maxima if scales is None else scales[len(fitted.maxima)]
                fitted = replace(fitted, maxima=(*fitted.maxima, np.where(np.isnan(given), maxima, given)))
            if step == "clr":
                fitted = replace(fitted, pseudocount=options.pseudocount or fitted._pseudocount(points))
            fitted = replace(fitted, steps=(*fitted.steps, step))
        return fitted

    @property
    def draws(self) -> int:
        return self.rarefying.draws if self.rarefying else 1

    def __call__(self, given: Reals) -> Floats:
        rows = self.rarefying(given) if self.rarefying else given.astype(np.float64, copy=False)
        maxima = iter(self.maxima)
        for step in self.steps:
            if step == "wisconsin":
                rows = _relative(rows / next(maxima))
            elif step == "clr":
                rows = _centred_log_ratios(rows, self.pseudocount)
            else:
                rows = BY_ROW[step](rows)
        return rows

    def in_blocks(self, points: Reals) -> Iterator[Floats]:
        """Yield the rows after the steps, a few at a time."""
        return (self(points[first:last]) for first, last in blocks(len(points), points.shape[1] * self.draws))

    def _column_maxima(self, points: Reals) -> Floats:
        """Return each column's maximum after the steps so far.

        It is infinite for an empty column, which gives no scale, and so counts as empty in new rows too.
        """
        maxima = np.max([rows.max(axis=0) for rows in self.in_blocks(points)], axis=0)
        return np.where(maxima, maxima, np.inf)

    def _pseudocount(self, points: Reals) -> float:
        """Return what `clr` adds: 1 if the steps so far leave counts, else half the least positive value."""
        # Rarefied counts are whole but for the shallow rows, which should not change the others' distances.
        parts = self.in_blocks(points) if self.steps else [points]
        found = [
            (are_counts(rows.reshape(len(rows), -1)), float(rows.min(initial=np.inf, where=rows > 0)))
            for rows in parts
        ]
        are_whole, smallest = zip(*found, strict=True)
        return 1.0 if all(are_whole) else max(min(smallest) / 2, sys.float_info.min)


def _rarefying(points: Reals, options: ReadingOptions, run: Run | None) -> Rarefying:
    seed = getattr(options, "seed", 0)  # A problem that is only scored may have none.
    rarefying = Rarefying(options.depth or default_depth(points), draw_count(*points.shape), seed)

    def draw(block: tuple[int, int]) -> None:
        for row in points[slice(*block)]:
            rarefying.draw(row, keep=True)

    if run:
        run.map(draw, blocks(len(points), points.shape[1] * rarefying.draws))
    return rarefying
