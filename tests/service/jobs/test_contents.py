import json
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from proximap import Data, Options, Pairs, Rows, embed, memory_needed, prepare, project, solve
from proximap.operations.declaration import Arguments
from proximap.operations.from_data import reuse_data
from proximap_service.formats.writers import to_json
from proximap_service.jobs.contents import (
    fingerprint,
    read_request,
    read_result,
    view_result,
    write_request,
    write_result,
)

VALUES = np.array([3.0, 4.0, 5.0])
POINTS = np.random.default_rng(0).random((3000, 2))
# The digests are those of the first release.
REQUESTS = [
    (Data(condensed=VALUES), Options(), "f4ec9cedc0ce61f4"),
    (
        Data(Rows(VALUES, np.array([1, 2])), labels=list("abc"), groups=list("xxy"), initial=np.eye(3, 2)),
        Options(seed=3),
        "e261a92eb4f2ba07",
    ),
    (
        Data(
            pairs=Pairs(np.array([0, 0, 1]), np.array([1, 2, 2]), VALUES), labels=list("abc"), weights=VALUES
        ),
        Options(transform="ordinal"),
        "9e35eb381b513a3a",
    ),
]


@pytest.mark.parametrize(("data", "options", "digest"), REQUESTS)
def test_a_request_keeps_its_fingerprint_across_releases_and_storage(tmp_path, data, options, digest):
    write_request(tmp_path / "job", data, options)
    stored = read_request(tmp_path / "job")
    assert (
        fingerprint(data, options, None)[:16] == fingerprint(stored.data, stored.options, None)[:16] == digest
    )


def test_a_job_from_before_medians_keeps_its_centroids():
    folder = Path(__file__).with_name("store_v2") / "jobs" / "bf0292979bca289429d23d84946c8b8b"
    for stored in (read_request(folder), read_result(folder / "result"), view_result(folder / "result")):
        assert (stored.options.dispersion_centre, stored.options.pseudocount) == ("centroid", None)
        assert json.loads(to_json(stored.options))["dispersion_centre"] == "centroid"


@pytest.mark.parametrize("version", ["store_v1", "store_v2"])
def test_the_options_of_every_earlier_job_can_be_sent_again(version):
    folders = list((Path(__file__).with_name(version) / "jobs").iterdir())
    assert folders
    for options in (read_request(folder).options for folder in folders):
        assert Options.parse(vars(options)) == options
        assert options.preprocess == ()


@pytest.mark.parametrize("is_earlier", [True, False])
def test_a_queued_job_runs_and_takes_projections_as_it_was_submitted(tmp_path, is_earlier):
    given = {"points": np.random.default_rng(0).dirichlet([1] * 5, 12) * 100, "groups": list("ab") * 6}
    chosen = {"preprocess": ["clr"], "method": "classical", "include": ["variables"]}
    write_request(tmp_path / "job", Data(**given), Options(**chosen))
    if is_earlier:
        request = json.loads((file := tmp_path / "job" / "request.json").read_text())
        for name in ("depth", "pseudocount", "dispersion_centre"):
            del request["options"][name]
        file.write_text(json.dumps(request))
        chosen |= {"pseudocount": 1, "dispersion_centre": "centroid"}
    stored, expected = read_request(tmp_path / "job"), embed(**given, **chosen)
    write_result(tmp_path / "result", solve(source := prepare(stored.data, stored.options)))
    result = read_result(tmp_path / "result")
    assert (to_json(result.variables), result.options) == (to_json(expected.variables), expected.options)
    assert (result.options.pseudocount == 1) == is_earlier
    reused = reuse_data(Arguments({}, Options()), SimpleNamespace(request=lambda: stored))
    assert prepare(reused.data, reused.options).options.pseudocount == expected.options.pseudocount
    placed = project(result, points=given["points"][:2], source=source)
    assert placed.coordinates == pytest.approx(expected.coordinates[:2])


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("filler", ["", "x" * 900, "é" * 900, "x" * 900 + "🌍", "\x01" * 900], ids=len)
def test_the_memory_of_labels_is_known_before_it_is_taken(tmp_path, filler):
    labels = [f"{filler}{number}" for number in range(len(POINTS))]
    data, options = Data(points=POINTS, labels=labels, groups=labels), Options(method="classical")
    result = embed(points=POINTS, labels=labels, groups=labels, method="classical")
    for_labels = memory_needed(data, options) - memory_needed(Data(points=POINTS), options)
    assert peak_of(lambda: to_json(result)) < for_labels + 2**19
    write_request(tmp_path / "job", data, options)
    write_result(tmp_path / "result", result)
    for read, folder in ((read_request, "job"), (read_result, "result")):
        reserved = []
        peak = peak_of(lambda: read(tmp_path / folder, reserved.append))  # noqa: B023
        assert peak < sum(reserved) + 2**21
