"""A standard rotation and reflection for a map, since stress does not depend on them."""

import numpy as np

from proximap.arrays import Floats

FLAT = 1e-13  # An axis shorter than this share of the longest holds only rounding.
TIE = 1e-12


def centred(coordinates: Floats) -> Floats:
    return np.asarray(coordinates - coordinates.mean(axis=0))


def on_principal_axes(coordinates: Floats) -> Floats:
    """A centred map, turned."""
    _, lengths, axes = np.linalg.svd(np.linalg.qr(coordinates, mode="r"))
    turned: Floats = coordinates @ axes.T
    turned[:, (lengths > FLAT * lengths[0]).sum() :] = 0
    return turned


def with_signs_fixed(coordinates: Floats) -> Floats:
    """Each axis's largest magnitude positive. The first wins a tie, and rounding does not break one."""
    sizes = np.abs(coordinates)
    leaders = (sizes >= sizes.max(axis=0) * (1 - TIE)).argmax(axis=0)
    leading = coordinates[leaders, np.arange(len(leaders))]
    return np.clip(coordinates * np.where(leading < 0, -1, 1), -np.abs(leading), np.abs(leading)) + 0.0


def displacements(coordinates: Floats, others: Floats) -> Floats:
    """How far each object lies from its place in another map, or in each of a stack of them.

    The maps are first given a radius of 1, and turned to match.
    """

    def standard(points: Floats) -> Floats:
        points = points - points.mean(axis=-2, keepdims=True)
        radius = np.sqrt(np.square(points).sum(axis=(-2, -1), keepdims=True) / len(coordinates))
        return np.asarray(points / np.where(radius, radius, 1))

    fixed, moving = standard(coordinates), standard(others)
    left, _, right = np.linalg.svd(moving.mT @ fixed)
    return np.asarray(np.linalg.norm(moving @ (left @ right) - fixed, axis=-1))


def spans(coordinates: Floats) -> bool:
    """Whether the points fill all the dimensions, so that a map and its mirror image differ on them."""
    moved = coordinates - coordinates[0]
    largest = np.abs(moved).max()
    return bool(largest and np.linalg.matrix_rank(moved / largest, rtol=1e-8) == coordinates.shape[1])
