"""Requests of several files, on each route and in the command."""

import gzip
import json
from dataclasses import replace
from io import BytesIO

import httpx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import cdist, pdist

from proximap.errors import LimitError
from proximap.operations.embed import EMBED
from proximap_service.calls import read_call
from proximap_service.cli.commands import main
from tests.service.formats.saving import frame_as, hdf5_biom, workbook
from tests.service.formats.writing import LIMITS
from tests.service.live import problem

NAMES = ["001", "1e5", "c", "d", "e", "f"]
PLACES = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (6, 2)), NAMES, ["x", "y"])
DISTANCES = pd.DataFrame(cdist(PLACES, PLACES), NAMES, NAMES)
DATA = DISTANCES.to_csv()
METADATA = "id\tpH\tsite\nf\t6.5\twet\n1e5\t5\tdry\nother\t1\tx\n001\t7\twet\nc\t\tdry\nd\t4\twet\n"
VARIABLES = [
    {"name": "pH", "numbers": [7, 5, None, 4, None, 6.5]},
    {"name": "site", "categories": ["wet", "dry", "dry", "wet", None, "wet"]},
]
GROUPS = ["wet", "dry", "dry", "wet", "", "wet"]


def send(client, route, headers=None, **parts):
    files = {name: (f"{name}.txt", content) for name, content in parts.items()}
    return client.post(f"/v1/{route}", files=files, headers=headers)


def answer(response):
    assert response.is_success, response.text
    return response.json()


def result_of(client, submitted):
    job = f"/v1/jobs/{answer(submitted)['id']}"
    client.get(job, headers={"Prefer": "wait=60"})
    return answer(client.get(f"{job}/result"))


@pytest.fixture(scope="module")
def job(client):
    submitted = send(client, "jobs?input=points", data=PLACES.to_csv())
    return answer(submitted)["id"], np.array(result_of(client, submitted)["coordinates"])


def test_files_give_what_json_gives(client, tmp_path):
    query = "?group_column=site&method=classical&include=variables"
    body = {"distances": DISTANCES.to_numpy().tolist(), "labels": NAMES, "variables": VARIABLES}
    wanted = answer(client.post(f"/v1/embeddings{query}", json=body))
    (data := tmp_path / "data.csv").write_text(DATA)
    (metadata := tmp_path / "metadata.tsv").write_text(METADATA)
    flags = ["--variables", str(metadata), "--group-column", "site", "--method", "classical"]
    flags += ["--include", "variables"]
    results = [
        answer(send(client, f"embeddings{query}", variables=METADATA, data=gzip.compress(DATA.encode()))),
        answer(send(client, f"embeddings{query}", data=DATA, variables=json.dumps(VARIABLES))),
        result_of(client, send(client, f"jobs{query}", data=DATA, variables=METADATA)),
        json.loads(CliRunner().invoke(main, ["embed", str(data), *flags]).stdout),
    ]
    assert (wanted["groups"], wanted["variables"][0]["objects"]) == (GROUPS, 4)
    for result in results:
        assert all(result[name] == wanted[name] for name in ("coordinates", "groups", "variables"))


def test_one_workbook_may_hold_every_table(client):
    body = workbook(
        counts=[["", "x", "y"], *PLACES.reset_index().to_numpy().tolist()],
        samples=[line.split("\t") for line in METADATA.splitlines()],
    )
    route = "embeddings?input=points&sheet=counts&group_column=site"
    assert problem(send(client, route, data=body, variables=body), 422)["field"] == "variables_sheet"
    result = answer(send(client, f"{route}&variables_sheet=samples", data=body, variables=body))
    assert result["groups"] == GROUPS


def test_a_column_that_is_named_as_groups_is_no_feature(client):
    data = PLACES.assign(pH=[100, 200] * 3).to_csv()
    result = answer(send(client, "embeddings?input=points&group_column=pH", data=data, variables=METADATA))
    np.testing.assert_allclose(pdist(result["coordinates"]), pdist(PLACES), atol=1e-6)


