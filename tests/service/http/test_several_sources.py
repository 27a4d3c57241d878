"""`sources` in every encoding, at once, as a job and from the command."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import proximap
from tests.core.solvers.test_sources import panel
from tests.service.formats.saving import frame_as, workbook
from tests.service.jobs.support import result, submit
from tests.service.live import COMMAND, problem
from tests.service.plots.pictures import texts
from tests.service.tools import run

NAMES, JUDGES = [f"wine {letter}" for letter in "abcdefg"], ["Ann", "Bo", "Cy"]
STACK = panel(np.random.default_rng(2), 3, 7, noise=0.1)[0]
STACK[1, 0] = STACK[1, :, 0] = np.nan
BODY = {"sources": np.where(np.isnan(STACK), None, STACK).tolist(), "labels": NAMES, "source_labels": JUDGES}
PAIRS = pd.DataFrame(
    [(JUDGES[k], NAMES[i], NAMES[j], STACK[k, i, j]) for k, i, j in np.argwhere(np.triu(STACK > 0))],
    columns=["judge", "one", "other", "rating"],
)


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def sheets():
    """A square, a square in another order without the object that it lacks, and a triangle."""

    def rows(source, order, is_triangle=False):
        cells = [
            [NAMES[i], *(STACK[source, i, j] for j in order if j <= i or not is_triangle)] for i in order
        ]
        return [["", *(NAMES[i] for i in order)], *cells]

    return workbook(Ann=rows(0, range(7)), Bo=rows(1, range(6, 0, -1)), Cy=rows(2, range(7), True))


FILES = {
    "npy": lambda: (saved(np.save, STACK), {}),
    "npy, sources last": lambda: (saved(np.save, np.asfortranarray(np.moveaxis(STACK, 0, 2))), {}),
    "npz": lambda: (
        saved(np.savez, sources=STACK, labels=NAMES, source_labels=JUDGES, weights=np.ones_like(STACK)),
        {},
    ),
    "csv": lambda: (PAIRS.to_csv().encode(), {"source_column": "judge"}),
    "bare list": lambda: (
        PAIRS.iloc[:, [1, 2, 3, 0]].to_csv(index=False, header=False).encode(),
        {"source_column": 4},
    ),
    "parquet": lambda: (frame_as("parquet", PAIRS), {"source_column": "judge"}),
    "sheets": lambda: (sheets(), {"input": "sources"}),
    "json": lambda: (json.dumps(BODY | {"weights": np.ones_like(STACK).tolist()}, indent=1).encode(), {}),
}


@pytest.fixture(scope="module")
def expected():
    return proximap.embed(sources=STACK)


@pytest.mark.parametrize("kind", FILES)
def test_every_encoding_gives_one_map_at_once_and_as_a_job(client, expected, kind):
    content, query = FILES[kind]()
    response = client.post("/v1/embeddings", content=content, params=query)
    assert response.status_code == 200, response.text
    found, job = response.json(), client.post("/v1/jobs", content=content, params=query).json()["id"]
    np.testing.assert_allclose(found["coordinates"], expected.coordinates, atol=1e-4)
    np.testing.assert_allclose(found["sources"][1]["weights"], expected.sources[1].weights, atol=1e-4)
    assert kind.startswith("npy") or (found["labels"], [fit["label"] for fit in found["sources"]]) == (
        NAMES,
        JUDGES,
    )
    assert result(client, job)["sources"] == found["sources"]
    assert client.post("/v1/embeddings", json={"from_job": job}).json()["sources"] == found["sources"]


def test_matrices_longer_than_the_parsers_window_and_null_rows_are_read(client):
    stack = panel(np.random.default_rng(0), 3, 130, noise=0.1)[0]
    stack[1, 0] = stack[1, :, 0] = np.nan
    sources = np.where(np.isnan(stack), None, stack).tolist()
    sources[1][0] = None
    found = client.post("/v1/embeddings", json={"sources": sources, "starts": 1}).json()
    assert found["coordinates"] == proximap.embed(sources=stack, starts=1).coordinates.tolist()


def test_a_job_is_scored_and_plotted_but_not_projected_onto(client):
    found = result(client, job := submit(client, BODY | {"transform": "ordinal"}))
    given = {"from_job": job, "coordinates": found["coordinates"], "transform": "ordinal"}
    assert client.post("/v1/evaluations", json=given).json()["stress"]["raw"] == pytest.approx(
        found["stress"]["raw"], rel=1e-3
    )
    assert {*JUDGES, "Dimension 2"} <= set(texts(client.get(f"/v1/jobs/{job}/plots/sources").content))
    assert "57 pairs of 3 sources" in " ".join(texts(client.get(f"/v1/jobs/{job}/plots/shepard").content))
    assert "`sources`" in problem(client.get(f"/v1/jobs/{job}/plots/scree"), 409)["detail"]
    for onto in ({"from_job": job}, {"embedding": found}):
        refusal = client.post("/v1/projections", json=onto | {"distances": [[1] * 7]})
        assert "takes no new objects" in problem(refusal, 422)["detail"]


def test_the_plot_of_weights_needs_sources(client, cities):
    result(client, job := submit(client, cities))
    assert "`sources`" in problem(client.get(f"/v1/jobs/{job}/plots/sources"), 409)["detail"]


@pytest.mark.parametrize(
    ("content", "query", "message"),
    [
        (b'{"sources": [[0, 1], [1, 0]]}', {}, "list of square matrices"),
        (b'{"sources": [[[0, 1], [1, 0]], [[0]]]}', {}, "`sources[1]` must have 2 rows"),
        (b'{"sources": [[[0, 1], [1, "x"]]]}', {}, "`sources[0][1][1]` is not a finite number"),
        (b'{"sources": []}', {}, "is empty"),
        (b"judge,from,to,distance\nA,x,y,1\nB,x,y,2\nB,x,z,-1\n", {"source_column": "judge"}, "line 4"),
        (b"judge,from,to,distance\nA,x,y,1\n,x,z,2\n", {"source_column": "judge"}, "The source at line 3"),
        (b"0,1\n1,0\n", {"input": "sources"}, "name its `source_column`"),
        (saved(np.savez, distances=STACK), {}, "Only `sources` has three"),
        (sheets(), {}, "input=sources"),
    ],
    ids=range(9),
)
def test_faults_are_named(client, content, query, message):
    assert message in problem(client.post("/v1/embeddings", content=content, params=query), 422)["detail"]


def test_the_command_reads_a_list_and_draws_the_weights(tmp_path):
    PAIRS.to_csv(tmp_path / "panel.csv", index=False)
    flags = "--source-column judge --differences idioscal -o map.json --plot judges.svg --plot-kind sources"
    run(sys.executable, COMMAND, "embed", "panel.csv", *flags.split(), cwd=tmp_path)
    assert json.loads((tmp_path / "map.json").read_text())["sources"][0]["weights"][0][1] != 0
    assert "Weights of 3 sources" in texts((tmp_path / "judges.svg").read_bytes())
