"""Bodies that wait in a file, which may become the job's own."""

import gzip
import io
import os

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from proximap_service.jobs.arrays import read_array, write_array
from tests.service.jobs.support import assert_no_stray_files, result
from tests.service.live import problem, wait_until
from tests.service.watching import MIB, connect, reply

POINTS = np.random.default_rng(0).random((600, 3))
DISTANCES = cdist(POINTS, POINTS).astype(np.float32)
LOPSIDED = DISTANCES + np.triu(DISTANCES) / 4


def saved(array, version=None):
    np.lib.format.write_array(file := io.BytesIO(), array, version)
    return file.getvalue()


def sent(client, body, query="", **headers):
    return client.post(f"/v1/jobs{query}", content=body, headers=headers).raise_for_status().json()["id"]


def begin_job(service, caller, body):
    """An upload that lacks its last byte, and its file."""
    head = f"POST /v1/jobs HTTP/1.1\r\nHost: x\r\nAuthorization: {caller.headers['authorization']}\r\n"
    connection = connect(service, f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body[:-1])
    (file,) = wait_until(lambda: list(service.data_dir.glob("scratch/upload-*")))
    return connection, file


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_an_array_is_written_once_and_shared_with_the_jobs_that_reuse_it(service, caller, precision):
    body = saved(LOPSIDED.astype(precision))
    first = sent(caller, body, "?symmetrize=true")
    second = sent(caller, b"{}", f"?from_job={first}")
    stored = [service.data_dir / "jobs" / each / "distances.npy" for each in (first, second)]
    assert stored[0].samefile(stored[1])
    expected = caller.post("/v1/embeddings?symmetrize=true", content=gzip.compress(body)).json()
    assert result(caller, first)["coordinates"] == expected["coordinates"]
    caller.delete(f"/v1/jobs/{first}")
    assert result(caller, second)["coordinates"] == expected["coordinates"]
    assert stored[1].read_bytes() == body  # The checks and the solves symmetrized only their own pages.
    assert_no_stray_files(service, caller)


def test_the_stored_file_is_the_upload_itself(service, caller):
    body = saved(DISTANCES)
    connection, file = begin_job(service, caller, body)
    with connection, file.open("rb") as upload:
        connection.sendall(body[-1:])
        job_id = reply(connection).json()["id"]
        stored = service.data_dir / "jobs" / job_id / "distances.npy"
        assert os.path.samestat(os.fstat(upload.fileno()), stored.stat())


def test_the_same_numbers_keep_their_key_however_they_are_saved(caller):
    forms = [DISTANCES, DISTANCES.astype("<f8"), DISTANCES.astype(">f4"), np.asfortranarray(DISTANCES)]
    bodies = [*map(saved, forms), saved(DISTANCES, (2, 0)), gzip.compress(saved(DISTANCES))]
    assert len({sent(caller, body, **{"Idempotency-Key": "k"}) for body in bodies}) == 1
    problem(caller.post("/v1/jobs", content=saved(2 * DISTANCES), headers={"Idempotency-Key": "k"}), 422)


def test_a_refused_or_abandoned_upload_leaves_no_file(service, caller):
    problem(caller.post("/v1/jobs", content=saved(LOPSIDED)), 422)
    assert_no_stray_files(service, caller)
    begin_job(service, caller, b" " * 2 * MIB)[0].close()
    assert_no_stray_files(service, caller)


@pytest.mark.parametrize("view", [np.transpose, np.flipud, np.ravel, lambda array: array[:2]])
def test_another_view_of_a_mapped_array_is_stored_as_it_is_seen(tmp_path, view):
    write_array(tmp_path, "first", LOPSIDED)
    write_array(tmp_path, "second", view(read_array(tmp_path, "first")))
    assert np.array_equal(read_array(tmp_path, "second"), view(LOPSIDED))


def test_an_array_whose_file_is_gone_is_still_stored(tmp_path):
    write_array(tmp_path, "first", LOPSIDED)
    mapped = read_array(tmp_path, "first")
    (tmp_path / "first.npy").unlink()
    write_array(tmp_path, "second", mapped)
    assert np.array_equal(read_array(tmp_path, "second"), LOPSIDED)
