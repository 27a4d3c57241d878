"""`format` and `Accept`: at once, for a job, and in the command."""

import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

from proximap_service.cli.commands import main
from tests.service.live import problem

POINTS = np.random.default_rng(0).uniform(size=(7, 4))
BODY = {"points": POINTS.tolist(), "labels": list("abcdefg"), "metric": "braycurtis"}
PARTS = {
    "features": list("wxyz"),
    "variables": [
        {"name": "pH", "numbers": [1, 5, 2, 8, 3, 3, 9]},
        {"name": "site", "categories": list("aabbaba")},
    ],
    "include": ["variables", "features"],
}


def ordination(client, **body):
    skbio = pytest.importorskip("skbio")
    text = client.post("/v1/embeddings?format=ordination", json=BODY | body).text
    return skbio.OrdinationResults.read(io.StringIO(text, newline=None))


@pytest.mark.parametrize(
    ("name", "media_type"),
    [("csv", "text/csv"), ("npy", "application/x-npy"), ("ordination", "text/x-ordination")],
)
@pytest.mark.parametrize("method", ["auto", "classical"])
def test_every_way_to_ask_gives_the_same_file(client, tmp_path, name, media_type, method):
    body = BODY | PARTS | {"method": method}
    job = f"/v1/jobs/{client.post('/v1/jobs', json=body).json()['id']}"
    client.get(job, headers={"Prefer": "wait=60"})
    replies = [
        client.post(f"/v1/embeddings?format={name}", json=body, headers={"Accept": "application/json"}),
        client.post("/v1/embeddings", json=body, headers={"Accept": media_type}),
        client.get(f"{job}/result?format={name}"),
        client.get(f"{job}/result", headers={"Accept": media_type}),
    ]
    CliRunner().invoke(main, ["embed", "-", "-o", str(saved := tmp_path / f"map.{name}")], json.dumps(body))
    assert {reply.content for reply in replies} == {saved.read_bytes()}
    assert {reply.headers["content-type"].partition(";")[0] for reply in replies} == {media_type}


def test_npy_holds_the_coordinates(client):
    loaded = np.load(io.BytesIO(client.post("/v1/embeddings?format=npy", json=BODY).content))
    assert loaded.tolist() == client.post("/v1/embeddings", json=BODY).json()["coordinates"]


@pytest.mark.parametrize("include", [[], ["spectrum"]])
def test_a_classical_ordination_is_scikit_bios(client, include):
    found = ordination(client, method="classical", include=include)
    centring = np.eye(7) - 1 / 7
    values = np.linalg.eigvalsh(-centring @ squareform(pdist(POINTS, "braycurtis")) ** 2 @ centring / 2)[::-1]
    np.testing.assert_allclose(found.eigvals, values[:2])
    np.testing.assert_allclose(found.proportion_explained, values[:2] / values.clip(0).sum())
    assert values.min() < -1e-3  # So the shares of the trace are others.
    assert (list(found.samples.index), found.features, found.biplot_scores) == (BODY["labels"], None, None)


def test_the_shares_of_similarities_are_those_of_their_distances(client):
    """Reading them in place would leave distances, to be converted a second time."""
    alike = {"distances": (1 - squareform(pdist(POINTS, "braycurtis"))).tolist(), "similarity": "complement"}
    found = ordination(client, method="classical", points=None, metric=None, **alike)
    expected = ordination(client, method="classical", include=["spectrum"])
    np.testing.assert_allclose(found.proportion_explained, expected.proportion_explained)


def test_an_iterative_map_has_eigenvalues_too(client):
    found, mapped = ordination(client, labels=None), client.post("/v1/embeddings", json=BODY).json()
    assert (found.samples.to_numpy().tolist(), found.samples.index[6]) == (mapped["coordinates"], "6")
    np.testing.assert_allclose(found.eigvals, (found.samples**2).sum())
    np.testing.assert_allclose(found.proportion_explained, found.eigvals / found.eigvals.sum())


def test_an_ordination_holds_features_and_arrows(client):
    found = ordination(client, **PARTS)
    samples, values = found.samples.to_numpy(), PARTS["variables"][0]["numbers"]
    assert list(found.features.index) == PARTS["features"]
    np.testing.assert_allclose(found.features, POINTS.T @ samples / POINTS.sum(axis=0)[:, None])
    [arrow] = found.biplot_scores.to_numpy()
    assert np.corrcoef(samples @ arrow, values)[0, 1] == pytest.approx(np.linalg.norm(arrow))
    signed = ordination(client, **PARTS, points=(POINTS - 0.5).tolist(), metric="euclidean")
    arrow = signed.features.loc["w"].to_numpy()
    assert np.corrcoef(signed.samples @ arrow, POINTS[:, 0])[0, 1] == pytest.approx(np.linalg.norm(arrow))


def test_no_label_breaks_an_ordination(client):
    found = ordination(client, labels=["a\tb", "a\nb", "a\r\n", "", " ", " a", "a,Köln "])
    assert list(found.samples.index) == [r"a\tb", r"a\nb", r"a\r\n", '""', r"\x20", r"\x20a", "a,Köln "]


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ("embeddings?format=xml", "json, csv, npy, ordination"),
        ("embeddings?format=csv&format=npy", "twice"),
        ("alignments?format=ordination", "json, csv, npy."),
        ("jobs?format=csv", "fetch the job's result"),
    ],
)
def test_a_format_that_cannot_be_given_is_refused(client, route, words):
    assert words in problem(client.post(f"/v1/{route}", json=BODY), 422)["detail"]
