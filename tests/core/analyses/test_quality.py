"""`include=quality`, against scipy, scikit-learn and plain loops."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from benchmarks.unfolding import quality, rankings
from proximap import Quality, embed, evaluate
from tests.core.plain import best_transform, distances_of, noisy, with_gaps


def plain_recall(wanted, found, count):
    shares = []
    for row, own in zip(wanted, found, strict=True):
        known = np.flatnonzero(~np.isnan(row))
        nearest = (set(known[np.argsort(each[known])[:count]]) for each in (row, own))
        if len(known) >= 2 * count:
            shares.append(len(set.intersection(*nearest)) / count)
    return np.mean(shares)


def without_diagonal(square):
    return np.where(np.eye(len(square)), np.nan, square)


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
@pytest.mark.parametrize(("size", "neighbours"), [(9, 4), (150, 10)])
def test_it_equals_the_peers(random, transform, size, neighbours):
    points = random.normal(size=(size, 6))
    found = embed(points=points, transform=transform, include="quality")
    wanted, mapped = pdist(points), pdist(found.coordinates)
    fitted = best_transform(wanted, mapped, np.ones_like(wanted), transform, "primary")
    assert vars(found.quality) == pytest.approx(
        {
            "spearman": spearmanr(wanted, mapped).statistic,
            "r2": np.corrcoef(fitted, mapped)[0, 1] ** 2,
            "neighbours": neighbours,
            "recall": plain_recall(
                without_diagonal(distances_of(points)), distances_of(found.coordinates), neighbours
            ),
            "trustworthiness": trustworthiness(points, found.coordinates, n_neighbors=neighbours),
        }
    )
    assert evaluate(found, points=points, transform=transform, include="quality").quality == found.quality


def test_only_known_pairs_count(random):
    square = with_gaps(random, noisy(random, 40), 0.3)
    found = embed(square, include="quality")
    mapped, known = distances_of(found.coordinates), ~np.isnan(without_diagonal(square))
    assert found.quality.spearman == pytest.approx(spearmanr(square[known], mapped[known]).statistic)
    assert found.quality.recall == pytest.approx(plain_recall(without_diagonal(square), mapped, 10))


def test_each_rater_is_judged_by_its_own_order():
    ranks = rankings(30, 12, seed=0, noise=0.5)[0]
    found = embed(preferences=ranks, transform="ordinal", include="quality")
    assert found.quality.spearman == pytest.approx(
        quality(ranks, found.coordinates, found.raters.coordinates)[0]
    )
    mapped = cdist(found.raters.coordinates, found.coordinates)
    assert (found.quality.neighbours, found.quality.recall) == (
        6,
        pytest.approx(plain_recall(ranks, mapped, 6)),
    )


def test_exact_maps_get_full_marks_in_spite_of_ties(random):
    lattice, plane = np.indices((6, 6)).reshape(2, -1).T, random.random((25, 2))
    for data in (
        {"points": lattice},
        {"edges": nx.disjoint_union(nx.path_graph(30), nx.path_graph(25)).edges},
        {"sources": [distances_of(plane), 5 * distances_of(plane)]},
    ):
        found = embed(**data, include="quality").quality
        assert (found.r2, found.recall, found.trustworthiness) == pytest.approx((1, 1, 1))


def test_many_points_are_sampled(random):
    points = random.normal(size=(6000, 3)) * [1, 1, 0.05]
    found = evaluate(points[:, :2], points=points, include="quality").quality
    wanted, mapped = (
        NearestNeighbors().fit(each).kneighbors(None, 10, False) for each in (points, points[:, :2])
    )
    recall = np.mean([len(set(one) & set(other)) for one, other in zip(wanted, mapped, strict=True)]) / 10
    assert (found.recall, found.spearman) == (pytest.approx(recall, abs=0.03), pytest.approx(1, abs=1e-3))


def test_a_reversed_map_explains_nothing(random):
    points = random.random((20, 2))
    found = evaluate(points, condensed=3 - pdist(points), include="quality").quality
    assert (found.spearman, found.r2, found.recall) == (pytest.approx(-1), 0, 0)


@pytest.mark.parametrize("distances", [[[0]], [[0, 1], [1, 0]]])
def test_what_is_not_defined_is_null(distances):
    assert embed(distances, include="quality").quality == Quality(None, None, None, None, None)
