"""Tests of whether values are similarities: large where objects are alike.

Two scores are combined. The row score correlates each value with the distance between its two rows. The
triangle score is the mean product of the sides of triangles, after a term for each object is taken out. For a
few objects, values are also suspected if their complement fits a plane almost exactly while they themselves
do not fit three dimensions. Separate tests find a diagonal that was read as pairs, and identities such as
those of genomes. The scores cannot judge very few objects, nor a long list of random pairs with few
triangles.
"""

import math

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.values import ROUNDING

FEWEST_PAIRS = 10  # Five objects have this many. With fewer, any pattern can arise by chance.
# By the number of pairs, how far below zero the triangle score must be. Under 1% of random data sets pass
# both this and the test of the row score.
NEEDED = {10: 1.7, 15: 2.0, 28: 2.6, 66: 3.0, 300: 4.0}
# The mean number of triangles that a known pair is in. Below the first, the pairs may be those of a lattice;
# from the second on, they are not.
FEWEST_SHARED, AMPLY_SHARED = 2.25, 8
# Sizes for which we also test whether the complement fits a plane. Five objects fit one by chance, and from
# ten on the scores suffice.
PLANAR_SIZES = range(6, 10)
PLANAR = 3e-4  # The misfit of points on a plane whose distances have an error of about 1%.
OFFSETS = np.geomspace(0.01, 2, 40)  # Additive constants to try, as multiples of the values' range.
# Among four points on a plane, the least distance is at most this share of the largest.
EVEN = math.sqrt(0.5)
MOST_BROKEN = 0.05  # The share of triangles in which measured distances may break the inequality.


def behaves_like_similarities(square: Floats) -> bool:
    """Return whether the values of a small symmetric square, NaN where unknown, look like similarities.

    The row and triangle scores are about standard normal for noise, positive for distances and negative for
    similarities. Neither is enough alone: distances around a hub have a negative row score, and distances
    with an outlier a negative triangle score.
    """
    known = ~np.isnan(square)
    pairs, largest = np.count_nonzero(known) / 2, np.fmax.reduce(square, axis=None, initial=0)
    if pairs < FEWEST_PAIRS or not largest:
        return False
    values = square / largest
    centred, counted = np.where(known, values - values[known].mean(), 0), known.astype(np.float64)
    if (rows := _row_score(centred, counted)) >= 0:
        return False
    triangles = _triangle_score(centred, counted)
    needed = np.interp(pairs, list(NEEDED), list(NEEDED.values()))
    is_plain = bool(rows < -2 and triangles < -needed and rows + triangles < -needed - 3)
    if known.sum() < square.size - len(square):
        return is_plain and not _may_be_a_lattice(centred, counted)
    if len(square) >= PLANAR_SIZES.stop:
        return is_plain
    if _misfit(values, 3) < PLANAR:  # Distances as they stand, such as those of an octahedron.
        return False
    if is_plain or len(square) not in PLANAR_SIZES or triangles > -1:
        return is_plain
    return _misfit((1 - values) / np.ptp(values[known]) + OFFSETS[:, None, None], 2) < PLANAR


def looks_like_identities(square: Floats) -> bool:
    """Return whether all values lie just below 1 or 100, and their complements behave like distances.

    Any values so even keep the triangle inequality, which leaves the scores above nothing to see in a few
    objects. But their complements need not keep it, and those of saturated or random distances do not.
    """
    values = square[np.triu_indices(len(square), 1)]
    if len(square) < 4 or np.isnan(values).any() or np.ptp(values) <= ROUNDING * values.max():
        return False
    ceiling = 1 if values.max() <= 1 else 100
    if not EVEN * ceiling < values.min() <= values.max() <= ceiling:
        return False
    lacking = np.nan_to_num(ceiling - square)
    # A triangle breaks the inequality on at most one side, which is counted both ways round.
    broken = np.count_nonzero(lacking[:, :, None] > lacking[:, None] + lacking + ROUNDING * ceiling) / 2
    return bool(broken <= MOST_BROKEN * math.comb(len(square), 3))


