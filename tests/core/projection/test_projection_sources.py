"""The forms in which a projection takes the data that its map was made from."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from proximap import Data, InputError, Options, embed, prepare, project

POINTS = np.random.default_rng(3).random((43, 3))
MAPPED, NEW = POINTS[:40], POINTS[40:]


@pytest.mark.parametrize(
    "source", [MAPPED, MAPPED.tolist(), Data(points=MAPPED)], ids=["array", "list", "Data"]
)
def test_the_source_is_read_by_the_options_of_the_map(source):
    found = embed(points=MAPPED, metric="cosine", variables={"depth": MAPPED[:, 0]}, include="variables")
    placed = project(found, points=NEW, source=source)
    np.testing.assert_allclose(
        placed.coordinates, project(found, cdist(NEW, MAPPED, "cosine")).coordinates, atol=1e-6
    )


def test_bare_coordinates_take_their_points_as_source():
    np.testing.assert_allclose(project(MAPPED, points=NEW, source=MAPPED).coordinates, NEW, atol=1e-6)


@pytest.mark.parametrize(
    "source", ["points.csv", 3, MAPPED[:5], Data(), object(), {"a": 1}], ids=lambda each: type(each).__name__
)
def test_any_other_source_is_refused(source):
    with pytest.raises(InputError):
        project(embed(points=MAPPED), points=NEW, source=source)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ({"points": MAPPED}, {"neighbours": 8}),
        ({"points": MAPPED}, {"neighbours": 8, "shortest_paths": True}),
        ({"distances": cdist(MAPPED, MAPPED)}, {"shortest_paths": True}),
        ({"edges": [(node, (node + 1) % 40) for node in range(40)]}, {}),
    ],
)
def test_the_start_of_a_map_has_no_part_in_a_projection(data, options):
    found, rows = embed(**data, initial=MAPPED[:, :2], **options), cdist(NEW, MAPPED)
    started, plain = (
        project(found, rows, source=prepare(Data(**data, initial=initial), Options(**options)))
        for initial in (MAPPED[:, :2], None)
    )
    np.testing.assert_array_equal(started.coordinates, plain.coordinates)
