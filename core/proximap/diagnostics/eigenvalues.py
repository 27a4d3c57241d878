"""`non_euclidean`: classical scaling met a large negative eigenvalue."""

from proximap.analyses.solved import Solved
from proximap.results import Notice

NOTABLE = 0.01  # Of the largest eigenvalue: more than rounded data gives.


def check(solved: Solved) -> Notice | None:
    result = solved.result
    lowest = result.spectrum.eigenvalues[-1] if result.spectrum else solved.solution.lowest_eigenvalue
    if result.eigenvalues is None or not -lowest > NOTABLE * result.eigenvalues[0] > 0:
        return None
    return Notice(
        "non_euclidean",
        "No Euclidean space holds these distances: a negative eigenvalue is at least "
        f"{-lowest / result.eigenvalues[0]:.1%} of the largest in size. Try method=auto, or a `correction`.",
    )
