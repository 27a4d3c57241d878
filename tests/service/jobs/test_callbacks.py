import socket
import threading
import time
from contextlib import suppress

import pytest
from pydantic import ValidationError

from proximap.errors import InputError
from proximap_service.jobs import webhooks
from proximap_service.jobs.callbacks import MOST_ATTEMPTS, pause_after
from proximap_service.settings import Settings
from tests.service.jobs.receiver import SECRET, Receiver
from tests.service.jobs.support import (
    TRIANGLE,
    called_back,
    events,
    job,
    listed,
    result,
    slow,
    solving,
    submit,
)
from tests.service.live import problem, wait_until


@pytest.fixture
def unlisted():
    with Receiver() as other:
        yield other
    assert other.posts == []


@pytest.fixture
def release():
    """A receiver that waits for it is slow until then."""
    event = threading.Event()
    yield event
    event.set()


def test_a_signed_job_is_posted_once_its_result_can_be_fetched(service, caller, receiver):
    fetched, path = [], "/done?token=confidential"
    receiver.answers[path] = lambda post: (
        fetched.append(caller.get(f"/v1/jobs/{post.job['id']}/result").status_code) or 200
    )
    job_id = submit(caller, TRIANGLE, {"callback_url": receiver.url + path, "name": "Köln"})
    outcome = called_back(caller, job_id)
    assert outcome == {"url": receiver.url + path, "status": "delivered", "attempts": 1, "error": None}
    (post,) = receiver.about(job_id)
    assert post.job | {"callback": outcome} == job(caller, job_id)
    assert fetched == [200]
    assert [found["id"] for found in listed(caller)] == [job_id]
    assert 'proximap_jobs{status="succeeded"} 1.0' in caller.get("/metrics").text
    (accepted,) = events(service, "job accepted", job=job_id)
    wait_until(lambda: events(service, "callback delivered", request_id=accepted["request_id"]))
    assert "confidential" not in service.log()
    assert SECRET not in service.log()


def test_cancelled_and_failed_jobs_call_too(service, caller, receiver):
    query = {"callback_url": receiver.url}
    running = submit(caller, slow(), query)
    solving(caller, running)
    queued, failing = submit(caller, TRIANGLE, query), submit(caller, TRIANGLE, query)
    (service.data_dir / "jobs" / failing / "request.json").unlink()
    caller.post(f"/v1/jobs/{queued}/cancel")
    assert receiver.about(queued, 1)[0].job["status"] == "cancelled"
    assert receiver.about(running) == receiver.about(failing) == []
    caller.post(f"/v1/jobs/{running}/cancel")
    assert receiver.about(running, 1)[0].job["status"] == "cancelled"
    assert receiver.about(failing, 1)[0].job["error"]["type"].endswith(":job-files-missing")
    assert events(service, level="error") == []


def test_attempts_back_off_follow_no_redirect_and_end_at_a_410(caller, receiver, unlisted):
    codes, receiver.location = iter([307, 500, 200]), unlisted.url
    receiver.answers |= {"/flaky": lambda _: next(codes), "/gone": lambda _: 410}
    flaky, gone = (
        submit(caller, TRIANGLE, {"callback_url": f"{receiver.url}/{path}"}) for path in ("flaky", "gone")
    )
    assert called_back(caller, flaky).items() >= {"status": "delivered", "attempts": 3, "error": None}.items()
    first, second, third = receiver.about(flaky)
    assert second.moment - first.moment >= 1
    assert third.moment - second.moment >= 2
    assert first.headers["webhook-id"] == third.headers["webhook-id"]
    assert "307" in second.job["callback"]["error"]
    assert called_back(caller, gone).items() >= {"status": "failed", "attempts": 1}.items()


def test_a_slow_receiver_holds_up_no_job_and_no_other_callback(caller, receiver, release):
    receiver.answers["/slow"] = lambda _: release.wait(60) and 200
    held = submit(caller, TRIANGLE, {"callback_url": f"{receiver.url}/slow"})
    receiver.about(held, 1)
    later = submit(caller, TRIANGLE, {"callback_url": receiver.url})
    assert called_back(caller, later)["status"] == "delivered"
    assert job(caller, held)["callback"]["attempts"] == 0
    release.set()
    assert called_back(caller, held)["status"] == "delivered"


