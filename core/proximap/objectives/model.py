"""The stress that a problem's options define: its weighting and its transform."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array

from proximap.arrays import Integers
from proximap.inputs import limits
from proximap.inputs.problem import Problem
from proximap.kernels.transforms import INTERVAL, PRIMARY, RATIO, SECONDARY
from proximap.objectives.weighting import weighted
from proximap.options import ModelOptions
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.runtime.run import Run


@dataclass(frozen=True)
class Model:
    pairs: PairSet  # Their stress is that of a ratio fit.
    objective: PairSet  # Their stress is the one asked for. The same for `ratio`.
    places: Integers | None = None  # Where objects must share a position, each one's.

    def merged(self) -> "Model":
        """The model with one object for each place. Its stress is lower by a constant."""
        if self.places is None:
            return self
        listed, size = Listed.listing(self.pairs), int(self.places.max()) + 1
        listed = listed.taking(self.places[listed.first] != self.places[listed.second])
        ends = np.sort([self.places[listed.first], self.places[listed.second]], axis=0)[::-1]
        weights = listed.weigh(np.ones(listed.known))
        sums = (
            coo_array((weights + 1j * weights * listed.values, tuple(ends)), shape=(size, size))
            .tocsr()
            .tocoo()
        )
        first, second = (side.astype(np.uint32) for side in sums.coords)
        merged = replace(listed, size=size, first=first, second=second, weights=sums.data.real.copy())
        merged = replace(merged, values=sums.data.imag / sums.data.real)
        if not isinstance(self.objective, Listed) or self.objective.kind == RATIO:
            return Model(best := _best_form(merged), best)
        # A transform needs each pair's own value, so the list keeps them all.
        fitted = self.objective
        ends = self.places.astype(np.uint32)
        return Model(
            _best_form(merged),
            replace(fitted, size=size, first=ends[fitted.first], second=ends[fitted.second]),
        )


def model_of(problem: Problem, run: Run) -> Model:
    pairs, options, places = _pairs_of(problem, run), problem.options, None
    if options.weighting:
        pairs, places = weighted(Listed.listing(pairs), options.weighting)
    if options.transform == "ratio" or not pairs.known:
        return Model(best := _best_form(pairs), best, places)
    return Model(_best_form(pairs), Listed.listing(pairs).fitted_by(_kind_of(options)), places)


def _pairs_of(problem: Problem, run: Run) -> PairSet:
    if problem.cloud is None:
        assert problem.pairs is not None
        return problem.pairs
    counted = problem.pairs
    if not isinstance(counted, Dense):
        return problem.cloud.dense(slice(None), run)
    values = problem.cloud.square(slice(None), run)[0] + counted.values  # Zero, or NaN for a pair left out.
    length = float(np.nanmax(values)) or 1.0
    return replace(counted, values=values, unit=1 / length, length=length)


def _best_form(pairs: PairSet) -> PairSet:
    if limits.is_sparse(pairs.size, pairs.known):
        return Listed.listing(pairs)
    return pairs.as_dense() if isinstance(pairs, Listed) else pairs


def _kind_of(options: ModelOptions) -> int:
    return (
        INTERVAL if options.transform == "interval" else PRIMARY if options.ties == "primary" else SECONDARY
    )
