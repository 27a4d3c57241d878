"""The steps of `preprocess`, as in vegan's `decostand`. They take rows without negative values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.options import Step
from proximap.runtime.run import blocks


def _relative(rows: Floats) -> Floats:
    """An empty row stays empty. `prepare` refuses one, but a resample of the features may have some."""
    totals = rows.sum(axis=1, keepdims=True)
    return np.asarray(rows / np.where(totals, totals, 1))


def _centred_log_ratios(rows: Floats) -> Floats:
    logs = np.log1p(rows)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


BY_ROW: dict[Step, Callable[[Floats], Floats]] = {
    "relative": _relative,
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "presence": np.sign,
    "hellinger": lambda rows: np.sqrt(_relative(rows)),
    "clr": _centred_log_ratios,
}


@dataclass(frozen=True)
class Preprocessing:
    """Steps with what they took from the mapped table, so that any row can go through them on its own."""

    steps: tuple[Step, ...] = ()
    maxima: tuple[Floats, ...] = ()  # Of the columns, as each `wisconsin` step finds them.

    @classmethod
    def fitted(cls, points: Reals, steps: Sequence[Step]) -> Self:
        fitted = cls()
        for step in steps:
            maxima = (fitted._column_maxima(points),) if step == "wisconsin" else ()
            fitted = cls((*fitted.steps, step), fitted.maxima + maxima)
        return fitted

    def __call__(self, rows: Reals) -> Floats:
        rows, maxima = rows.astype(np.float64, copy=False), iter(self.maxima)
        for step in self.steps:
            rows = _relative(rows / next(maxima)) if step == "wisconsin" else BY_ROW[step](rows)
        return rows

    def _column_maxima(self, points: Reals) -> Floats:
        """Infinite for an empty column, which gives no scale, and so counts as empty in new rows too."""
        parts = [self(points[first:last]).max(axis=0) for first, last in blocks(*points.shape)]
        maxima = np.max(parts, axis=0)
        return np.where(maxima, maxima, np.inf)
