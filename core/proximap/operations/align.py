"""Procrustes analysis: turning a map to match known positions (Schönemann and Carroll, 1970)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.fields import DataField
from proximap.inputs.labelled import labelled
from proximap.inputs.matching import Objects
from proximap.inputs.tables import read_map, read_numbers, refuse_cell
from proximap.operations.declaration import Arguments, Cost, Operation
from proximap.options import Declared, option
from proximap.results import Alignment, Notice
from proximap.solvers.orientation import spans


@dataclass(frozen=True, kw_only=True)
class AlignmentOptions(Declared):
    scaling: bool = option(True, "Whether the map may change size.")
    reflection: bool = option(True, "Whether the map may be mirrored.")


def align(coordinates: Any, target: Any, *, scaling: bool = True, reflection: bool = True) -> Alignment:
    """The least-squares fit of scale · coordinates · rotation + translation to `target`.

    Args:
        coordinates: The map to move, or a result. What is returned has its order.
        target: The true positions. A row is None or all NaN where one is not known. If both arguments carry
            labels, rows are matched by them, and `target` may lack some.
        scaling: Whether the map may change size.
        reflection: Whether the map may be mirrored.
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


def _cost(arguments: Arguments[AlignmentOptions]) -> Cost:
    coordinates = arguments.values["coordinates"]
    # Working copies, and the result as JSON.
    return Cost(memory=10 * getattr(coordinates, "nbytes", 0), work=getattr(coordinates, "size", 0))


ALIGN = Operation(
    name="align",
    noun="alignment",
    summary="Turn, move and scale a map onto known positions (Procrustes).",
    request_summary="A map, and where its objects belong.",
    fields={
        "coordinates": DataField("table", "The map to move, one row per object.", required=True),
        "target": DataField(
            "partial_table", "The true positions; a row is null if it is not known.", required=True
        ),
    },
    unnamed=("coordinates",),
    options=AlignmentOptions,
    result=Alignment,
    cost=_cost,
    run=lambda arguments, _threads, _progress: align(**arguments.values, **vars(arguments.options)),
)
