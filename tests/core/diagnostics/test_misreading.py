"""Data that was sent in the wrong way gets advice that leads to the right map."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap import embed
from tests.core.plain import codes


def plane(size):
    return pdist(np.random.default_rng(size).normal(size=(size, 2)))


@pytest.mark.parametrize("size", [10, 40])
def test_the_lower_triangle_sent_as_condensed(size):
    rows = [row[:index] for index, row in enumerate(squareform(plane(size)))]
    assert "suspected_order" in codes(embed(condensed=np.concatenate(rows)))
    assert pdist(embed(rows).coordinates) == pytest.approx(plane(size))


def test_similarities_with_a_zero_diagonal():
    square = squareform(6 - plane(20))
    assert "suspected_similarity" in codes(embed(square))
    assert "suspected_similarity" not in codes(embed(square, similarity="none"))
    advised = embed(square, similarity="complement", similarity_max=6)
    assert pdist(advised.coordinates) == pytest.approx(plane(20))


@pytest.mark.parametrize("size", [7, 12, 40])
def test_data_that_merely_breaks_triangles_is_left_alone(random, size):
    noise = np.exp(0.4 * random.normal(size=size * (size - 1) // 2))
    for values in (noise, plane(size) * noise, pdist(random.normal(size=(size, 5)), "sqeuclidean")):
        assert not {"suspected_order", "suspected_similarity"} & set(codes(embed(squareform(values))))


@pytest.mark.parametrize("coded", [0, 3, 6])
def test_an_object_whose_values_are_all_a_code_is_named(coded):
    square = squareform(plane(12))
    square[coded] = square[:, coded] = 9999
    square[coded, coded] = 0
    messages = {notice.code: notice.message for notice in embed(square).warnings}
    assert f"Every value of object {coded} is 9999" in messages["outlying_pairs"]


def test_a_remote_object_is_no_code(random):
    points = np.vstack([random.normal(size=(11, 2)), [9999, 0]])
    assert "outlying_pairs" not in codes(embed(squareform(pdist(points))))
