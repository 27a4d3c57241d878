"""Procrustes analysis: turning a map to match known positions (Schönemann and Carroll, 1970)."""

from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.labelled import labelled
from proximap.inputs.matching import Objects
from proximap.inputs.tables import read_map, read_numbers, refuse_cell
from proximap.results import Alignment, Notice
from proximap.solvers.orientation import spans


def align(coordinates: Any, target: Any, *, scaling: bool = True, reflection: bool = True) -> Alignment:
    """The least-squares fit of scale · coordinates · rotation + translation to `target`.

    A row of `target` is None or all NaN where the true position is not known. If both carry labels, rows
    are matched by them, and `target` may lack some. The result is in the order of `coordinates`.
    """
    found = labelled(coordinates, "coordinates")
    points = read_map(found.values if found else coordinates, "coordinates")
    objects = Objects(index=found.rows if found else None)
    wanted = _read_target(objects.rows(target, "target", gaps=len(points)), points.shape)
    known = ~np.isnan(wanted[:, 0])
    source, wanted = points[known], wanted[known]
    (moving, moving_size), (fixed, fixed_size) = _about_centre(source), _about_centre(wanted)

    left, agreements, right = np.linalg.svd(moving.T @ fixed)
    # Where both fit as well, do not mirror.
    if np.linalg.det(left @ right) < 0 and (not reflection or agreements[-1] <= 1e-12 * agreements[0]):
        left[:, -1], agreements[-1] = -left[:, -1], -agreements[-1]
    rotation, scale = left @ right, 1.0
    if scaling and moving.any():
        scale = max(float(agreements.sum() / np.vdot(moving, moving)), 0.0) * fixed_size / moving_size
    if not scale * float(np.abs(points).max()) < 1e150:
        raise InputError("The map would grow too large to compute with.", field="coordinates")
    translation = wanted.mean(axis=0) - scale * source.mean(axis=0) @ rotation
    moved = scale * points @ rotation + translation
    rmse = float(np.sqrt(np.mean(np.sum((moved[known] - wanted) ** 2, axis=1))))

    warnings = []
    if not (spans(source) and spans(wanted)):
        message = (
            f"The {len(source)} known positions do not span {points.shape[1]} dimensions, so a mirror image "
            "fits as well. Give more, and not all in a line or plane."
        )
        warnings.append(Notice("mirror_ambiguous", message))
    return Alignment(moved, rotation, scale, translation, rmse, warnings)


def _read_target(target: Any, shape: tuple[int, ...]) -> Floats:
    if isinstance(target, list | tuple):
        target = [[None] * shape[1] if row is None else row for row in target]
    wanted = read_numbers(target, "target", gaps=True)
    if wanted.shape != shape:
        raise InputError(
            f"`target` is {len(wanted)} × {wanted.shape[1]}, but `coordinates` is {shape[0]} × {shape[1]}. "
            "Give null for each row that is not known.",
            field="target",
        )
    refuse_cell(
        wanted,
        lambda block: np.isnan(block) & ~np.isnan(block).all(axis=1, keepdims=True),
        "target",
        "is missing. Give the whole row, or null for all of it.",
    )
    if np.isnan(wanted).all():
        raise InputError("`target` has no known position.", field="target")
    return wanted


def _about_centre(points: Floats) -> tuple[Floats, float]:
    """Centred points of size 1, and the size that they had."""
    moved = points - points[0]
    moved -= moved.mean(axis=0)
    size = float(np.abs(moved).max()) or 1.0
    return moved / size, size
