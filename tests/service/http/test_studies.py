"""A study's files through the service: a tree, a taxonomy, a second square, and the tests as a table."""

import csv
import io
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks.scenes import random_tree
from tests.service.formats.saving import artifact, hdf5_biom, json_biom
from tests.service.live import problem
from tests.service.plots.pictures import texts

RANDOM = np.random.default_rng(0)
COUNTS, TREE = RANDOM.poisson(RANDOM.gamma(0.5, 10, (12, 30))), random_tree(RANDOM, 30)[0]
SAMPLES, FEATURES = [f"s{row}" for row in range(12)], [f"t{tip}" for tip in range(30)]
LINEAGES = [f"k__Bacteria; g__Genus{tip}; s__" for tip in range(30)]
SITES, DAYS, OTHER = ["=gut", "skin"] * 6, list(range(12)), squareform(pdist(RANDOM.random((12, 2))))
OPTIONS = {
    "metric": "unifrac",
    "method": "classical",
    "terms": ["site", "day"],
    "include": ["permanova", "pairwise", "mantel", "features"],
}


def table(header, *columns):
    return "\n".join("\t".join(map(str, row)) for row in [header, *zip(*columns, strict=True)]).encode()


TAXONOMY = table(["Feature ID", "Taxon", "Confidence"], FEATURES[::-1], LINEAGES[::-1], [0.9] * 30)
FILES = {
    "data": table(["sample", *FEATURES], SAMPLES, *COUNTS.T),
    "tree": TREE.encode(),
    "taxonomy": TAXONOMY,
    "variables": table(["id", "site", "day"], SAMPLES, SITES, DAYS),
    "compare_to": table(["", *SAMPLES[::-1]], SAMPLES[::-1], *OTHER[::-1, ::-1]),
}


def finished(client, **request):
    job = client.post("/v1/jobs", **request, headers={"Prefer": "wait=60"})
    assert job.json().get("status") == "succeeded", job.text
    return job.headers["Location"]


@pytest.fixture(scope="module")
def expected():
    data = {"points": COUNTS, "features": FEATURES, "tree": TREE, "compare_to": OTHER}
    return proximap.embed(**data, variables={"site": SITES, "day": DAYS}, **OPTIONS)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tree": f"\ufeff{TREE}\r\n".encode("utf-16-le")},
        {
            "tree": artifact("Phylogeny[Rooted]", "tree.nwk", TREE),
            "taxonomy": artifact("FeatureData[Taxonomy]", "taxonomy.tsv", TAXONOMY),
        },
        {
            "taxonomy": table(
                ["", "Kingdom", "Genus", "Species"],
                FEATURES,
                ["Bacteria"] * 30,
                [f"Genus{tip}" for tip in range(30)],
                ["NA"] * 30,
            )
        },
    ],
)
def test_files_give_the_table_that_python_does(client, expected, changes):
    job = finished(client, files=FILES | changes, params=OPTIONS | {"input": "points"})
    result, reply = client.get(f"{job}/result").json(), client.get(f"{job}/result?format=statistics")
    assert np.array(result["coordinates"]) == pytest.approx(expected.coordinates)
    assert [each["taxon"] for each in result["features"]] == [f"Genus{tip}" for tip in range(30)]
    rows = {(row["test"], row["term"]): row for row in csv.DictReader(io.StringIO(reply.text))}
    for term in expected.permanova.terms:
        row = rows["permanova", term.term]
        assert [float(row[name]) for name in ("df", "residual_df", "f", "p")] == pytest.approx(
            [1, 9, term.f, term.p]
        )
    assert rows["pairwise", "site"]["a"] == "'=gut"
    assert float(rows["mantel_pearson", ""]["r"]) == pytest.approx(expected.mantel.pearson)
    assert client.get(f"{job}/result", headers={"Accept": "text/csv"}).text.startswith("label,")


