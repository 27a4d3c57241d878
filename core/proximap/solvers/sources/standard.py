"""The standard form of a fit to several sources. X·A with weights A⁻¹·W_k would fit just as X with W_k."""

import numpy as np

from proximap.arrays import Floats, Reals
from proximap.objectives.sources import ThreeWay
from proximap.orientation import FLAT, centred, with_signs_fixed


def in_standard_form(objective: ThreeWay, points: Reals) -> tuple[Floats, Floats]:
    """Return the common map and the weights in their standard form.

    The common map is that of the average source: the mean of W_k·W_kᵀ is the identity.

    Its longest axis comes first. Only under `indscal` are the axes not turned to be the principal ones.
    """
    coordinates, weights = objective.unpacked(points)
    coordinates = centred(coordinates)
    if objective.differences == "indscal":
        coordinates, weights = _on_average_axes(coordinates, weights)
        axes = np.eye(objective.dimensions)[:, np.argsort(-coordinates.var(axis=0), kind="stable")]
    else:
        coordinates, weights = for_average_source(coordinates, weights)
        axes = np.linalg.svd(np.linalg.qr(coordinates, mode="r"))[2].T
    turned = coordinates @ axes
    lengths = np.linalg.norm(turned, axis=0)
    turned[:, lengths <= FLAT * lengths[0]] = 0
    standard = with_signs_fixed(turned)
    if objective.differences == "none":
        return standard, objective.identities
    axes = axes * np.where((standard * turned).sum(axis=0) < 0, -1, 1)
    return standard, axes.T @ weights @ axes + 0.0


def for_average_source(coordinates: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the average source's map, and symmetric weights that give each source the same distances.

    The weights can be symmetric, as turning a source's own view changes none of its distances.
    """
    axes, sizes, _ = np.linalg.svd(np.hstack(list(weights)) / np.sqrt(len(weights)), full_matrices=False)
    inverses = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > FLAT * sizes[0])
    own_axes, own_sizes, _ = np.linalg.svd((axes * inverses).T @ weights)
    return coordinates @ (axes * sizes), (own_axes * own_sizes[:, None]) @ own_axes.mT


def _on_average_axes(coordinates: Floats, weights: Floats) -> tuple[Floats, Floats]:
    sizes = np.sqrt(np.square(weights).sum(axis=1).mean(axis=0))
    return coordinates * sizes, np.abs(weights) / np.where(sizes, sizes, 1)
