"""Moving objects one at a time, against a map that stays still or against each other."""

import math

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels import visits
from proximap.kernels.visits import Neighbours, Visit
from proximap.pairs.dense import rows_as_neighbours
from proximap.runtime.layout import by_axis, by_object, padded
from proximap.runtime.run import PAIRS_PER_CALL, Run, blocks


def place(
    wanted: Reals,
    weights: Reals | None,
    references: Reals,
    plan: Visit,
    run: Run,
    starts: Reals | None = None,
    loss_scale: float = math.inf,
    limits: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Find a position and its stress for each row of dissimilarities to `references`, all in map units.

    Without `starts`, an object starts at its nearest reference. All draw the same random numbers for their
    restarts, so the place of one does not depend on the others. `limits` are as in `visit`.
    """
    count, columns = wanted.shape
    rows = np.ascontiguousarray(wanted, references.dtype)
    if starts is None:
        starts = references[:, nearest_of(rows)].T
    movers = by_axis(starts, references.dtype)
    weights = None if weights is None else np.broadcast_to(weights, rows.shape).astype(references.dtype, "C")
    neighbours = rows_as_neighbours(rows, weights, 1.0, columns, on_map=False)._replace(loss_scale=loss_scale)
    seeds = np.ones(count, np.int64)
    stresses = visit(
        neighbours, references, movers, np.arange(count), seeds, plan._replace(settles=True), run, limits
    )
    return by_object(movers, count), stresses


def visit(
    neighbours: Neighbours,
    references: Reals,
    movers: Reals,
    objects: Integers,
    seeds: Integers,
    plan: Visit,
    run: Run,
    limits: Floats | None = None,
) -> Floats:
    """Move `objects`, and return the stress of each where it is known.

    If `movers` is `references` they move in turn. Otherwise none sees another move, and threads share them.
    `limits` are the lowest and the highest coordinates at which an object may settle, as two rows.
    """
    stresses, widest = np.empty(len(objects)), int(neighbours.counts.max())
    limits = np.repeat([[-np.inf], [np.inf]], len(references), axis=1) if limits is None else limits

    def move(block: tuple[int, int]) -> None:
        part = slice(*block)
        scratch = np.zeros((visits.SCRATCH_ROWS, len(references)), references.dtype)
        gathered = np.zeros(
            (len(references), padded(widest) if len(neighbours.partners) else 0), references.dtype
        )
        visits.visit(
            neighbours,
            references,
            movers,
            objects[part],
            seeds[part],
            plan,
            limits,
            scratch,
            gathered,
            stresses[part],
        )

    cost = (
        (neighbours.counts.mean() + 100)
        * (plan.steps + 4 * (plan.settles + plan.restarts))
        * len(references)
        / 2
    )
    if movers is references:
        for block in blocks(len(objects), cost, PAIRS_PER_CALL):
            run.report()
            move(block)
    else:
        run.map(move, blocks(len(objects), cost, PAIRS_PER_CALL / 50), counts=True)
    return stresses


def nearest_of(rows: Reals) -> Integers:
    """Return the column of each row's smallest known value."""
    return np.asarray((np.nan_to_num(rows, nan=np.inf) if np.isnan(rows.min()) else rows).argmin(axis=1))


def gower(squares: Floats, coordinates: Floats, diagonal: Floats | float, origin: int | None) -> Floats:
    """Return Gower's (1968) places on a classical map, from rows of squared dissimilarities to its objects.

    `diagonal` is that of the map's Gram matrix: each mapped object's squared distance from the origin.
    """
    halves = (diagonal - squares) / 2
    halves -= halves.mean(axis=1, keepdims=True) if origin is None else halves[:, [origin]]
    eigenvalues = np.einsum("ij,ij->j", coordinates, coordinates)
    # Unlike a matrix product, this sums each row in the same order whatever the size of the batch.
    return np.asarray(
        np.einsum("ij,kj->ik", halves, coordinates.T.copy()) / np.where(eigenvalues, eigenvalues, np.inf)
    )