def test_a_long_tree_in_json_is_kept_with_its_job(client, expected):
    comment = '[\\"é\n]' * 50_000
    body = {"points": COUNTS.tolist(), "features": FEATURES, "labels": SAMPLES, "tree": comment + TREE}
    job = finished(client, json=body | {"metric": "unifrac"}).rpartition("/")[2]
    again = client.post("/v1/embeddings", json={"from_job": job, "method": "classical"}).json()
    assert np.array(again["coordinates"]) == pytest.approx(expected.coordinates)
    first = client.get(f"/v1/jobs/{job}/result").json()["coordinates"]
    for _ in range(2):  # The second finds what the first has stored.
        placed = client.post("/v1/projections", json={"from_job": job, "points": COUNTS[:1].tolist()}).json()
        assert placed["coordinates"][0] == pytest.approx(first[0], abs=1e-4)
    grown = client.post("/v1/embeddings", json=body | {"tree": None, "fixed_from_job": job}).json()
    assert grown["coordinates"] == first
    assert "no tests" in problem(client.get(f"/v1/jobs/{job}/result?format=statistics"), 422)["detail"]
    problem(client.post("/v1/embeddings", content=json.dumps(body)[:-9]), 400)


def test_a_biom_table_brings_its_own_taxonomy(client):
    ranks = [each.split("; ") for each in LINEAGES]
    rows = [{"id": name, "metadata": {"taxonomy": own}} for name, own in zip(FEATURES, ranks, strict=True)]
    text = json_biom(COUNTS.tolist(), SAMPLES, FEATURES, rows=rows)
    binary = hdf5_biom(
        COUNTS,
        SAMPLES,
        FEATURES,
        lambda root: root.create_dataset("observation/metadata/taxonomy", data=ranks),
    )
    for content in (
        text,
        binary,
        table(["#OTU ID", *SAMPLES, "taxonomy"], FEATURES, *COUNTS, LINEAGES),
    ):
        result = client.post("/v1/embeddings?include=features", content=content).json()
        assert [each["taxon"] for each in result["features"]] == [f"Genus{tip}" for tip in range(30)]


def test_the_figure_says_what_a_paper_must(client):
    job = finished(
        client,
        files=FILES,
        params=OPTIONS
        | {"input": "points", "group_column": "site", "preprocess": "rarefy", "strata": "site"},
    )
    reply = client.get(f"{job}/plots/map?hulls=true&join=site&order=day&features_as=points")
    shown = texts(reply.content)
    assert "Samples by site" in shown
    assert (
        f"PCoA of unweighted UniFrac distances · rarefied to {COUNTS.sum(axis=1).min()} reads · 12 samples"
        in shown
    )
    assert any(
        text.startswith("day: F(1, 9) = ") and text.endswith("permuted within site.") for text in shown
    )
    assert sum(text.startswith("Genus") for text in shown) == 6
    assert all(f'id="{name}"' in reply.text for name in ("hulls", "paths", "features"))


@pytest.mark.parametrize(
    ("changes", "status", "reason"),
    [
        ({"tree": artifact("Phylogeny[Unrooted]", "tree.nwk", TREE)}, 415, "Send a Phylogeny[Rooted]"),
        ({"tree": TAXONOMY}, 422, "`tree`"),
        ({"taxonomy": FILES["variables"]}, 422, "is a feature's"),
        ({"compare_to": table(["", *SAMPLES[1:]], SAMPLES[1:], *OTHER[1:, 1:])}, 422, "no entry for 's0'"),
    ],
)
def test_a_wrong_file_is_named(client, changes, status, reason):
    reply = client.post("/v1/embeddings", files=FILES | changes, params=OPTIONS | {"input": "points"})
    assert reason in problem(reply, status)["detail"]


@pytest.mark.parametrize("metric", ["unifrac", "weighted_unifrac"])
def test_moving_pictures_equal_scikit_bios(client, shared, metric):
    folder = shared / "formats" / "moving_pictures"
    case = json.loads((folder / "unifrac.json").read_text())
    files = {"data": (folder / "table.qza").read_bytes(), "tree": (folder / "rooted-tree.qza").read_bytes()}
    result = client.post(
        f"/v1/embeddings?metric={metric}&preprocess=none&include=shepard", files=files
    ).json()
    places, pairs = np.array([case["labels"].index(label) for label in result["labels"]]), result["shepard"]
    assert len(pairs["i"]) == len(case[metric])
    assert pairs["dissimilarity"] == pytest.approx(
        squareform(case[metric])[places[pairs["i"]], places[pairs["j"]]], 1e-9
    )
