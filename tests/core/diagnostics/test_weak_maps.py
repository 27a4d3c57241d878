"""Maps that the data fixes only in theory: noise bends them, or rounding hides their axes."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

from proximap import Pairs, embed

ROOMS = 90  # The objects in the two rooms come first, and then those in the corridor between them.


def two_rooms(width, noise):
    random = np.random.default_rng(4)
    corridor = np.column_stack([np.linspace(20, 44, 12), 10 + width * (random.random(12) - 0.5)])
    rooms = 20 * random.random((ROOMS, 2)) + np.repeat([[0, 0], [44, 0]], ROOMS // 2, axis=0)
    places = np.vstack([rooms, corridor])
    first, second = KDTree(places).query_pairs(10, output_type="ndarray").T
    ranges = np.linalg.norm(places[first] - places[second], axis=1) + noise * random.normal(size=len(first))
    return places, Pairs(first, second, np.abs(ranges))


def bends(found):
    return [notice.message for notice in found.warnings if "can bend" in notice.message]


@pytest.mark.parametrize("options", [{}, {"transform": "interval"}, {"weighting": "sammon"}])
def test_a_narrow_link_is_named(options):
    places, pairs = two_rooms(width=1, noise=0.3)
    (message,) = bends(embed(pairs=pairs, initial=places, **options))
    assert int(message.split("around object ")[1].split(",")[0]) >= ROOMS


@pytest.mark.parametrize(("width", "noise"), [(8, 0.05), (1, 1e-4), (1, 0)])
def test_a_wide_link_or_exact_ranges_hold_the_map(width, noise):
    places, pairs = two_rooms(width, noise)
    assert not bends(embed(pairs=pairs, initial=places))


@pytest.mark.parametrize(("transform", "unit"), [("ratio", 1), ("interval", 1000), ("interval", 0.001)])
def test_fixed_points_must_hold_both_rooms(transform, unit):
    places, pairs = two_rooms(width=1, noise=0.3)
    for held, expected in (([0, 1, 2, 3], 1), ([0, 1, 2, 50, 51, 52], 0)):
        fixed = np.full_like(places, np.nan)
        fixed[held] = places[held] * unit
        assert (
            len(bends(embed(pairs=pairs, fixed=fixed, initial=places * unit, transform=transform)))
            == expected
        )


def far_groups(size, dimensions, apart):
    points = np.random.default_rng(0).normal(size=(size, dimensions))
    points[::2] += apart / np.sqrt(dimensions)
    return points


@pytest.mark.parametrize("origin", [None, 3])
@pytest.mark.parametrize("size", [40, 300])
def test_classical_keeps_the_shape_of_groups_far_apart(size, origin):
    points = far_groups(size, 2, 1e7)
    found = embed(squareform(pdist(points)), method="classical", origin=origin)
    assert pdist(found.coordinates[::2]) == pytest.approx(pdist(points[::2]), abs=0.05)
    assert not found.warnings


@pytest.mark.parametrize("apart", [1e7, 1e10])
def test_classical_makes_no_axis_of_rounding(apart):
    found = embed(squareform(pdist(far_groups(300, 1, apart))), method="classical")
    assert not found.coordinates[:, 1].any()
    assert not found.warnings


def test_axes_that_rounding_hides_are_told():
    found = embed(squareform(pdist(far_groups(40, 2, 1e10))), method="classical")
    assert [notice.code for notice in found.warnings] == ["undetermined"]
    assert "empty from axis 2 on" in found.warnings[0].message
