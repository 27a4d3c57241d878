"""Each object's nearest others: exactly among known pairs, and approximately among very many points."""

from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.base import PairSet
from proximap.pairs.cloud import Cloud
from proximap.runtime.run import Run, blocks

CELL, MOST_CELLS = 64, 4096  # The points in a cell on average, unless that would make more cells than this.
VOTES = 8  # A point votes for so many cells nearest to it.
COMPARED = 2000  # About how many points a cell's are compared with, in each round.


class Nearest(NamedTuple):
    """Each object's nearest others, as a row in no order.

    Where it has too few, the distances are infinite.
    """

    partners: Integers
    distances: Floats

    @classmethod
    def in_rows(cls, rows: Floats, count: int) -> Self:
        """Pick the columns of each row's smallest values. NaN is no partner."""
        partners = rows.argpartition(count - 1, axis=1)[:, :count].copy()
        distances = np.take_along_axis(rows, partners, axis=1)
        return cls(partners, np.where(np.isnan(distances), np.inf, distances))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def in_order(self) -> Self:
        """Sort each row, nearest first."""
        order = np.arange(len(self.partners))[:, None], self.distances.argsort(axis=1, kind="stable")
        return type(self)(self.partners[order], self.distances[order])


def nearest_among(pairs: PairSet, count: int, run: Run) -> Nearest:
    """Find each object's `count` nearest among its known pairs."""
    spans = blocks(pairs.size, pairs.size)
    return Nearest.joined(run.map(lambda span: Nearest.in_rows(pairs.rows(np.arange(*span)), count), spans))


def roughly_nearest(cloud: Cloud, count: int, seed: int, run: Run) -> Nearest:
    """Find most of each point's `count` nearest, in about linear time and under any metric.

    The points fall into cells around random ones. A cell's points are compared with those of the cells
    nearest to them, and then with their neighbours' neighbours (Dong, Charikar and Li, 2011).
    """
    centres = np.random.default_rng(seed).choice(cloud.size, min(cloud.size // CELL, MOST_CELLS), False)

    def nearest_cells(distances: Floats, _: slice) -> Floats:
        return Nearest.in_rows(distances, VOTES).in_order().partners.astype(np.float64)

    with run.stage(None, 0, 0.3):
        votes = np.concatenate(cloud.against(centres, nearest_cells, run)).astype(np.int64)
    order, sizes = votes[:, 0].argsort(kind="stable"), np.bincount(votes[:, 0], minlength=len(centres))
    # Among many dimensions some cells are huge, and so are cut up.
    members = np.split(order, sizes.cumsum()[:-1])
    groups = [cell[slice(*span)] for cell in members for span in blocks(len(cell), 1, 2 * CELL)]
    features, wanted = cloud.features(cloud.points), max(COMPARED, 4 * count)

    def in_near_cells(group: Integers) -> Integers:
        scores = np.bincount(votes[group].ravel(), minlength=len(centres)) / np.sqrt(sizes + CELL)
        cells = np.argsort(-scores, kind="stable")
        taken = cells[: sizes[cells].cumsum().searchsorted(wanted) + 1]
        return np.concatenate([members[cell][: 2 * wanted] for cell in taken])

    def search(group: Integers, others: Integers) -> Nearest:
        run.require_time()
        others = np.union1d(group, others)
        rows = cloud.between(features[group], features[others])
        rows[np.arange(len(group)), others.searchsorted(group)] = np.nan
        near = Nearest.in_rows(rows, count)
        return Nearest(others[near.partners], near.distances)

    def by_object(parts: list[Nearest]) -> Nearest:
        places, (partners, distances) = order.argsort(), Nearest.joined(parts)
        return Nearest(partners[places], distances[places])

    def around_neighbours(group: Integers) -> Integers:
        own = np.unique(first.partners[group])
        others, mentions = np.unique(closest[own], return_counts=True)
        return np.append(own, others[np.argsort(-mentions, kind="stable")[:wanted]])

    with run.stage(None, 0.3, 0.65):
        first = by_object(run.map(lambda group: search(group, in_near_cells(group)), groups, counts=True))
    closest = first.in_order().partners[:, : 2 * VOTES]
    with run.stage(None, 0.65, 1):
        return by_object(run.map(lambda group: search(group, around_neighbours(group)), groups, counts=True))
