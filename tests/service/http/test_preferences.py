"""`preferences` as JSON and as files, at once and as jobs."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from benchmarks.unfolding import rankings
from proximap import embed
from proximap_service.plots.diagnostics import shepard_figure
from tests.service.jobs.support import result, submit
from tests.service.live import problem
from tests.service.plots.pictures import texts

RANKS = rankings(30, 6, seed=0)[0]
RANKS[4, 2] = np.nan
TABLE = pd.DataFrame(
    RANKS, [f"r{number}" for number in range(30)], ["tea", "coffee", "cocoa", "milk", "juice", "água"]
)
BODY = {
    "preferences": TABLE.replace(np.nan, None).to_numpy().tolist(),
    "labels": list(TABLE),
    "rater_labels": list(TABLE.index),
    "transform": "ordinal",
}


def saved(write, **arrays):
    write(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.fixture(scope="module")
def expected(client):
    return client.post("/v1/embeddings", json=BODY).raise_for_status().json()


@pytest.mark.parametrize(
    ("content", "query"),
    [
        (TABLE.to_csv(), {}),
        (TABLE.to_csv(sep=";", decimal=",", na_rep="NA", index_label="respondent"), {}),
        (TABLE.T.to_csv(), {"objects_in": "rows"}),
        (TABLE.assign(region=["north", "south"] * 15).to_csv(), {}),
        (TABLE.to_json(orient="split"), {}),
        (saved(np.savez, preferences=RANKS, labels=list(TABLE), rater_labels=list(TABLE.index)), {}),
    ],
)
def test_files_give_the_map_of_the_json(client, expected, content, query):
    response = client.post(
        "/v1/embeddings", content=content, params={"input": "preferences", "transform": "ordinal"} | query
    )
    assert response.status_code == 200, response.text
    assert [response.json()[part] for part in ("labels", "coordinates", "raters")] == [
        expected[part] for part in ("labels", "coordinates", "raters")
    ]


def test_a_column_about_the_raters_is_told_as_passed_over(client):
    content = TABLE.assign(region=["north", "south"] * 15).to_csv()
    reading = client.post("/v1/embeddings?input=preferences", content=content).json()["reading"]
    assert (reading["format"], reading["objects"], reading["ignored_columns"]) == (
        "preferences",
        6,
        ["region"],
    )


def test_a_bare_array(client, expected):
    found = client.post(
        "/v1/embeddings?input=preferences&transform=ordinal", content=saved(np.save, arr=RANKS)
    )
    assert found.json()["coordinates"] == expected["coordinates"]


def test_a_bad_cell_is_located(client):
    response = client.post("/v1/embeddings?input=preferences", content="who,a,b,c\nx,1,2,3\ny,3,-1,2\n")
    assert "line 3, column 3" in problem(response, 422)["detail"]


def test_a_job_its_plots_and_new_raters(client, expected):
    job = submit(client, BODY)
    assert result(client, job)["raters"] == expected["raters"]
    assert {"tea", "Raters (30)"} <= set(texts(client.get(f"/v1/jobs/{job}/plots/map").content))
    assert [
        client.get(f"/v1/jobs/{job}/plots/{kind}").status_code for kind in ("shepard", "trace", "scree")
    ] == [200, 200, 409]
    again = client.post("/v1/embeddings", json={"from_job": job, "transform": "ordinal"}).json()
    assert again["raters"] == expected["raters"]
    new = client.post(
        "/v1/embeddings",
        json=BODY | {"preferences": BODY["preferences"][:1], "rater_labels": None, "fixed_from_job": job},
    )
    assert new.json()["coordinates"] == expected["coordinates"]
    refused = client.post("/v1/projections", json={"from_job": job, "distances": [[1] * 6]})
    assert "place new raters" in problem(refused, 422)["detail"]


@pytest.mark.parametrize("form", ["csv", "npy"])
def test_a_file_of_ratings_must_say_which_way_it_runs(client, form):
    liking = np.ceil((7 - TABLE) / 2)
    content = liking.to_csv() if form == "csv" else saved(np.save, arr=liking.to_numpy())
    for route in ("embeddings", "jobs"):
        refused = client.post(f"/v1/{route}?input=preferences", content=content)
        assert "similarity=complement" in problem(refused, 422)["detail"]
    for similarity, sign in (("complement", -1), ("none", 1)):
        found = client.post(
            f"/v1/embeddings?input=preferences&similarity={similarity}", content=content
        ).json()
        distances = cdist(found["raters"]["coordinates"], found["coordinates"])
        assert (
            sign * liking.corrwith(pd.DataFrame(distances, TABLE.index, TABLE.columns), axis=1).mean() > 0.5
        )


def test_the_csv_holds_the_raters_and_can_be_scored(client, expected):
    job = submit(client, BODY)
    result(client, job)
    text = client.post("/v1/embeddings?format=csv", json=BODY).text
    assert client.get(f"/v1/jobs/{job}/result?format=csv").text == text
    table = pd.read_csv(io.StringIO(text))
    assert (list(table.label), list(table.role)) == ([*TABLE, *TABLE.index], ["object"] * 6 + ["rater"] * 30)
    assert (
        table[["x1", "x2"]].to_numpy().tolist() == expected["coordinates"] + expected["raters"]["coordinates"]
    )
    for content in (text, table.sort_values("x1").to_csv(index=False)):
        scored = client.post(f"/v1/evaluations?from_job={job}&transform=ordinal", content=content)
        assert scored.raise_for_status().json()["stress"] == pytest.approx(expected["stress"])


@pytest.mark.parametrize(("transform", "curves"), [("ratio", 1), ("ordinal", 30)])
def test_the_shepard_plot_has_each_raters_own_curve(transform, curves):
    fit = shepard_figure(embed(preferences=RANKS, transform=transform, include="shepard")).axes[0].lines[1]
    assert np.isnan(fit.get_ydata()).sum() == curves - 1
    assert not (np.diff(fit.get_ydata()) < -1e-9).any()
