import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.jobs.postgres import PASSWORD
from tests.service.jobs.support import (
    TRIANGLE,
    assert_no_stray_files,
    cloud,
    ended,
    events,
    job,
    listed,
    result,
    slow,
    solving,
    submit,
    timeless,
    workers_of,
)
from tests.service.live import problem, wait_until

REQUESTS = {
    "square": TRIANGLE | {"labels": ["=a", "007", "Köln"], "groups": ["x", "y", "x"]},
    "triangle": {"distances": [[3], [4, 5], [6, 7, 4]], "weights": [[1], [2, 1], [1, 3, 1]]},
    "half empty": {"distances": [[0, 0, 0], [3, 0, 0], [4, 5, 0]]},
    "condensed": {"condensed": [3, 4, None, 5, 4, 3], "include": ["shepard"], "transform": "interval"},
    "pairs": {"pairs": {"from": ["a", "a", "b"], "to": ["b", "c", "c"], "distance": [3, 4, 5]}},
    "points": cloud(300, metric="manhattan", standardize=True, dimensions=3),
    "classical": cloud(20, metric="cosine", method="classical", correction="lingoes", include=["spectrum"]),
    "initial": TRIANGLE | {"initial": [[0, 0], [1, 0], [0, 1]], "method": "geometric"},
    "one object": {"distances": [[0]]},
}


def kind(response, status):
    return problem(response, status)["type"].rpartition(":")[2]


@pytest.mark.parametrize("name", REQUESTS)
def test_a_job_returns_what_the_synchronous_route_returns(caller, name):
    request = REQUESTS[name] | ({} if name == "classical" else {"time_limit": 100})
    job_id = submit(caller, request)
    assert timeless(result(caller, job_id)) == timeless(caller.post("/v1/embeddings", json=request).json())
    stored = caller.get(f"/v1/jobs/{job_id}/result", headers={"Accept": "text/csv"})
    direct = caller.post("/v1/embeddings", json=request, headers={"Accept": "text/csv"})
    assert (stored.headers["content-type"], stored.text) == (direct.headers["content-type"], direct.text)


def test_a_file_is_a_job_too(caller):
    body = gzip.compress(b",a,b,c\na,0,3,4\nb,3,0,5\nc,4,5,0\n")
    accepted = caller.post("/v1/jobs?method=classical", content=body)
    direct = caller.post("/v1/embeddings?method=classical", content=body)
    assert timeless(result(caller, accepted.json()["id"])) == timeless(direct.json())


def test_a_job_tells_its_story(caller):
    response = caller.post("/v1/jobs", json=cloud(50))
    first = response.json()
    assert response.status_code == 202
    assert response.headers["location"] == f"/v1/jobs/{first['id']}"
    assert first["status"] == "queued"
    assert first["started_at"] is first["finished_at"] is first["error"] is None

    embedding, last = result(caller, first["id"]), job(caller, first["id"])
    assert embedding["options"]["time_limit"] is None
    assert last["created_at"] == first["created_at"]
    assert last["progress"]["fraction"] == 1
    assert last["progress"]["stress"] == embedding["stress"]["raw"]
    times = [datetime.fromisoformat(last[f"{moment}_at"]) for moment in ("created", "started", "finished")]
    assert times == sorted(times)
    assert abs(times[0].timestamp() - time.time()) < 300


@pytest.mark.parametrize(
    "request_body",
    [
        {"distances": [[0, -1], [-1, 0]]},
        {"distances": [[0, 1], [2, 0]]},
        {"pairs": {"from": ["a", "c"], "to": ["b", "d"], "distance": [1, 1]}},
        {"points": []},
        TRIANGLE | {"initial": [[0, 0]]},
        TRIANGLE | {"dimension": 2},
    ],
)
def test_bad_input_is_refused_at_once_and_stores_nothing(service, caller, request_body):
    refusal = problem(caller.post("/v1/jobs", json=request_body, headers={"Idempotency-Key": "k"}), 422)
    assert refusal == caller.post("/v1/embeddings", json=request_body).json()
    assert listed(caller) == []
    assert_no_stray_files(service, caller)


def test_pages_hold_every_job_once_newest_first(caller):
    ids = [submit(caller, TRIANGLE) for _ in range(7)]
    ended(caller, ids[-1])
    assert [found["id"] for found in listed(caller, limit=2)] == ids[::-1]
    assert caller.get("/v1/jobs?limit=7").json()["next_cursor"] is None

    first = caller.get("/v1/jobs?limit=3").json()
    caller.delete(f"/v1/jobs/{first['jobs'][-1]['id']}")
    cancelled = submit(caller, slow())
    caller.post(f"/v1/jobs/{cancelled}/cancel")
    second = caller.get("/v1/jobs", params={"cursor": first["next_cursor"]}).json()
    assert [found["id"] for found in second["jobs"]] == ids[3::-1]
    assert [found["id"] for found in listed(caller, status="cancelled")] == [cancelled]
    assert len(listed(caller, status="succeeded", limit=4)) == 6


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=1001", "status=done", "cursor=x", "created_after=soon", "cursor=" + "9" * 30]
)
def test_a_bad_query_is_refused(caller, query):
    problem(caller.get(f"/v1/jobs?{query}"), 422)