def edge_is_diagonal(square: Floats) -> bool:
    """Return whether the pairs (i, i + 1) are the largest, as if a similarity diagonal was read as pairs."""
    edge, rest = square.diagonal(1), square[np.triu_indices(len(square), 2)]
    rest = rest[~np.isnan(rest)]
    if len(edge) < 3 or not len(rest) or not edge.min() >= rest.max():
        return False
    # Saturated distances tie with the edge too, and a short uneven edge may be the largest by chance.
    is_even = np.ptp(edge) <= ROUNDING * edge.max()
    return bool(np.mean(rest == edge.min()) < 0.25 and (is_even or len(edge) >= 5))


def _row_score(centred: Floats, known: Floats) -> float:
    """Return a z-score for the correlation of each value with the distance between its two rows.

    Close objects have similar rows, so it is positive for distances.
    """
    shared, squares = known @ known, centred**2 @ known
    usable = (known > 0) & (shared >= 2)
    if np.count_nonzero(usable) / 2 < FEWEST_PAIRS:
        return 0.0
    gaps = np.sqrt(np.maximum(squares + squares.T - 2 * centred @ centred, 0)[usable] / shared[usable])
    return _correlation_score(centred[usable], gaps) / 1.55  # 1.55 is its deviation on random data.


def _may_be_a_lattice(centred: Floats, known: Floats) -> bool:
    """Return whether the known pairs may be the near pairs of a grid or strip.

    Both scores mislead on such data, where a far pair's partners lie between its two objects. There a pair is
    in few triangles, or the pairs with the smallest values share the most partners.
    """
    degrees, is_known = known.sum(axis=1), known > 0
    shared = (known @ known)[is_known]
    if shared.mean() < FEWEST_SHARED:
        return True
    overlaps = shared / np.add.outer(degrees, degrees)[is_known]
    return bool(shared.mean() < AMPLY_SHARED) and _correlation_score(centred[is_known], overlaps) < -2


def _correlation_score(first: Floats, second: Floats) -> float:
    """Return the correlation of two arrays as Fisher's z-score, given that they hold each pair twice."""
    first, second = first - first.sum() / len(first), second - second.sum() / len(first)
    squares = first @ first, second @ second
    if min(squares) < len(first) * ROUNDING**2:
        return 0.0
    correlation = first @ second / math.sqrt(math.prod(squares))
    return math.atanh(min(max(correlation, -0.9999), 0.9999)) * math.sqrt(len(first) / 2)


def _triangle_score(centred: Floats, known: Floats) -> float:
    """Return a z-score from the products of triangles' centred sides, which is positive for distances.

    Two objects close to a third are close to each other, so for distances the product itself is negative. A
    term for each object is first taken off the sides, which leaves nothing of a star's d(i, j) = a(i) + a(j).
    """
    terms = np.linalg.lstsq(known + np.diag(known.sum(axis=1)), centred.sum(axis=1))[0]
    sides = (centred - terms[:, None] - terms) * known
    deviation, triangles = math.sqrt(np.sum(sides**2) / known.sum()), np.vdot(known @ known, known) / 6
    if deviation < ROUNDING:
        return 0.0
    return float(-np.vdot(sides @ sides, sides) / 6 / math.sqrt(triangles) / deviation**3)


def _misfit(squares: Floats, dimensions: int) -> float:
    """Return the share of squared eigenvalues that classical scaling leaves out; for a stack, the lowest."""
    centring = np.eye(squares.shape[-1]) - 1 / squares.shape[-1]
    eigenvalues = np.linalg.eigvalsh(-centring @ np.nan_to_num(squares) ** 2 @ centring) ** 2
    return float(np.min(eigenvalues[..., :-dimensions].sum(axis=-1) / eigenvalues.sum(axis=-1)))
