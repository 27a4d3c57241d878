"""`/v1/readings`: the dry run."""

import io

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.service.live import problem

POINTS = np.random.default_rng(0).uniform(size=(13, 12)).round(3)
SQUARE = squareform(pdist(POINTS)).round(3)
NAMES = [f"site {letter}" for letter in "abcdefghijklm"]
PAIRS = {"from": list("aaabbc"), "to": list("bcdcdd"), "distance": [3, 5, 4, None, 5, 3]}
TABLE = "name,kind,x,y\nOslo,north,1.5,2\nRome,south,3.5,1\nLima,south,0.5,7\nPune,east,2.5,2\n"


def reading(client, query="", **request):
    response = client.post(f"/v1/readings?{query}", **request)
    assert response.status_code == 200, response.text
    return response.json()


def cells(found, name):
    return [row[name] for row in found["preview"]["rows"]]


def triangle(is_lower, diagonal):
    rows = [row[: at + diagonal] if is_lower else row[at + 1 - diagonal :] for at, row in enumerate(SQUARE)]
    return [row.tolist() for row in rows if len(row)]


@pytest.mark.parametrize("labels", [NAMES, None])
@pytest.mark.parametrize(
    ("data", "has_diagonal"),
    [
        ({"distances": SQUARE.tolist()}, True),
        ({"condensed": squareform(SQUARE).tolist()}, False),
        *(({"distances": triangle(lower, kept)}, kept) for lower in (True, False) for kept in (True, False)),
    ],
)
def test_every_arrangement_of_a_matrix_shows_the_same_corner(client, data, has_diagonal, labels):
    found, corner = reading(client, json=data | {"labels": labels}), SQUARE[:5, :10].copy()
    np.fill_diagonal(corner, 0 if has_diagonal else np.nan)
    np.testing.assert_array_equal(np.array(cells(found, "values"), float), corner)
    names, preview = labels or [str(number) for number in range(1, 14)], found["preview"]
    assert (cells(found, "label"), preview["header"]) == (names[:5], names[:10])
    assert (found["objects"], preview["rows_left_out"], preview["values_left_out"]) == (13, 8, 3)
    assert found["data_field"] in data


def test_values_are_shown_before_options_change_them(client):
    similarities = [[9, 5, 2], [4, 9, 3], [2, 3, 9]]
    found = reading(client, "similarity=complement&symmetrize=true", json={"distances": similarities})
    assert cells(found, "values") == similarities


@pytest.mark.parametrize("field", ["pairs", "edges"])
def test_a_list_shows_its_first_pairs(client, field):
    found = reading(client, json={field: PAIRS})
    assert (cells(found, "label"), cells(found, "to")) == (PAIRS["from"][:5], PAIRS["to"][:5])
    assert cells(found, "values") == [[3], [5], [4], [None], [5]]
    assert (found["data_field"], found["preview"]["rows_left_out"]) == (field, 1)


def test_preferences_have_a_row_for_each_rater(client):
    ranks = [[1, 2, 3, 4], [4, 3, 1, 2], [2, 1, 4, 3]]
    found = reading(client, json={"preferences": ranks, "labels": list("abcd"), "rater_labels": list("xyz")})
    assert (cells(found, "label"), found["preview"]["header"]) == (list("xyz"), list("abcd"))
    assert (cells(found, "values"), found["objects"]) == (ranks, 4)


def test_the_first_sources_show_their_first_rows(client):
    sources = [(SQUARE * factor).tolist() for factor in (1, 2, 4, 8)]
    found = reading(client, json={"sources": sources, "source_labels": list("wxyz")})
    assert cells(found, "source") == list("wwwwwxxxxxyyyyy")
    assert cells(found, "values")[5] == sources[1][0][:10]
    assert found["preview"]["rows_left_out"] == 4 * 13 - 15


