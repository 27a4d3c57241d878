"""What a reader finds beside the data reaches the caller: skipped numbers, columns, and open options."""

import io
import json
from dataclasses import replace
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

from proximap import InputError, prepare
from proximap.inputs.categories import codes_of
from proximap.operations.table import OPERATIONS
from proximap_service.calls import call_of, read_call
from proximap_service.cli.commands import main
from proximap_service.cli.environment import job_limits
from proximap_service.formats.reader import read_file
from proximap_service.formats.result import Column
from proximap_service.inspection.inspecting import inspect
from proximap_service.jobs.contents import read_request, write_request
from proximap_service.requests import attachments, body
from proximap_service.requests.body import Body
from proximap_service.requests.headers import split_query

EMBED = OPERATIONS["embed"]
MATRIX = ",a,b,c,d\na,0,3,5,4\nb,3,0,4,5\nc,5,4,0,3\nd,4,5,3,0\n"
MAP = "label,x1,x2\na,0,0\nb,3,0\nc,3,4\nd,0,4\n"
NEW = "label,a,b,c,d\ne,2.5,2.5,2.5,2.5\n"
JSON = json.dumps(
    {"distances": [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]], "labels": list("abcd")}
)
SKIPPED = "Line 9 was passed over."


@pytest.fixture
def skipping(monkeypatch):
    """Every table's reader says that it passed over a line."""

    def read(*arguments):
        found = read_file(*arguments)
        reading = replace(found.data.reading, skipped_numbers=[SKIPPED])
        return replace(found, data=replace(found.data, reading=reading))

    for module in (body, attachments):
        monkeypatch.setattr(module, "read_file", read)


def call(name, files, query=(), job=None):
    sent = httpx.Request("POST", "/", files=files)
    content, find = io.BytesIO(sent.read()), lambda _: job
    decoded = read_call(
        OPERATIONS[name], content, sent.headers["content-type"], query, job_limits(), find=find
    )
    return decoded.resolved(find)


def skipped(warnings):
    (message,) = [each.message for each in warnings if each.code == "skipped_numbers"]
    return message


@pytest.mark.parametrize(
    ("name", "files", "named"),
    [
        ("embed", {"data": MATRIX, "weights": MATRIX, "initial": MAP}, ["weights", "initial"]),
        ("embed", {"data": JSON, "weights": "a,b,1\na,c,1\na,d,2\nb,c,1\nb,d,1\nc,d,1\n"}, ["weights"]),
        ("evaluate", {"data": MATRIX, "coordinates": MAP}, ["coordinates"]),
        ("align", {"data": MAP, "target": MAP}, ["coordinates", "target"]),
        ("project", {"data": NEW, "coordinates": MAP}, ["distances", "coordinates"]),
    ],
)
def test_each_file_that_skipped_numbers_is_named_once(skipping, name, files, named):
    message = skipped(call(name, files).run().warnings)
    assert all(f"In the file of `{each}`: {SKIPPED}" in message for each in named)
    assert message.count(SKIPPED) == len(named) + (files["data"] == MATRIX)


def test_a_job_keeps_them_for_as_long_as_it_uses_that_file(skipping, tmp_path):
    first = call("embed", {"data": JSON, "weights": MATRIX, "initial": MAP})
    write_request(tmp_path / "job", first.data, first.options)
    stored = read_request(tmp_path / "job")
    assert skipped(prepare(stored.data, stored.options).notices).count(SKIPPED) == 2
    job = SimpleNamespace(request=lambda: stored)
    reused = skipped(call("embed", {"from_job": "id"}, job=job).run().warnings)
    assert ("`weights`" in reused, "`initial`" in reused) == (True, False)
    assert (
        not call("embed", {"from_job": "id", "weights": json.dumps(np.ones((4, 4)).tolist())}, job=job)
        .run()
        .warnings
    )


def test_the_command_names_the_source_of_a_projection(skipping, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(MAP)
    CliRunner().invoke(main, "embed table.csv --input points -o map.json")
    line = "project table.csv --input points --embedding map.json --source table.csv --format csv"
    warnings = CliRunner().invoke(main, line).stderr
    assert all(f"In the file of `{name}`: {SKIPPED}" in warnings for name in ("points", "source"))


def test_an_undecided_option_is_refused_unless_the_caller_or_a_job_gives_it():
    edges = {"from": list("abc"), "to": list("bca"), "distance": [1, 2, 2]}

    def resolved(options, job=None):
        values = {"edges": edges} | ({"fixed_from_job": "id"} if job else {})
        sent = Body(values, undecided={"edge_values": "Lengths or strengths?"})
        return call_of(EMBED, sent, options, job_limits()).resolved(lambda _: job)

    def job_of(made):
        return SimpleNamespace(request=lambda: made, result=made.run)

    assert resolved({}, job_of(resolved({"edge_values": "length"}))).options.edge_values == "length"
    for job in (None, job_of(call("embed", {"data": MATRIX}))):
        with pytest.raises(InputError, match="Lengths or strengths") as refusal:
            resolved({}, job)
        assert refusal.value.field == "edge_values"


def test_the_categories_of_the_caller_and_of_the_file_are_joined():
    sent = Body({}, implied={"categorical": ("soil", "site")})
    assert sent.joined({"categorical": ["site", "year"]}, EMBED.options) == {
        "categorical": ["site", "year", "soil"]
    }
    assert sent.joined({}, EMBED.options) == {"categorical": ("soil", "site")}


def test_the_reader_is_told_the_metric_of_the_query_or_of_the_map(monkeypatch):
    query = split_query(EMBED, [("metric", "gower"), ("categorical", "a,b")])[1]
    assert (query.metric, query.categorical) == ("gower", ("a", "b"))
    made = call("embed", {"data": MAP}, [("input", "points"), ("metric", "hamming")])
    job, told = SimpleNamespace(request=lambda: made, result=made.run, kept=lambda _: None), []

    def read(*arguments):
        told.append(arguments[4].metric)
        return attachments.read_main_table(*arguments)

    monkeypatch.setattr(body, "read_main_table", read)
    call("project", {"data": MAP, "from_job": "id"}, [("input", "points")], job)
    embedding = json.dumps({"options": {"metric": "gower"}})
    call("project", {"data": MAP, "embedding": embedding}, [("input", "points")])
    assert told == ["hamming", "gower"]


def test_a_dry_run_lists_the_telling_columns_of_a_wide_file_and_numbers_its_categories():
    names = ["soil", *(f"gene {number}" for number in range(5000))]
    points = np.column_stack([codes_of(["sand", "clay", "sand"]), np.random.default_rng(0).random((3, 5000))])
    columns = [Column(name, "value") for name in names[1:]]
    columns = [Column("soil", "category"), *columns, Column("x" * 900, "ignored")]
    sent = Body({"points": points, "features": names}, columns=columns)
    found = inspect(call_of(EMBED, sent, {"metric": "hamming"}, job_limits()).resolved())
    assert found.columns == [*columns[:99], Column("x" * 199 + "…", "ignored")]
    assert found.columns_left_out == 4902
    assert [row.values[0] for row in found.preview.rows] == [1, 2, 1]