def test_waiting_holds_the_reply_until_the_job_ends_or_time_is_up(caller):
    running, queued = submit(caller, slow()), submit(caller, TRIANGLE)
    began = time.monotonic()
    held = caller.get(f"/v1/jobs/{queued}", headers={"Prefer": "respond-async, wait=1"})
    assert time.monotonic() - began >= 1
    assert held.json()["status"] == "queued"
    assert caller.get(f"/v1/jobs/{queued}", headers={"Prefer": "wait=soon"}).json()["status"] == "queued"
    caller.post(f"/v1/jobs/{running}/cancel")
    assert caller.get(f"/v1/jobs/{queued}", headers={"Prefer": "wait=9999"}).json()["status"] == "succeeded"


def test_events_are_whole_jobs_whose_progress_moves(caller):
    job_id = submit(caller, slow(time_limit=1.5))
    with caller.stream("GET", f"/v1/jobs/{job_id}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        seen = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
    assert seen[-1] == job(caller, job_id)
    assert seen[-1]["status"] == "succeeded"
    fractions = [snapshot["progress"]["fraction"] for snapshot in seen]
    assert fractions == sorted(fractions)
    assert len({snapshot["progress"]["iteration"] for snapshot in seen}) >= 3


def test_events_end_when_the_job_is_deleted(caller):
    job_id = submit(caller, slow())
    with caller.stream("GET", f"/v1/jobs/{job_id}/events") as stream:
        assert caller.delete(f"/v1/jobs/{job_id}").status_code == 204
        assert "succeeded" not in stream.read().decode()


@pytest.mark.parametrize(("method", "suffix"), [("POST", "/cancel"), ("DELETE", "")])
def test_stopping_a_job_frees_the_cpu(service, caller, method, suffix):
    job_id = submit(caller, slow())
    solving(caller, job_id)
    (worker,) = workers_of(service.process)
    assert caller.request(method, f"/v1/jobs/{job_id}{suffix}").is_success
    wait_until(lambda: events(service, "job dropped", job=job_id))
    result(caller, submit(caller, TRIANGLE))
    assert events(service, level="error") == []
    assert not worker.is_running() or psutil.Process(worker.pid).cpu_percent(0.3) < 25
    assert_no_stray_files(service, caller)


def test_cancel_is_repeatable_and_leaves_a_finished_job_alone(caller):
    finished = ended(caller, submit(caller, TRIANGLE))
    assert caller.post(f"/v1/jobs/{finished['id']}/cancel").json() == finished

    running, queued = submit(caller, slow()), submit(caller, TRIANGLE)
    assert kind(caller.get(f"/v1/jobs/{queued}/result"), 409) == "job-pending"
    cancelled = caller.post(f"/v1/jobs/{queued}/cancel").json()
    assert (cancelled["status"], cancelled["started_at"]) == ("cancelled", None)
    assert cancelled["finished_at"] is not None
    caller.post(f"/v1/jobs/{running}/cancel")
    result(caller, submit(caller, TRIANGLE))
    assert caller.post(f"/v1/jobs/{queued}/cancel").json() == cancelled
    assert kind(caller.get(f"/v1/jobs/{queued}/result"), 409) == "job-cancelled"


def test_a_job_that_is_anothers_or_deleted_or_unknown_is_not_found(new_caller):
    owner, stranger = new_caller(), new_caller()
    kept, deleted = submit(owner, TRIANGLE), submit(owner, TRIANGLE)
    assert owner.delete(f"/v1/jobs/{deleted}").status_code == 204
    for client, job_id in [(stranger, kept), (owner, deleted), (owner, "%00"), (owner, "é" * 3000)]:
        for method, suffix in [("GET", ""), ("GET", "/result"), ("GET", "/events"), ("POST", "/cancel")]:
            problem(client.request(method, f"/v1/jobs/{job_id}{suffix}"), 404)
        problem(client.delete(f"/v1/jobs/{job_id}"), 404)
    for route in ("/v1/jobs", "/v1/embeddings"):
        problem(stranger.post(route, json={"from_job": kept}), 404)
        problem(owner.post(route, json={"from_job": f"../jobs/{kept}"}), 404)
    assert listed(stranger) == []
    assert ended(owner, kept)["status"] == "succeeded"


def test_an_idempotency_key_names_one_job_until_that_is_deleted(service, new_caller):
    owner, stranger = new_caller(), new_caller()
    key = {"Idempotency-Key": "monday"}
    request = TRIANGLE | {"dimensions": 1}
    with ThreadPoolExecutor(6) as threads:
        (job_id,) = set(threads.map(lambda _: submit(owner, request, **key), range(6)))
    ended(owner, job_id)
    assert submit(owner, {"seed": 0, "dimensions": 1} | TRIANGLE, **key) == job_id
    for other in (TRIANGLE, request | {"labels": list("abc")}, {"condensed": [3, 4, 6], "dimensions": 1}):
        assert kind(owner.post("/v1/jobs", json=other, headers=key), 422) == "idempotency-key-reused"
    assert len(listed(owner)) == 1

    strangers = submit(stranger, request, **key)
    owner.delete(f"/v1/jobs/{job_id}")
    again = submit(owner, TRIANGLE, **key)
    assert len({job_id, strangers, again}) == 3
    ended(owner, again)
    assert_no_stray_files(service, owner, stranger)


def test_from_job_reuses_data_and_reading_options_and_outlives_its_source(caller):
    data = cloud(40, metric="manhattan", labels=[f"p{number}" for number in range(40)])
    source = submit(caller, data | {"dimensions": 3})
    blocker = submit(caller, slow())
    request = {"from_job": source, "method": "classical"}
    expected = timeless(caller.post("/v1/embeddings", json=data | {"method": "classical"}).json())
    assert timeless(caller.post("/v1/embeddings", json=request).json()) == expected

    derived = submit(caller, request, **{"Idempotency-Key": "k"})
    for job_id in (source, blocker):
        caller.delete(f"/v1/jobs/{job_id}")
    assert timeless(result(caller, derived)) == expected
    assert submit(caller, request, **{"Idempotency-Key": "k"}) == derived


def test_the_queue_is_bounded_for_each_owner(service, new_caller):
    greedy, other = new_caller(), new_caller()
    first = submit(greedy, slow(), **{"Idempotency-Key": "k"})
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda _: greedy.post("/v1/jobs", json=TRIANGLE), range(12)))
    refused = [reply for reply in replies if reply.status_code != 202]
    assert [kind(reply, 429) for reply in refused] == ["queue-full"] * 5
    assert submit(greedy, slow(), **{"Idempotency-Key": "k"}) == first
    submit(other, TRIANGLE)
    assert_no_stray_files(service, greedy, other)
    greedy.post(f"/v1/jobs/{first}/cancel")
    submit(greedy, TRIANGLE)