def test_sources_in_one_list_show_their_pairs(client):
    rows = [
        f"{who},{pair},{value}"
        for who in ("Ann", "Bob")
        for pair, value in (("a,b", 3), ("a,c", 4), ("b,c", 5))
    ]
    found = reading(client, "source_column=judge", content="\n".join(["judge,from,to,distance", *rows]))
    assert (cells(found, "source"), cells(found, "to")) == (["Ann"] * 3 + ["Bob"] * 3, list("bccbcc"))


def test_a_table_with_variables_and_a_job_made_of_them(client):
    files = {"data": TABLE, "variables": "id,pH,soil\nPune,7,clay\nOslo,5.5,sand\nRome,,clay\nLima,7,loam\n"}
    query = "input=points&group_column=kind"
    found = reading(client, query, files=files)
    assert found["reading"] == client.post(f"/v1/embeddings?{query}", files=files).json()["reading"]
    assert found["preview"]["header"] == ["x", "y"]
    first = {"source": None, "label": "Oslo", "to": None, "group": "north", "values": [1.5, 2]}
    assert found["preview"]["rows"][0] == first
    assert [list(each.values()) for each in found["variables"]] == [
        ["pH", "numbers", 2, 1, ["5.5", None, "7", "7"]],
        ["soil", "categories", 3, 0, ["sand", "clay", "loam", "clay"]],
        ["groups", "categories", 3, 0, ["north", "south", "south", "east"]],
    ]
    job = client.post(f"/v1/jobs?{query}", files=files).json()["id"]
    assert reading(client, json={"from_job": job}) == found | {"columns": []}


def test_single_precision_keeps_its_short_digits_and_a_wide_table_a_short_reply(client):
    np.save(file := io.BytesIO(), np.tile(POINTS, 2000).astype(np.float32))
    response = client.post("/v1/readings?input=points", content=file.getvalue())
    assert cells(response.json(), "values") == POINTS[:5, :10].tolist()
    assert response.json()["preview"]["values_left_out"] == 23_990
    assert len(response.content) < 2000


def test_the_options_that_a_file_implies_are_shown_unless_overruled(client):
    text = "from,to,similarity\na,b,0.9\na,c,0.2\nb,c,0.4\n"
    assert reading(client, "similarity_max=1", content=text)["implied_options"] == {
        "similarity": "complement"
    }
    assert reading(client, "similarity=none", content=text)["implied_options"] == {}


def test_it_warns_of_the_data_as_a_solve_does(client):
    body = {"points": [[1, 2], [0, 0], [3, 1], [2, 2]], "metric": "braycurtis"}
    (warning,) = reading(client, json=body)["warnings"]
    assert warning in client.post("/v1/embeddings", json=body).json()["warnings"]


@pytest.mark.parametrize(
    ("query", "sent", "status"),
    [
        ("", {"content": ",a,b,c\na,0,1,2\nb,1,0,-3\nc,2,-3,0\n"}, 422),
        ("", {"content": TABLE}, 422),
        ("dimension=3", {"json": {"pairs": PAIRS}}, 422),
        ("method=classical", {"json": {"pairs": PAIRS}}, 422),
        ("", {"json": {"pairs": {"from": ["a", "c"], "to": ["b", "d"], "distance": [1, 1]}}}, 422),
        ("", {"json": {"pairs": PAIRS, "initial": [[0, 0]]}}, 422),
        ("", {"json": {"from_job": "0" * 32}}, 404),
        ("", {"content": "<p>", "headers": {"Content-Type": "text/html"}}, 415),
        ("", {"json": {"distances": [[0] * 50_000]}}, 413),
    ],
)
def test_it_refuses_as_an_embedding_does(client, query, sent, status):
    dry, real = (
        problem(client.post(f"/v1/{name}?{query}", **sent), status) for name in ("readings", "embeddings")
    )
    assert dry == real


def test_it_has_no_other_format_and_is_counted(client):
    problem(client.post("/v1/readings?format=csv", json={"pairs": PAIRS}), 422)
    assert 'route="/v1/readings",status="422"' in client.get("/metrics").text
