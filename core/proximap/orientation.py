"""A standard rotation and reflection for a map, since stress does not depend on them."""

import numpy as np

from proximap.arrays import Floats

FLAT = 1e-13  # An axis shorter than this share of the longest holds only rounding.
TIE = 1e-12


def centred(coordinates: Floats) -> Floats:
    return np.asarray(coordinates - _by_axis(coordinates).sum(axis=1) / len(coordinates))


def on_principal_axes(coordinates: Floats) -> Floats:
    """Turn a centred map onto its principal axes."""
    _, lengths, axes = np.linalg.svd(coordinates, full_matrices=len(coordinates) < coordinates.shape[1])
    turned: Floats = coordinates @ axes.T
    turned[:, np.count_nonzero(lengths > FLAT * lengths[0]) :] = 0
    return turned


def with_signs_fixed(coordinates: Floats) -> Floats:
    """Flip axes so that each one's largest magnitude is positive.

    The first object wins a tie, and rounding does not break one.
    """
    sizes = np.abs(axes := _by_axis(coordinates))
    leaders = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - TIE)).argmax(axis=1)
    leading = axes[np.arange(len(axes)), leaders][:, None]
    signed, bound = axes * np.copysign(1, leading), np.abs(leading)
    return np.asarray(np.add(np.minimum(np.maximum(signed, -bound), bound).T, 0.0, order="C"))


def in_standard_pose(coordinates: Floats) -> Floats:
    """Centre a map, turn it onto its principal axes, and fix their signs."""
    return with_signs_fixed(on_principal_axes(centred(coordinates)))


def best_rotations(products: Floats) -> Floats:
    """Return for each XᵀY of a stack the turn or reflection that takes X nearest to Y (Schönemann, 1966)."""
    left, _, right = np.linalg.svd(products)
    return np.asarray(left @ right)


def displacements(coordinates: Floats, others: Floats) -> Floats:
    """Measure how far each object lies from its place in another map, or in each of a stack of them.

    The maps are first given a radius of 1, and turned to match.
    """

    def standard(points: Floats) -> Floats:
        axes = _by_axis(points)
        axes = axes - axes.sum(axis=-1, keepdims=True) / len(coordinates)
        radii = np.sqrt(np.einsum("...ij,...ij->...", axes, axes) / len(coordinates))
        axes *= (1 / np.maximum(radii, 1e-300))[..., None, None]
        return np.asarray(axes)

    fixed, moving = standard(coordinates), standard(others)
    gaps = best_rotations(fixed @ moving.mT) @ moving
    gaps -= fixed
    return np.asarray(np.sqrt(np.einsum("...ij,...ij->...j", gaps, gaps)))


def first_alike(maps: Floats, far: float) -> list[int]:
    """Group a stack of maps by likeness, and return for each map the index of its group's first.

    A map joins the first group from whose first map its mean displacement is at most `far`.
    """
    leaders = np.full(len(maps), -1)
    for index in range(len(maps)):
        if leaders[index] < 0:
            leaders[(leaders < 0) & (displacements(maps[index], maps).mean(axis=1) <= far)] = index
            leaders[index] = index
    return list(leaders.tolist())


def spans(coordinates: Floats) -> bool:
    """Say whether the points fill all the dimensions, so that a map and its mirror image differ on them."""
    moved = coordinates - coordinates[0]
    largest = np.abs(moved).max()
    return bool(largest and np.linalg.matrix_rank(moved / largest, rtol=1e-8) == coordinates.shape[1])


def _by_axis(coordinates: Floats) -> Floats:
    """Return a map with a row for each axis, since numpy reduces rows many times faster than columns."""
    return np.ascontiguousarray(coordinates.mT)
