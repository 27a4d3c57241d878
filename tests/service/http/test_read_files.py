"""What the readers decide reaches the caller: in replies, in jobs and from the command."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from proximap_service.cli.commands import main
from proximap_service.warning_header import NAME
from tests.service.jobs.support import result

TOTALLED = "site,a,b,c\np,4,0,7\nq,0,3,2\nr,9,1,0\ns,2,8,5\nt,6,0,1\nTotal,21,12,15\n"
BIRDS = (
    "bird,mass,diet,nest\nava,12,seed,cup\nbel,30,insect,hole\ncor,400,fish,ground\n"
    "dun,25,seed,hole\nela,90,insect,cup\nfay,350,fish,cup\n"
)


def posted(client, path, content):
    reply = client.post(f"/v1/{path}", content=content)
    assert reply.is_success, reply.text
    return reply


def command(line, text):
    done = CliRunner().invoke(main, line, text, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done


def test_a_map_as_csv_tells_of_a_row_of_totals(client):
    job = posted(client, "jobs?input=points", TOTALLED).json()["id"]
    assert result(client, job)["reading"]["skipped_lines"] == [7]
    for reply in (
        posted(client, "embeddings?input=points&format=csv", TOTALLED),
        client.get(f"/v1/jobs/{job}/result?format=csv"),
    ):
        assert [line[0] for line in reply.text.splitlines()[1:]] == list("pqrst")
        warnings = {each["code"]: each["message"] for each in json.loads(reply.headers[NAME])}
        assert "Line 7 ('Total')" in warnings["skipped_numbers"]
        assert "keep_totals=true" in warnings["skipped_numbers"]


def test_the_command_tells_of_a_row_of_totals_unless_it_is_asked_to_drop_it():
    assert "Line 7 ('Total')" in command("embed - --input points --format csv", TOTALLED).stderr
    assert "Total" not in command("embed - --input points --format csv --no-keep-totals", TOTALLED).stderr


@pytest.mark.parametrize(
    ("text", "options", "roles"),
    [
        (
            "name,kind,x,y,plot_id\nOslo,north,1.5,2,7\nRome,south,3,1,4\nLima,south,0.5,7,9\n",
            {"input": "points"},
            "label group value value ignored",
        ),
        (BIRDS, {"input": "points", "metric": "gower"}, "label value category category"),
        ("from,to,distance,note\na,b,3,old\na,c,4,\nb,c,5,\n", {}, "from to value ignored"),
        (
            "site,species,count\nn,wren,26\nn,rook,5\ns,wren,3\ns,teal,7\ne,rook,1\ne,teal,9\n",
            {"input": "points"},
            "row column value",
        ),
    ],
    ids=["features", "categories", "pairs", "long"],
)
def test_each_column_has_its_role(client, text, options, roles):
    wanted = list(zip(text.splitlines()[0].split(","), roles.split(), strict=True))
    found = client.post("/v1/readings", params=options, content=text).json()
    assert [(column["name"], column["role"]) for column in found["columns"]] == wanted
    line = "inspect - " + " ".join(f"--{name} {value}" for name, value in options.items())
    assert json.loads(command(f"{line} --format json", text).stdout) == found
    lines = command(line, text).stdout.splitlines()
    assert all(any(name in each and role in each for each in lines) for name, role in wanted)


def test_a_table_with_text_is_inspected_mapped_and_given_new_rows(client):
    query = "input=points&metric=gower&method=classical"
    found = posted(client, f"readings?{query}", BIRDS).json()
    assert (found["objects"], found["preview"]["header"]) == (6, ["mass", "diet", "nest"])
    job = posted(client, f"jobs?{query}", BIRDS).json()["id"]
    places = np.array(result(client, job)["coordinates"])
    # The categories come in another order than in the job's table, and so would get other codes.
    new = "bird,mass,diet,nest\ngil,350,fish,cup\nhal,30,insect,hole\nivy,12,seed,cup\n"
    placed = posted(client, f"projections?from_job={job}&input=points", new).json()
    assert placed["labels"] == ["gil", "hal", "ivy"]
    np.testing.assert_allclose(placed["coordinates"], places[[5, 1, 0]], atol=1e-5)


def test_the_strongest_tie_is_drawn_shortest(client, shared):
    ties = (shared / "cases" / "reading" / "tie_strength_gephi.csv").read_text()
    found = posted(client, "embeddings?input=edges&edge_values=strength", ties).json()
    places = dict(zip(found["labels"], np.array(found["coordinates"]), strict=True))
    rows = (line.split(",") for line in ties.splitlines()[1:])
    lengths = {int(weight): np.linalg.norm(places[one] - places[other]) for one, other, _, weight in rows}
    assert min(lengths, key=lengths.get) == max(lengths)
    assert min(lengths[1], lengths[2]) > 5 * max(lengths[weight] for weight in lengths if weight > 2)


def test_the_preview_numbers_the_categories_from_one(client):
    preview = posted(client, "readings?input=points&metric=gower", BIRDS).json()["preview"]
    assert preview["rows"][0]["values"] == [12, 1, 1]
