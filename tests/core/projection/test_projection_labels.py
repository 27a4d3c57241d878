"""New objects' tables that carry labels are matched to the map's."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from proximap import Data, InputError, Options, embed, prepare, project, solve
from tests.core.plain import codes, noisy

NAMES = list("abcdefghij")


@pytest.fixture
def tables(random):
    """Among the mapped objects, and from three new ones to them."""
    whole = noisy(random, 13)
    return pd.DataFrame(whole[:10, :10], NAMES, NAMES), pd.DataFrame(whole[10:, :10], list("xyz"), NAMES)


@pytest.mark.parametrize("options", [{}, {"method": "classical"}, {"transform": "ordinal"}], ids=str)
def test_the_order_of_columns_and_other_objects_columns_do_not_matter(random, tables, options):
    square, new = tables
    found = embed(square, **options)
    expected = project(found, new.to_numpy()).coordinates
    shuffled = new.assign(other=1.0).sample(frac=1, axis=1, random_state=random)
    for mapped in (found, asdict(found)):
        for given in (shuffled, shuffled.to_dict("index")):
            np.testing.assert_array_equal(project(mapped, given).coordinates, expected)
    for one in (shuffled.loc["y"], shuffled.loc["y"].to_dict()):
        np.testing.assert_array_equal(project(found, one).coordinates, expected[1:2])


def test_bare_coordinates_give_labels_too(tables):
    square, new = tables
    found = solve(source := prepare(Data(square), Options()))
    expected = project(found, new).coordinates
    frame = pd.DataFrame(found.coordinates, NAMES)[::-1]
    for mapped in (frame, dict(zip(frame.index, frame.to_numpy(), strict=True))):
        for given in (None, source):
            np.testing.assert_allclose(project(mapped, new, source=given).coordinates, expected, atol=1e-5)


def test_a_column_that_is_absent_is_missing_and_no_match_is_refused(tables):
    square, new = tables
    placed = project(found := embed(square), new.drop(columns="c"))
    np.testing.assert_array_equal(placed.coordinates, project(found, new.assign(c=np.nan)).coordinates)
    assert codes(placed) == []
    with pytest.raises(InputError, match="No label of `distances`"):
        project(found, new.add_prefix("sample "))


def test_weights_are_matched_on_both_axes(random, tables):
    square, new = tables
    found, weights = embed(square), pd.DataFrame(random.random(new.shape), new.index, new.columns)
    for given, plain in ((weights.iloc[::-1, ::-1], weights), (weights.iloc[0, ::-1], weights.iloc[0])):
        np.testing.assert_array_equal(
            project(found, new, weights=given).coordinates,
            project(found, new.to_numpy(), weights=plain.to_numpy()).coordinates,
        )


def test_the_features_of_points_are_matched_by_name(random):
    points = pd.DataFrame(random.random((10, 2)), NAMES, ["u", "v"])
    found = solve(source := prepare(Data(points=points), Options()))
    new = points[:3] + 0.3
    with pytest.raises(InputError, match="no column for 'u'"):
        project(found, points=new.rename(columns={"u": "w"}), source=source)
    placed = project(found, points=new.assign(other=7)[["v", "other", "u"]], source=source)
    np.testing.assert_allclose(cdist(placed.coordinates, found.coordinates), cdist(new, points), atol=1e-6)


def test_what_a_sparse_matrix_does_not_store_is_missing(random):
    square = cdist(points := random.random((30, 2)), points)
    result = embed(square)
    placed = project(result, csr_array(np.where(square < 0.6, square, 0)[:5]))
    np.testing.assert_allclose(placed.coordinates, result.coordinates[:5], atol=1e-6)


def test_a_list_of_pairs_is_refused_with_what_to_send():
    mapped = embed(condensed=[3, 4, 5], labels=["a", "b", "c"])
    rows = [("new", "a", 1.0), ("new", "b", 2.0), ("new", "c", 3.0)]
    frame = pd.DataFrame(rows, columns=["from", "to", "distance"])
    for given in (rows, frame, frame.to_dict("list"), {row[:2]: row[2] for row in rows}):
        with pytest.raises(InputError, match="takes no list of pairs"):
            project(mapped, given)
    with pytest.raises(InputError, match="takes no list of pairs"):
        project(mapped, pairs=frame)