def test_the_reading_names_a_variable_that_gave_the_groups(client):
    result = answer(send(client, "embeddings?group_column=site&header=true", data=DATA, variables=METADATA))
    assert result["reading"]["given_options"] == ["header=true", "group_column=site"]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_fixed_positions_give_the_others(client, kind):
    parts = {"fixed": frame_as(kind, PLACES.iloc[[4, 0, 2]]), "data": DATA}
    for result in (
        answer(send(client, "embeddings", **parts)),
        result_of(client, send(client, "jobs", **parts)),
    ):
        np.testing.assert_allclose(result["coordinates"], PLACES, atol=1e-4)


def test_a_jobs_data_takes_new_tables(client, job):
    parts = {"variables": METADATA, "fixed": PLACES[:3].to_csv()}
    for result in (
        answer(send(client, f"embeddings?from_job={job[0]}&group_column=site", **parts)),
        result_of(client, send(client, "jobs?group_column=site", from_job=job[0], **parts)),
    ):
        assert result["groups"] == GROUPS
        np.testing.assert_allclose(result["coordinates"], PLACES, atol=1e-4)


def test_a_file_takes_a_jobs_positions(client, job):
    for response in (
        client.post(f"/v1/embeddings?fixed_from_job={job[0]}", content=(2 * DISTANCES).to_csv()),
        send(client, "embeddings", data=(2 * DISTANCES).to_csv(), fixed_from_job=job[0]),
    ):
        assert answer(response)["coordinates"] == job[1].tolist()


@pytest.mark.parametrize("layout", ["square", "lower", "upper", "pairs", "bare triangle"])
def test_weights_in_any_layout(client, layout):
    weights = (DISTANCES**2).iloc[::-1, ::-1]
    rows = [
        [name, *map(repr, row)] for name, row in zip(weights.index, weights.to_numpy().tolist(), strict=True)
    ]
    bare = (DISTANCES**2).to_numpy().tolist()
    lines = {
        "square": [["", *weights.index], *rows],
        "lower": [row[: at + 1] for at, row in enumerate(rows)],
        "upper": [row[:1] + row[at + 1 :] for at, row in enumerate(rows)],
        "pairs": [[row[0], rows[at][0], row[at + 1]] for end, row in enumerate(rows) for at in range(end)],
        "bare triangle": [list(map(repr, row[:at])) for at, row in enumerate(bare)][1:],
    }[layout]
    parts = {"data": DATA, "weights": "\n".join(map(",".join, lines))}
    if layout == "bare triangle":  # Without labels, it must be laid out as the data is.
        triangle = [row[:at] for at, row in enumerate(DISTANCES.to_numpy().tolist())][1:]
        parts["data"] = json.dumps({"distances": triangle, "labels": NAMES})
    scored = answer(send(client, "evaluations", coordinates=(2 * PLACES)[::-1].to_csv(), **parts))
    assert scored["stress"]["raw"] == pytest.approx((pdist(PLACES) ** 4).sum())
    started = send(client, "jobs?method=smacof", initial=(2 * PLACES)[::-1].to_csv(), **parts)
    assert result_of(client, started)["trace"][0]["stress"] == pytest.approx(scored["stress"]["raw"])


def test_an_alignment_keeps_its_labels(client):
    response = send(client, "alignments?format=csv", data=(-PLACES).to_csv(), target=PLACES[3:].to_csv())
    moved = pd.read_csv(BytesIO(response.content), index_col=0)
    assert list(moved.index) == NAMES
    np.testing.assert_allclose(moved, PLACES)


def test_a_projection_takes_a_table_in_any_format(client, job):
    new = PLACES[["y", "x"]][:2]
    bodies = {
        "&input=points": frame_as("xlsx", new),
        "&input=points&objects_in=columns": new.T.to_csv(),
        "&input=distances": DISTANCES.iloc[:2, ::-1].to_csv(),
        "": hdf5_biom(new, NAMES[:2], ["y", "x"]),
    }
    for query, body in bodies.items():
        route = f"projections?from_job={job[0]}{query}"
        for placed in map(
            answer, (client.post(f"/v1/{route}", content=body), send(client, route, data=body))
        ):
            assert placed["labels"] == NAMES[:2]
            np.testing.assert_allclose(placed["coordinates"], job[1][:2], atol=1e-4)


