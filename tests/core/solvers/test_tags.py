"""Tags that measure their ranges to fixed anchors only, so that the pairs form no triangle."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from proximap import Pairs, embed, project
from tests.core.plain import codes

WALLS = np.array([[0, 0], [30, 0], [0, 20], [30, 20], [15, 0], [15, 20], [0, 10], [30, 10]], float)


def survey(seed, count, anchors=WALLS, room=(30, 20), bad=0.0):
    """The tags' true positions, and the data."""
    random = np.random.default_rng(seed)
    truth = random.random((count, len(room))) * room
    ranges = np.abs(random.normal(cdist(truth, anchors).ravel(), 0.1))
    ranges += (random.random(len(ranges)) < bad) * random.uniform(5, 25, len(ranges))
    tags, seen = np.divmod(np.arange(len(ranges)), len(anchors))
    fixed = np.vstack([np.full_like(truth, np.nan), anchors])
    return truth, {"pairs": Pairs(tags, count + seen, ranges), "fixed": fixed, "dimensions": len(room)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("anchors", [4, 8])
def test_bad_ranges_are_noticed_and_good_ones_are_not(seed, anchors):
    assert codes(embed(**survey(seed, 100, WALLS[:anchors])[1])) == []
    assert "outlying_pairs" in codes(embed(**survey(seed, 100, WALLS[:anchors], bad=0.04)[1]))


@pytest.mark.parametrize("loss", ["squared", "robust"])
@pytest.mark.parametrize("unevenness", [0, 0.01])
def test_tags_stay_below_a_ceiling_where_the_initial_map_has_them(loss, unevenness):
    ceiling = np.column_stack([WALLS, 3 + unevenness * np.cos(np.arange(8))])
    for seed in range(3):
        truth, data = survey(seed, 30, ceiling, (30, 20, 2))
        result = embed(**data, initial=np.vstack([np.tile([15, 10, 1], (30, 1)), ceiling]), loss=loss)
        assert result.coordinates[:30, 2].max() < 3.1
        assert np.median(np.abs(result.coordinates[:30] - truth)[:, 2]) < 0.5
        assert codes(result) == []


def test_the_map_that_bad_ranges_bend_is_no_rival_of_the_robust_one():
    truth, data = survey(9, 600, bad=0.08)
    result = embed(**data, loss="robust")
    assert np.median(np.linalg.norm(result.coordinates[:600] - truth, axis=1)) < 0.1
    assert "ambiguous_map" not in codes(result)


def test_a_robust_map_of_anchors_alone_takes_new_tags():
    anchors = embed(np.where(np.eye(8), 0, np.nan), fixed=WALLS, loss="robust")
    assert project(anchors, cdist([[7, 9]], WALLS)).coordinates[0] == pytest.approx([7, 9], abs=1e-4)


def test_objects_that_are_all_at_one_anchor_can_be_shuffled():
    fixed = [[5, 5], [5, 5], None, None]
    result = embed(np.zeros((4, 4)), fixed=fixed, transform="ordinal", include=["significance"], replicates=3)
    assert result.significance.p == 1
