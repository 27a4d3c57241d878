"""Files as programs and people write them, through the service and the command, to the right map."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

from proximap_service.cli.commands import main
from tests.service.formats.writing import GROVE, TREES
from tests.service.jobs.support import result
from tests.service.live import problem

CASES = Path(__file__).with_name("cases")
GENOMES = [f"{name}.fna" for name in TREES]


def post(client, name, options=None, route="embeddings", **headers):
    given = {name: value for name, value in (options or {}).items() if value not in (None, [])}
    return client.post(f"/v1/{route}", params=given, content=(CASES / name).read_bytes(), headers=headers)


def mapped(client, name, options=None, **headers):
    response = post(client, name, options, **headers)
    assert response.status_code == 200, response.text
    return response.json()


def assert_is_the_grove(found, unit):
    np.testing.assert_allclose(pdist(found["coordinates"]), unit * squareform(GROVE), atol=unit)
    assert found["reading"]["objects"] == 6


@pytest.mark.parametrize(
    ("name", "unit", "labels", "kind"),
    [
        ("ani_pairs.tsv", 0.1, GENOMES, "skani"),
        ("coordinate.mtx", 1, list("123456"), "matrix_market"),
        ("count_then_triangle.txt", 1, None, "phylip"),
        ("footnote.tsv", 0.001, [f"{index + 1}:{name}" for index, name in enumerate(TREES)], "matrix"),
        ("full_matrix.tsp", 1, None, "tsplib"),
        ("labels_right.distmat", 1, TREES, "emboss"),
        ("lowercase.nex", 0.001, TREES, "nexus"),
        ("markdown.md", 1, TREES, "markdown"),
        ("names_on_diagonal.csv", 1, TREES, "matrix"),
        ("numbered.meg", 0.001, TREES, "mega"),
        ("one_family.genome", 0.001, TREES, "plink_pairs"),
        ("pairs_named_similarity.csv", 0.001, TREES, "pairs"),
    ],
)
def test_no_option_is_needed_and_the_results_options_repeat_the_run(client, name, unit, labels, kind):
    found = mapped(client, name)
    assert_is_the_grove(found, unit)
    assert (found["labels"], found["reading"]["format"]) == (labels, kind)
    again = mapped(client, name, found["options"])
    assert (again["coordinates"], again["options"]) == (found["coordinates"], found["options"])
    command = json.loads(CliRunner().invoke(main, ["embed", str(CASES / name)]).stdout)
    assert (command["coordinates"], command["reading"]) == (found["coordinates"], found["reading"])


@pytest.mark.parametrize(
    ("name", "advice", "unit"),
    [
        ("ani_triangle.phy", {"similarity": "complement", "similarity_max": 100}, 0.1),
        ("ibs_triangle.mibs", {"similarity": "complement", "diagonal": True}, 0.001),
        ("minus_one.phy", {"missing_values": -1}, 0.001),
        ("two_measures.csv", {"triangle": "lower"}, 0.001),
    ],
)
def test_a_refusals_advice_leads_to_the_right_map(client, name, advice, unit):
    detail = problem(post(client, name), 422)["detail"]
    assert all(option in detail for option in advice)
    found = mapped(client, name, advice)
    np.testing.assert_allclose(pdist(found["coordinates"])[1:], unit * squareform(GROVE)[1:], atol=unit)
    assert found["reading"]["objects"] == 6


def test_a_small_negative_estimate_can_be_read_as_zero(client):
    assert "`negatives=zero`" in problem(post(client, "small_negative_fst.csv"), 422)["detail"]
    assert pdist(mapped(client, "small_negative_fst.csv", {"negatives": "zero"})["coordinates"]).argmin() == 0


def test_a_code_for_missing_can_be_named(client):
    found = mapped(client, "missing_as_9999.csv", {"missing_values": 9999})
    np.testing.assert_allclose(pdist(found["coordinates"])[1:], squareform(GROVE)[1:], atol=1)


@pytest.mark.parametrize("name", ["counts.shared", "taxa_in_rows.tsv"])
@pytest.mark.parametrize("options", [{}, {"input": "points", "metric": "braycurtis"}])
def test_count_tables_give_their_samples(client, name, options):
    found = mapped(client, name, options | {"include": "shepard", "preprocess": "none"})
    assert found["labels"] == TREES
    assert pytest.approx(5 / 27) in found["shepard"]["dissimilarity"]


def test_rows_and_names_that_look_like_something_else(client):
    found = mapped(client, "row_like_a_comment.csv", {"input": "points"})
    assert found["labels"] == ["Alder", "Birch", "# 1", "Cedar"]
    assert mapped(client, "r_printed_spaces.txt")["labels"] == ["Site 1", "Site 2", "Site 3", "Site 4"]
    assert mapped(client, "footnote.tsv")["reading"]["skipped_lines"] == [1, 2, 10]


def test_the_caller_overrides_what_a_file_implies(client):
    found = mapped(client, "ani_pairs.tsv", {"similarity": "none"})
    assert (found["options"]["similarity"], found["options"]["similarity_max"]) == ("none", None)
    assert pdist(found["coordinates"]).min() > 50


def test_a_job_and_its_reuse_keep_what_a_file_implies(client):
    job_id = post(client, "one_family.genome", route="jobs").json()["id"]
    assert_is_the_grove(result(client, job_id), 0.001)
    assert_is_the_grove(client.post("/v1/embeddings", json={"from_job": job_id}).json(), 0.001)


@pytest.mark.parametrize(
    ("content_type", "options", "encoding"),
    [
        ("text/csv", {}, "windows-1251"),
        ("text/csv; charset=windows-1251", {}, "windows-1251"),
        ('text/plain;Charset="KOI8-R"', {}, "koi8-r"),
        ("text/csv; charset=utf-8", {"encoding": "cp1251"}, "cp1251"),
        ("application/x-www-form-urlencoded; charset=UTF-8", {}, "windows-1251"),
    ],
)
def test_a_declared_encoding_wins(client, content_type, options, encoding):
    found = mapped(client, "cp1251.csv", options, **{"Content-Type": content_type})
    assert found["labels"] == [
        name.encode("cp1251").decode(encoding) for name in ("Москва", "Казань", "Самара")
    ]
    assert found["reading"]["encoding"] == encoding


@pytest.mark.parametrize(("charset", "status"), [("utf-8", 400), ("klingon", 422)])
def test_a_false_charset_is_refused(client, charset, status):
    response = post(client, "cp1251.csv", **{"Content-Type": f"text/csv; charset={charset}"})
    assert charset in problem(response, status)["detail"]