def test_only_listed_hosts_are_accepted(caller, receiver, unlisted):
    listed_host, other = f"127.0.0.1:{receiver.port}", f"127.0.0.1:{unlisted.port}"
    for url in (
        unlisted.url,
        f"http://localhost:{receiver.port}",
        f"http://{listed_host}@{other}/",
        f"http://{other}\\@{listed_host}/",
        f"http://{other}#@{listed_host}/",
        f"http://user:password@{listed_host}/",
        f"ftp://{listed_host}/",
        f"{receiver.url}/\n",
        listed_host,
        "",
    ):
        refusal = problem(caller.post("/v1/jobs", json=TRIANGLE, params={"callback_url": url}), 422)
        assert refusal["field"] == "callback_url"
    assert listed(caller) == []


def test_a_callback_outlasts_kill_9_and_is_checked_again(start, receiver, unlisted, release, monkeypatch):
    monkeypatch.setenv("http_proxy", unlisted.url)
    monkeypatch.setenv("no_proxy", "")
    hosts = f"{receiver.settings['callback_hosts']},localhost:{receiver.port}"
    server = start(workers=1, callback_hosts=hosts, callback_secret=SECRET)
    receiver.answers["/killed"] = lambda _: release.wait(60) and 200
    kept, dropped = (
        submit(server.client, TRIANGLE, {"callback_url": f"http://{host}:{receiver.port}/killed"})
        for host in ("127.0.0.1", "localhost")
    )
    for job_id in (kept, dropped):
        receiver.about(job_id, 1)
    server.kill()
    release.set()
    server.settings |= receiver.settings
    server.start()
    assert called_back(server.client, kept)["status"] == "delivered"
    assert len(receiver.about(kept)) == 2
    refused = called_back(server.client, dropped)
    assert (refused["status"], len(receiver.about(dropped))) == ("failed", 1)
    assert "PROXIMAP_CALLBACK_HOSTS" in refused["error"]
    result(server.client, dropped)


def test_hosts_are_listed_with_or_without_a_port_and_by_default_none():
    settings = Settings(callback_hosts="LocalHost, [::1]:8443, 127.0.0.1:443", callback_secret=SECRET)
    for url in ("http://LOCALHOST:9/a", "https://[::1]:8443", "https://127.0.0.1"):
        webhooks.allowed_url(url, settings)
    for url in (
        "http://127.0.0.1",
        "https://[::1]",
        "http://a.localhost",
        "http://localhost:70000",
        "http://xn--",
    ):
        with pytest.raises(InputError):
            webhooks.allowed_url(url, settings)
    with pytest.raises(InputError, match="makes no callbacks"):
        webhooks.allowed_url("http://localhost", Settings())


@pytest.mark.parametrize(
    ("hosts", "secret"),
    [
        ("localhost", None),
        ("localhost", "whsec_c2hvcnQ="),
        ("localhost", "no base64!" * 5),
        ("*", SECRET),
        ("http://localhost", SECRET),
    ],
)
def test_callback_settings_that_cannot_work_are_refused(hosts, secret):
    with pytest.raises(ValidationError):
        Settings(callback_hosts=hosts, callback_secret=secret)


def test_a_receiver_that_trickles_meets_the_timeout(monkeypatch):
    def trickle(listener):
        with listener.accept()[0] as connection, suppress(ConnectionError):
            for byte in b"HTTP/1.1 200 OK\r\nServer: a slow one\r\n\r\n":
                connection.send(bytes([byte]))
                time.sleep(0.1)

    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 0.5)
    settings = Settings(callback_hosts="127.0.0.1", callback_secret=SECRET)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=(listener,), daemon=True).start()
        url = webhooks.allowed_url(f"http://127.0.0.1:{listener.getsockname()[1]}", settings)
        with pytest.raises(TimeoutError):
            webhooks.post(url, "msg_1", b"{}", settings)


def test_the_attempts_span_about_a_day():
    assert 23 < sum(map(pause_after, range(1, MOST_ATTEMPTS))) / 3600 < 27
