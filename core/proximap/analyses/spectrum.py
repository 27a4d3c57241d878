"""All eigenvalues of a classical map, and the shares of them that it shows."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.results import Spectrum
from proximap.solvers.classical import all_eigenvalues, shares_of


def analyse(solved: Solved) -> Spectrum:
    leading = solved.solution.eigenvalues
    assert leading is not None  # The options allow it only for classical maps.
    values = all_eigenvalues(solved.task, solved.solution.additive_constant or 0.0, solved.run)
    positive, absolute = float(values.clip(0).sum()), float(np.abs(values).sum())
    shown = leading.clip(0).sum(keepdims=True)
    fits = np.concatenate([shares_of(shown, absolute), shares_of(shown, positive)])
    return Spectrum(values, shares_of(leading, positive), fits)
