"""How well a map follows its data: over all pairs, and among each object's nearest.

Stress depends on the transform and the weighting, so it cannot compare maps of different models. These
measures can. They ignore weights, and count only known pairs.
"""

from collections.abc import Callable

import numpy as np
import scipy

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.problem import Problem
from proximap.objectives.agreement import mapped_pairs
from proximap.objectives.base import Scored
from proximap.objectives.correlation import pearson
from proximap.pairs.base import PairSet
from proximap.results import Quality
from proximap.runtime.run import Run, blocks

NEIGHBOURS = 10
MOST_PAIRS = 500_000  # All those of 1,000 objects.
# Objects are sampled where their rows of dissimilarities would have more cells than this.
MOST_CELLS, FEWEST_ROWS = 4_000_000, 100

RowsOf = Callable[[Integers], Floats]


def analyse(solved: Solved) -> Quality:
    pairs, coordinates = solved.dissimilarities, solved.solution.coordinates
    return quality_of(solved.problem, pairs, solved.task.scored, coordinates, solved.run)


def quality_of(
    problem: Problem, pairs: PairSet | None, scored: Scored, coordinates: Floats, run: Run
) -> Quality:
    """Return the correlations and neighbour measures of `coordinates`, which include any raters.

    `pairs` is None where the data has no matrix.
    """
    mapped = mapped_pairs(scored, coordinates, MOST_PAIRS, run)
    fitted = pearson(mapped.disparity, mapped.distance, mapped.sets)
    return Quality(
        mapped.spearman(),
        None if fitted is None else max(fitted, 0) ** 2,
        *_kept_neighbours(problem, pairs, coordinates, run),
    )


def _kept_neighbours(
    problem: Problem, pairs: PairSet | None, coordinates: Floats, run: Run
) -> tuple[int | None, float | None, float | None]:
    """Return the number of neighbours, the recall and the trustworthiness.

    A rater's neighbours are the objects that it likes best.
    """
    rows_of, partners, columns = _rows_of(problem, pairs, len(coordinates), run)
    # Trustworthiness is defined for fewer neighbours than half the objects.
    neighbours = min(NEIGHBOURS, int(np.median(partners[partners > 0])) // 2) if partners.any() else 0
    if not neighbours:
        return None, None, None
    objects = np.flatnonzero(partners >= 2 * neighbours)
    if len(objects) > (most := max(MOST_CELLS // len(coordinates), FEWEST_ROWS)):
        objects = np.random.default_rng(0).choice(objects, most, replace=False)
    scaled = (coordinates - coordinates[0]) / (np.ptp(coordinates) or 1)

    def judge(block: tuple[int, int]) -> Floats:
        own = objects[slice(*block)]
        rows = rows_of(own)
        rows[np.arange(len(own)), own] = np.nan
        distances = scipy.spatial.distance.cdist(scaled[own], scaled[:columns], "sqeuclidean")
        return _judged_rows(rows[:, :columns], distances, neighbours)

    judged = np.hstack(run.in_turn(judge, blocks(len(objects), len(coordinates), 1e6)))
    return neighbours, float(judged[0].mean()), float(judged[1].mean())


def _rows_of(problem: Problem, pairs: PairSet | None, size: int, run: Run) -> tuple[RowsOf, Integers, int]:
    """Return a function from indices to rows of δ, each point's number of partners, and a column count.

    Only that many leading columns can be partners: for `preferences`, the objects.
    """
    if panel := problem.panel:
        rated = panel.preferences
        return rated.pairs.rows, np.append(np.zeros(rated.objects, np.int64), rated.counts), rated.objects
    if network := problem.network:

        def paths(nodes: Integers) -> Floats:
            return np.asarray(scipy.sparse.csgraph.dijkstra(network.links, indices=nodes))

        return paths, np.bincount(network.components)[network.components] - 1, size
    if pairs:
        return pairs.rows, pairs.degrees, size
    cloud = problem.cloud
    assert cloud is not None

    def distances(objects: Integers) -> Floats:
        return np.vstack(cloud.against(objects, lambda block, _: block, run)).T

    return distances, np.full(size, size - 1), size


def _judged_rows(dissimilarities: Floats, distances: Floats, neighbours: int) -> Floats:
    """Return each row's recall and trustworthiness (Venna and Kaski, 2001), among its known partners.

    Tied dissimilarities share their best rank, so that an exact map of a lattice gets full marks.
    """
    is_known = np.isfinite(dissimilarities)
    distances[~is_known] = np.inf
    nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
    theirs = np.take_along_axis(dissimilarities, nearest, axis=1)
    ranks = 1 + np.array([np.count_nonzero(dissimilarities < each[:, None], axis=1) for each in theirs.T])
    worst = neighbours * (2 * is_known.sum(axis=1) - 3 * neighbours + 1) / 2
    return np.array(
        [(ranks <= neighbours).mean(axis=0), 1 - (ranks - neighbours).clip(0).sum(axis=0) / worst]
    )