@pytest.mark.parametrize("reuses", [False, True])
def test_a_key_knows_its_request_under_another_boundary(client, job, reuses):
    route, data = (f"jobs?from_job={job[0]}", {}) if reuses else ("jobs", {"data": DATA})
    key = {"Idempotency-Key": f"parts-{reuses}"}
    first = send(client, route, key, **data, variables=METADATA)
    again = send(client, route, key, variables=METADATA, **data)
    assert first.request.headers["content-type"] != again.request.headers["content-type"]
    assert answer(first)["id"] == answer(again)["id"]
    problem(send(client, route, key, **data, variables=METADATA.replace("6.5", "6.6")), 422)
    problem(
        send(client, f"{route}{'&' if reuses else '?'}group_column=pH", key, **data, variables=METADATA), 422
    )


@pytest.mark.parametrize("route", ["embeddings", "jobs"])
@pytest.mark.parametrize("origin", ["https://elsewhere.example", "null"])
def test_another_sites_form_is_refused(client, route, origin):
    problem(send(client, route, {"Origin": origin}, data=DATA), 403)


@pytest.mark.parametrize(
    ("query", "parts", "status", "words"),
    [
        ("", {"data": DATA, "metadata": METADATA}, 422, "Unknown part 'metadata'"),
        ("", {"variables": METADATA}, 422, "exactly one of"),
        ("", {"data": "0,1\n1,0", "variables": METADATA}, 422, "the objects have none"),
        ("", {"data": DATA, "variables": "id,x\nq,1"}, 422, "In the file of `variables`: No label"),
        ("", {"data": DATA, "variables": hdf5_biom([[1]], ["a"], ["b"])}, 415, "not a table with named"),
        ("", {"data": DATA, "fixed": ""}, 400, "In the file of `fixed`"),
        ("?group_column=sight", {"data": DATA, "variables": METADATA}, 422, "'pH', 'site'"),
        ("?group_column=site", {"data": DATA}, 422, "`group_column`"),
        ("?variables_sheet=1", {"data": DATA}, 422, "needs a workbook"),
        ("?from_job=a&header=true", {"variables": METADATA}, 422, "`header` does not apply"),
        ("?from_job=a", {"from_job": "b"}, 422, "differs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_wrong_is_named(client, query, parts, status, words):
    assert words in problem(send(client, f"embeddings{query}", **parts), status)["detail"]


def framed(files):
    request = httpx.Request("POST", "/", files=files)
    return request.read(), {"Content-Type": request.headers["content-type"]}


def test_broken_framing_is_refused(client):
    body, headers = framed({"data": ("a.csv", DATA)})
    problem(client.post("/v1/embeddings", content=body[:-50], headers=headers), 400)
    problem(client.post("/v1/embeddings", content=body, headers={"Content-Type": "multipart/form-data"}), 400)
    problem(client.post("/v1/embeddings", files=[("data", ("a", DATA)), ("data", ("b", DATA))]), 422)


def test_a_forms_empty_field_and_a_parts_charset(client):
    text = DATA.replace("1e5", "Łódź").encode("cp1250")
    files = {"data": ("a.csv", text, "text/csv; charset=cp1250"), "variables": (None, b"")}
    assert answer(client.post("/v1/embeddings", files=files))["labels"][1] == "Łódź"


def test_the_parts_count_together_once_unpacked():
    padded = [gzip.compress(text.encode() + b"\n" * 60_000) for text in (DATA, METADATA)]
    body, headers = framed({"data": ("a", padded[0]), "variables": ("b", padded[1])})
    with pytest.raises(LimitError, match="once gzip is undone"):
        read_call(EMBED, BytesIO(body), headers["Content-Type"], [], replace(LIMITS, bytes=100_000))


@pytest.mark.parametrize(
    ("route", "part"), [("alignments", "target"), ("embeddings?input=points&row_labels=true", "variables")]
)
def test_rows_numbered_from_0_are_not_matched_to_rows_numbered_from_1(client, route, part):
    def numbered(first):
        return PLACES.set_axis(range(first, first + 6)).sort_values("x").to_csv(index_label="label")

    assert "neighbour" in problem(send(client, route, data=numbered(0), **{part: numbered(1)}), 422)["detail"]
    assert send(client, route, data=numbered(1), **{part: numbered(1)}).is_success
