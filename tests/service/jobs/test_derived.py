"""Projections onto a job keep what they prepared, beside the job."""

import io
import json
import shutil

import numpy as np
import pytest

import proximap
from proximap_service.jobs.derived import keep_derived, read_derived
from proximap_service.jobs.folder import Folder
from tests.service.jobs.support import assert_no_stray_files, cloud, result, submit
from tests.service.live import problem, wait_until

NAMES = [f"taxon {number}" for number in range(50)]
COUNTS = np.random.default_rng(0).poisson(np.random.default_rng(1).gamma(2, 1, (5103, 50)))


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def project(client, job_id, **body):
    return client.post("/v1/projections", json={"from_job": job_id, **body})


def kept(server, job_id):
    return list((server.data_dir / "jobs" / job_id / "result").glob("mappedpoints-*"))


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (40, {"metric": "braycurtis", "preprocess": ["sqrt", "wisconsin"], "transform": "ordinal"}),
        (40, {"method": "classical", "correction": "lingoes", "metric": "manhattan", "standardize": True}),
        (40, {"neighbours": 5, "shortest_paths": True}),
        (5100, {"metric": "cosine"}),
        (5100, {"method": "classical"}),
    ],
    ids=str,
)
def test_later_calls_answer_as_the_first_and_read_no_more_of_the_job(server, client, size, options):
    points, new = COUNTS[:size].astype(np.float32), np.vstack([COUNTS[-3:], COUNTS[7]])
    job_id = client.post("/v1/jobs", params=options, content=npz(points=points, features=NAMES)).json()["id"]
    solved, folder = result(client, job_id), server.data_dir / "jobs" / job_id
    assert np.load(folder / "points.npy").dtype == np.float32
    source = proximap.prepare(proximap.Data(points=points), proximap.Options(**options))
    expected = proximap.project(solved, points=new, source=source)
    body = {"points": new[:, ::-1].tolist(), "features": NAMES[::-1], "labels": list("abcd")}
    first = project(client, job_id, **body).json()
    np.testing.assert_array_equal(first["coordinates"], expected.coordinates)
    assert first["labels"] == list("abcd")

    for name in ("request.json", "result/summary.json"):
        (folder / name).unlink()
    assert project(client, job_id, **body).json() == first
    shapes = [np.load(file).shape for file in kept(server, job_id)[0].glob("*.npy")]
    assert size == 40 or points.shape not in shapes
    client.delete(f"/v1/jobs/{job_id}")


def test_it_is_the_owners_alone_on_every_replica_and_goes_with_the_job(start):
    keys = "ann:a,bob:b"
    first = start(api_keys=keys, workers=1)
    second = start(api_keys=keys, data_dir=first.data_dir)
    for server in (first, second):
        server.client.headers["Authorization"] = "Bearer a"
    result(first.client, job_id := submit(first.client, cloud(30)))
    body = {"from_job": job_id, "points": [[1, 2, 3, 4, 5]]}
    placed = first.client.post("/v1/projections", json=body).json()
    [folder] = kept(first, job_id)
    written = folder.stat().st_ino
    assert second.client.post("/v1/projections", json=body).json() == placed
    assert folder.stat().st_ino == written
    for server in (first, second):
        problem(server.client.post("/v1/projections", json=body, headers={"Authorization": "Bearer b"}), 404)

    second.client.delete(f"/v1/jobs/{job_id}").raise_for_status()
    for server in (first, second):
        problem(server.client.post("/v1/projections", json=body), 404)
    assert_no_stray_files(first)


def test_damaged_files_are_made_again(server, client):
    result(client, job_id := submit(client, cloud(30)))
    placed = project(client, job_id, points=[[1, 2, 3, 4, 5]]).json()
    [folder] = kept(server, job_id)
    for damage in (lambda: (folder / "0.npy").write_bytes(b""), lambda: shutil.rmtree(folder)):
        damage()
        assert project(client, job_id, points=[[1, 2, 3, 4, 5]]).json() == placed
        assert (folder / "0.npy").stat().st_size


def test_files_that_arrive_during_a_delete_are_swept(server, client):
    folder = Folder(server.data_dir)
    folder.result("deleted").mkdir(parents=True)  # As if the delete had yet to reach it.
    keep_derived(folder, "deleted", proximap.Rows(np.ones(2), np.array([2])))
    wait_until(lambda: not folder.job("deleted").exists())


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path):
    folder = Folder(tmp_path)
    folder.open()
    keep_derived(folder, "gone", proximap.Rows(np.ones(2), np.array([2])))
    assert read_derived(folder.result("gone"), proximap.Rows) is None
    assert not folder.job("gone").exists()


def test_what_was_kept_without_the_maps_fit_is_made_again(server, client):
    result(client, job_id := submit(client, cloud(30)))
    far = [[1000, -2000, 3000, -4000, 5000], [0] * 5]
    placed = project(client, job_id, points=far).json()
    file = kept(server, job_id)[0] / "value.json"
    value = json.loads(written := file.read_text())
    del value["frame"]["fixed"]["fit"]
    file.write_text(json.dumps(value))
    assert project(client, job_id, points=far).json() == placed
    assert file.read_text() == written


def test_later_calls_have_the_same_doubts_and_their_own_options(client):
    points = np.random.default_rng(2).normal(size=(60, 3)) * [5, 3, 0.2]
    result(client, job_id := submit(client, {"points": points.tolist()}))
    new = [[0, 0, 30], [8, 0, 0], [-8, 0, 0]]
    boxed, first, second = (
        project(client, job_id, points=new, **options).json() for options in ({"box_max": [6, None]}, {}, {})
    )
    assert first == second
    assert first["doubtful"] == [{"object": 0, "code": "far_from_map"}]
    assert np.max(boxed["coordinates"], axis=0)[0] == 6 < np.max(first["coordinates"], axis=0)[0]
