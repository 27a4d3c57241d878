"""`proximap evaluate`, `align` and `project`, on the files that `proximap embed` and other programs write."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import cdist, pdist

import proximap
from proximap_service.cli.commands import main

NAMES = ["Oslo", "=sum", "101", "Rio, BR", "Köln", "Lima", "Pune"]
PLACES = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 2)), NAMES, ["east", "north"])
DISTANCES = pd.DataFrame(cdist(PLACES, PLACES), NAMES, NAMES)
NEW = pd.DataFrame([[0.3, 0.1], [-1.2, 0.4]], ["first", "second"], PLACES.columns)


def run(line, status=0, **given):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False, **given)
    assert result.exit_code == status, result.output
    return result


def answer(line, **given):
    return json.loads(run(line, **given).stdout)


def table(line):
    return pd.read_csv(io.StringIO(run(f"{line} --format csv").stdout), index_col=0)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DISTANCES.to_csv("data.csv")
    run("embed data.csv -o map.json")
    run("embed data.csv -o map.csv")


def test_help_lists_every_operation():
    listed = run("--help").stdout
    for name in ("embed", "evaluate", "align", "project", "serve"):
        assert f"  {name} " in listed
    assert "--target" in run("align --help").stdout
    assert "No such command" in run("embedd", status=2).stderr


@pytest.mark.parametrize("name", ["map.json", "map.csv"])
def test_a_map_is_matched_to_reordered_data_by_label(name):
    (2 * DISTANCES).iloc[::-1, ::-1].to_csv("doubled.tsv", sep="\t")
    stress = answer(f"evaluate doubled.tsv --coordinates {name}")["stress"]
    assert stress["raw"] == pytest.approx((pdist(PLACES) ** 2).sum())
    assert stress["stress1"] < 1e-6


@pytest.mark.parametrize("labels", [None, ["30", "10", "20"], ["1", "2", "3"]])
def test_labels_that_are_numbers_are_no_axis(labels):
    Path("small.json").write_text(json.dumps({"condensed": [3, 4, 5], "labels": labels}))
    run("embed small.json -o small.csv")
    assert answer("evaluate small.json --coordinates small.csv")["stress"]["raw"] < 1e-12


def test_labels_that_count_from_zero_are_still_labels():
    Path("pairs.csv").write_text("from,to,distance\n2,0,4\n2,1,5\n0,1,3\n")
    Path("corners.csv").write_text("label,x1,x2\n0,0,0\n1,3,0\n2,0,4\n")
    assert answer("evaluate pairs.csv --coordinates corners.csv")["stress"]["raw"] < 1e-20


@pytest.mark.parametrize("numbers", [range(1, 8), [11, 5, 70, 2, 9, 30, 4]])
def test_a_first_column_of_whole_numbers_must_say_what_it_is(numbers):
    numbered = PLACES.set_axis(numbers)
    DISTANCES.set_axis(numbers).set_axis(numbers, axis=1).to_csv("data.csv")
    for name in ("beacon", "label", "x1"):
        numbered.to_csv(f"{name}.csv", index_label=name)
    assert "`label` or `x1`" in run("evaluate data.csv --coordinates beacon.csv", 1).stderr
    assert answer("evaluate data.csv --coordinates label.csv")["stress"]["raw"] < 1e-20
    misfit = ((pdist(numbered.reset_index()) - pdist(PLACES)) ** 2).sum()
    assert answer("evaluate data.csv --coordinates x1.csv")["stress"]["raw"] == pytest.approx(misfit)


def test_coordinates_in_other_files():
    np.save("places.npy", PLACES.to_numpy())
    np.savetxt("places.txt", PLACES)
    Path("places.json").write_text(json.dumps(PLACES.to_numpy().tolist()))
    Path("places.csv.gz").write_bytes(gzip.compress(PLACES[::-1].to_csv(sep=";", decimal=",").encode()))
    for name in ("places.npy", "places.txt", "places.json", "places.csv.gz"):
        assert answer(f"evaluate data.csv --coordinates {name}")["stress"]["raw"] < 1e-20


def test_weights_and_a_start_come_in_files_too():
    weights = DISTANCES**2
    weights.iloc[::-1].to_csv("weights.csv")
    (2 * PLACES).to_csv("large.csv")
    stress = answer("evaluate data.csv --coordinates large.csv --weights weights.csv")["stress"]
    assert stress["raw"] == pytest.approx((pdist(PLACES) ** 4).sum())
    trace = answer("embed data.csv --initial large.csv --method smacof")["trace"]
    assert trace[0]["stress"] == pytest.approx((pdist(PLACES) ** 2).sum())


@pytest.mark.parametrize("name", ["map.json", "map.csv"])
def test_three_known_positions_give_the_others(name):
    (10 * PLACES).iloc[[5, 1, 2]].to_csv("known.csv")
    moved = table(f"align {name} --target known.csv")
    assert [label.lstrip("'") for label in moved.index] == NAMES
    np.testing.assert_allclose(moved, 10 * PLACES, atol=1e-5)
    assert answer(f"align {name} --target known.csv --no-scaling")["scale"] == 1


def test_a_target_may_have_empty_rows():
    PLACES.drop("Lima").reindex(NAMES).to_csv("known.csv")
    np.testing.assert_allclose(table("align map.json --target known.csv"), PLACES, atol=1e-6)


@pytest.mark.parametrize("given", ["--embedding map.json", "--coordinates map.json", "--coordinates map.csv"])
def test_new_objects_columns_are_matched_by_label(given):
    pd.DataFrame(cdist(NEW, PLACES), NEW.index, NAMES).iloc[:, :0:-1].to_csv("new.csv")
    placed, mapped = table(f"project new.csv {given}"), pd.read_csv("map.csv", index_col=0)
    assert list(placed.index) == ["first", "second"]
    np.testing.assert_allclose(cdist(placed, mapped), cdist(NEW, PLACES), atol=1e-4)


@pytest.mark.parametrize("objects_in", ["rows", "columns"])
def test_new_points_are_placed_with_the_source_and_its_options(objects_in):
    for name, points in (("points.csv", PLACES), ("new.csv", NEW[["north", "east"]])):
        (points if objects_in == "rows" else points.T).to_csv(name)
    reading = f"--input points --objects-in {objects_in}"
    run(f"embed points.csv {reading} --metric manhattan --standardize -o map.json")
    options = proximap.Options(metric="manhattan", standardize=True)
    problem = proximap.prepare(proximap.Data(points=PLACES.to_numpy()), options)
    wanted = proximap.project(proximap.solve(problem), points=NEW.to_numpy(), source=problem)
    placed = table(f"project new.csv {reading} --embedding map.json --source points.csv")
    np.testing.assert_allclose(placed, wanted.coordinates, atol=1e-6)


def test_new_objects_may_be_a_json_list_of_rows():
    Path("new.json").write_text(json.dumps(cdist(NEW, PLACES).tolist()))
    placed, mapped = table("project new.json --embedding map.json"), pd.read_csv("map.csv", index_col=0)
    np.testing.assert_allclose(cdist(placed, mapped), cdist(NEW, PLACES), atol=1e-4)


def test_new_points_need_not_have_the_group_column_of_the_source():
    PLACES.assign(kind=[1, 2, 1, 2, 1, 2, 1]).to_csv("points.csv")
    NEW.to_csv("new.csv")
    run("embed points.csv --input points --group-column kind -o map.json")
    line = "project new.csv --input points --embedding map.json --source points.csv --group-column"
    mapped = json.loads(Path("map.json").read_text())["coordinates"]
    np.testing.assert_allclose(cdist(table(f"{line} kind"), mapped), cdist(NEW, PLACES), atol=1e-4)
    assert "names 'knid'" in run(f"{line} knid", 1).stderr


@pytest.mark.parametrize(
    ("command", "route", "arrays"),
    [
        ("evaluate", "evaluations", {"coordinates": PLACES * 2, "distances": DISTANCES}),
        ("align", "alignments", {"coordinates": PLACES, "target": PLACES**2}),
        ("project", "projections", {"coordinates": PLACES, "distances": cdist(NEW, PLACES)}),
    ],
)
def test_a_whole_request_gives_what_the_service_gives(client, command, route, arrays):
    body = json.dumps({name: np.asarray(array).tolist() for name, array in arrays.items()})
    np.savez("request.npz", **arrays)
    served = client.post(f"/v1/{route}", content=body).json()
    assert answer(f"{command} -", input=body) == answer(f"{command} request.npz") == served


@pytest.mark.parametrize(
    ("line", "status", "told"),
    [
        ("evaluate data.csv", 1, "`coordinates` is missing. Give its file as --coordinates"),
        ("align map.csv", 1, "`target` is missing"),
        ("align map.json", 1, "Give --target"),
        ("project data.csv", 1, "exactly one of --embedding and --coordinates"),
        (
            "project data.csv --embedding map.csv",
            1,
            "In the file of `embedding`: This must be a whole result",
        ),
        ("project map.csv --input points --embedding map.json", 1, "--source"),
        ("evaluate data.csv --coordinates part.csv", 1, "`coordinates` has no entry for 'Oslo'"),
        ("evaluate data.csv --coordinates map.json -o score.csv", 2, "cannot be written as .csv"),
        ("align map.csv --target part.csv -o part.csv", 2, "different files"),
    ],
)
def test_bad_input_is_told_in_a_sentence(line, status, told):
    PLACES[1:].to_csv("part.csv")
    assert told in run(line, status).stderr
