"""The warning that `symmetrize` has averaged away much of the data."""

import numpy as np

from proximap.arrays import Floats
from proximap.results import Notice

# The skew-symmetric share of the sum of squares that gets a warning. δij and δji then differ by about 20%.
NOTABLE = 0.01


def asymmetric_share(one_way: Floats, other_way: Floats) -> float:
    """Return the skew-symmetric part's share of the sum of squares (Gower, 1977).

    A NaN takes the value of the other way round.
    """
    low, high = np.fmin(one_way, other_way), np.fmax(one_way, other_way)
    if not (largest := np.fmax.reduce(high, axis=None, initial=0)):
        return 0.0
    low, high = low / largest, high / largest
    return float(np.nansum((high - low) ** 2) / np.nansum(2 * (high**2 + low**2)))


def notice_of_asymmetry(share: float, names: str, one_way: float, other_way: float) -> Notice:
    message = (
        f"The two ways round differ, and were averaged. The differences hold {share:.1%} of the sum of "
        f"squares, which distances cannot show. The worst pair is {names}, with {one_way:g} and "
        f"{other_way:g}. Check it; to map one direction or measure alone, set `triangle` to `lower` or "
        "`upper` in place of `symmetrize`. For a square, include=drift draws the differences as arrows."
    )
    return Notice("asymmetric", message)
