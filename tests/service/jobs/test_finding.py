from datetime import datetime, timedelta, timezone

import pytest

from tests.service.jobs.support import TRIANGLE, cloud, ended, job, listed, result, submit
from tests.service.live import problem


def ids(client, **query):
    return [found["id"] for found in listed(client, **query)]


def test_a_job_shows_its_name_size_and_options(caller):
    accepted = caller.post("/v1/jobs?name=Köln, 100%25&method=classical", json=cloud(7, dimensions=3)).json()
    assert (accepted["name"], accepted["objects"], accepted["callback"]) == ("Köln, 100%", 7, None)
    assert accepted["options"] == result(caller, accepted["id"])["options"]
    for shown in (job(caller, accepted["id"]), *listed(caller)):
        assert all(shown[part] == accepted[part] for part in ("name", "objects", "options", "created_at"))
    again = job(caller, submit(caller, {"from_job": accepted["id"]}))
    assert (again["name"], again["objects"], again["options"]["dimensions"]) == (None, 7, 2)


def test_filters_combine_and_are_paged(new_caller):
    caller, stranger = new_caller(), new_caller()
    submit(stranger, TRIANGLE, {"name": "a"})
    made = [submit(caller, TRIANGLE, {"name": name}) for name in ("a", "A", "a", "a%", "a")]
    times = [datetime.fromisoformat(ended(caller, job_id)["created_at"]) for job_id in made]
    assert ids(caller, name="a", limit=1) == ids(caller, name="a", status="succeeded") == made[::-2]
    assert ids(caller, name="a%") == [made[3]]
    assert ids(caller, name="b") == ids(caller, name="a", status="failed") == []

    tick, east = timedelta(microseconds=1), timezone(timedelta(hours=2))
    assert ids(caller, created_after=times[2].isoformat(), limit=1) == made[:2:-1]
    assert ids(caller, created_after=(times[2] - tick).astimezone(east).isoformat()) == made[:1:-1]
    assert ids(caller, created_before=times[2].replace(tzinfo=None).isoformat()) == made[1::-1]
    assert ids(caller, created_before=(times[2] + tick).isoformat(), name="a") == made[2::-2]
    assert ids(caller, created_after="0001-01-01", created_before="9999-12-31") == made[::-1]


@pytest.mark.parametrize(
    "query", ["name=", "name=%00", "name=" + "n" * 256, "nonsense=1", "created_before=2026"], ids=range(5)
)
def test_a_bad_name_is_refused(caller, query):
    problem(caller.post(f"/v1/jobs?{query}", json=TRIANGLE), 422)
    problem(caller.get(f"/v1/jobs?{query}"), 422)


@pytest.mark.parametrize(
    ("method", "query", "advice"),
    [
        ("GET", "status=failed&status=queued", "twice"),
        ("POST", "name=a&name=b", "twice"),
        ("GET", "created_after=2026-03-01T09:30:00+02:00", "%2B"),
        ("GET", "limit=0", "1"),
    ],
)
def test_a_refusal_names_the_parameter(caller, method, query, advice):
    refusal = problem(caller.request(method, f"/v1/jobs?{query}", json=TRIANGLE), 422)
    assert refusal["field"] == query.partition("=")[0]
    assert advice in refusal["detail"]


def test_every_job_route_refuses_an_unknown_query_name(caller):
    job_id = ended(caller, submit(caller, TRIANGLE))["id"]
    for method, suffix in [
        ("GET", ""),
        ("GET", "/events"),
        ("GET", "/result"),
        ("POST", "/cancel"),
        ("DELETE", ""),
    ]:
        assert "wait" in problem(caller.request(method, f"/v1/jobs/{job_id}{suffix}?wait=1"), 422)["detail"]
    assert caller.get(f"/v1/jobs/{job_id}/result?format=csv").status_code == 200
    problem(caller.post("/v1/embeddings?name=a", json=TRIANGLE), 422)


def test_an_idempotency_key_covers_the_name_and_the_callback(caller, receiver):
    key, query = {"Idempotency-Key": "k"}, {"name": "a", "callback_url": receiver.url}
    assert submit(caller, TRIANGLE, query, **key) == submit(caller, TRIANGLE, query, **key)
    for other in (query | {"name": "b"}, {"name": "a"}):
        refusal = problem(caller.post("/v1/jobs", json=TRIANGLE, params=other, headers=key), 422)
        assert refusal["type"].endswith(":idempotency-key-reused")
