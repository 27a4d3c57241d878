import numpy as np
import pytest
from scipy.spatial.distance import cdist

from proximap import Data, InputError, Options, prepare, project, solve
from tests.core.plain import codes, distances_of, noisy


def mapped(data, **options):
    """A function that projects onto the map of this data, and that map."""
    source = prepare(data, Options(**options))
    found = solve(source)
    return lambda **new: project(
        found.coordinates, source=source, additive_constant=found.additive_constant, **new
    ), found


def test_finds_one_of_four_minima():
    found = project([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]], [[2] * 5])
    assert found.local_stress[0] == pytest.approx(2.765065, abs=1e-6)
    np.testing.assert_allclose(np.sort(np.abs(found.coordinates[0])), [0, 1.50143], atol=1e-4)


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
@pytest.mark.parametrize("dimensions", [1, 2, 3, 6])
def test_recovers_true_positions_despite_gaps(random, dimensions, scale):
    anchors, new = (
        scale * (5 + random.random((30, dimensions))),
        scale * (4 + 3 * random.random((200, dimensions))),
    )
    found = project(anchors, np.where(random.random((200, 30)) < 0.3, np.nan, cdist(new, anchors)))
    np.testing.assert_allclose(found.coordinates, new, rtol=1e-6)
    assert codes(found) == []


def test_no_place_on_a_grid_is_better(random):
    points = random.normal(size=(100, 6))
    anchors, rows = points[:12, :2], cdist(points[12:], points[:12])
    found = project(anchors, rows)
    np.testing.assert_allclose(
        found.local_stress, ((cdist(found.coordinates, anchors) - rows) ** 2).sum(axis=1)
    )
    grid = cdist(np.mgrid[-6:6:0.05, -6:6:0.05].reshape(2, -1).T, anchors)
    assert (found.local_stress <= cdist(rows, grid, "sqeuclidean").min(axis=1)).all()


@pytest.mark.parametrize(
    "options", [{}, {"method": "classical"}, {"transform": "ordinal"}, {"weighting": "sammon"}], ids=str
)
def test_an_object_is_placed_alike_alone_and_in_a_batch(random, options):
    points = random.normal(size=(9000, 5))
    place, _ = mapped(Data(points=points[:50]), **options)
    batch = place(points=points[50:]).coordinates
    for row in (0, 17, 8000):
        np.testing.assert_array_equal(place(points=points[[50 + row]]).coordinates[0], batch[row])


@pytest.mark.parametrize(
    "options",
    [{}, {"origin": 2}, {"correction": "lingoes"}, {"correction": "cailliez", "origin": 1}],
    ids=str,
)
def test_a_classical_map_gives_its_own_objects_back(random, options):
    place, found = mapped(Data(square := 30 * noisy(random, 25)), method="classical", **options)
    np.testing.assert_allclose(place(distances=square).coordinates, found.coordinates, atol=1e-8)


@pytest.mark.parametrize("origin", [None, 7])
def test_a_classical_map_of_many_points_does_too(random, origin):
    points = random.normal(size=(6000, 4)) * [1, 2, 3, 4]
    place, found = mapped(Data(points=points), method="classical", origin=origin)
    for new in ({"points": points[:9]}, {"distances": cdist(points[:9], points)}):
        np.testing.assert_allclose(place(**new).coordinates, found.coordinates[:9], atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "manhattan", "standardize": True},
        {"metric": "cosine"},
        {"transform": "interval"},
        {"transform": "ordinal"},
        {"weighting": "elastic"},
    ],
    ids=str,
)
def test_follows_the_model_of_its_source(random, options):
    points = random.normal(size=(120, 3)) * [9, 5, 3] + 8
    place, found = mapped(Data(points=points), **options)
    assert (
        np.median(np.abs(place(points=points).coordinates - found.coordinates))
        < 0.003 * found.coordinates.std()
    )


def test_a_weighting_and_similarities_carry_over(random):
    square = distances_of(random.random((21, 4)))
    place, found = mapped(Data(9 - square[1:, 1:]), similarity="complement", weighting="sammon")
    placed = place(distances=9 - square[:1, 1:])
    errors = cdist(placed.coordinates, found.coordinates)[0] - square[0, 1:]
    assert placed.local_stress[0] == pytest.approx((errors**2 / square[0, 1:]).sum())


def test_warns_where_a_mirror_image_fits_as_well():
    assert codes(project([[0, 0], [1, 0], [2, 0]], [[1, 1, 1.7]])) == ["mirror_ambiguous"]
    two_known = project([[0, 0], [1, 0], [0, 1]], [[1, 1, None]])
    assert codes(two_known) == ["too_few_pairs", "mirror_ambiguous"]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({}, "exactly one"),
        ({"distances": [[1]]}, "1 columns"),
        ({"distances": [[1, -1]]}, r"\[0\]\[1\] is negative"),
        ({"points": [[1, 1]]}, "made from points"),
    ],
)
def test_refusals(new, message):
    with pytest.raises(InputError, match=message):
        project([[0], [1]], **new)


def test_far_off_objects(random):
    anchors, new = random.normal(size=(20, 2)), 1e4 * random.normal(size=(50, 2))
    np.testing.assert_allclose(project(anchors, cdist(new, anchors)).coordinates, new, atol=1e-3)