def test_owners_take_turns(service, new_caller):
    early, late = new_caller(), new_caller()
    blocker = submit(early, slow())
    solving(early, blocker)
    earlier = [submit(early, TRIANGLE) for _ in range(5)]
    later = [submit(late, TRIANGLE) for _ in range(2)]
    early.post(f"/v1/jobs/{blocker}/cancel")
    ended(early, earlier[-1])
    started = [line["job"] for line in events(service, "job started")[-7:]]
    assert started == [earlier[0], later[0], earlier[1], later[1], *earlier[2:]]


def test_metrics_show_the_queue_and_outcomes_that_outlast_a_delete(caller):
    def measure():
        families = text_string_to_metric_families(caller.get("/metrics").text)
        return {
            (each.name, each.labels.get("status")): each.value for one in families for each in one.samples
        }

    running = submit(caller, slow())
    solving(caller, running)
    queued = submit(caller, TRIANGLE)
    before = measure()
    assert before["proximap_job_queue_depth", None] == before["proximap_jobs", "running"] == 1
    caller.post(f"/v1/jobs/{running}/cancel")
    ended(caller, queued)
    caller.delete(f"/v1/jobs/{queued}")
    after = measure()
    assert after["proximap_job_queue_depth", None] == 0
    for status in ("succeeded", "cancelled"):
        outcome = "proximap_job_outcomes_total", status
        assert after[outcome] == before[outcome] + 1


def test_logs_follow_a_request_into_the_worker_and_hold_no_data_or_secret(service, caller):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    request = {"condensed": [31337.25, 4, 5], "labels": ["confidential", "b", "c"]}
    job_id = submit(caller, request, traceparent=f"00-{trace}-00f067aa0ba902b7-01")
    result(caller, job_id)
    (accepted,), (succeeded,) = (
        events(service, f"job {what}", job=job_id) for what in ("accepted", "succeeded")
    )
    assert accepted["request_id"] == succeeded["request_id"]
    assert accepted["trace_id"] == succeeded["trace_id"] == trace
    untraced = ended(caller, submit(caller, TRIANGLE))["id"]
    assert "trace_id" not in events(service, "job started", job=untraced)[0]
    for private in ("confidential", "31337.25", "secret", PASSWORD):
        assert private not in service.log()
