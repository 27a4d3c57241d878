"""Data that fits in the dimensions, whose classical map needs no search."""

import numpy as np

from proximap.pairs.listed import as_dense
from proximap.solvers.lbfgs import NEGLIGIBLE_STRESS
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.state import ROUGH, Search
from proximap.solvers.starts import classical_start, jittered

SPARE = 8  # A sample has about so many more objects than there are dimensions.
FLAT = 1e-5  # Its further eigenvalues must be below this share of the largest.


def reduce(search: Search) -> Minima | None:
    """Return the classical map, if it fits a sample of the objects and then all of them."""
    options, dimensions = search.options, search.options.dimensions
    if options.init != "classical" or (options.starts or 1) > 1 or search.model.pairs.missing:
        return None
    pairs = as_dense(search.model.pairs)
    step = max(pairs.size // (dimensions + SPARE), 1)
    squares = np.square(pairs.values[::step, : pairs.size : step] * np.float64(pairs.unit))
    np.fill_diagonal(squares, 0)
    values = np.linalg.eigvalsh(squares[0] + squares[:, :1] - squares)
    if max(-values[0], values[:-dimensions].max(initial=0)) > FLAT * values[-1]:
        return None
    outcome = Outcome(jittered(classical_start(pairs, dimensions, search.run), pairs, options.seed))
    search.descend(outcome, ROUGH, "start", 3, pairs)
    return search.minima([outcome], 1) if outcome.stress <= NEGLIGIBLE_STRESS * pairs.norm else None
