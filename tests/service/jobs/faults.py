"""Faults that repeat. The tests run a few rounds of each, and scripts/faults.py the full count."""

import itertools
import os
import random
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.service.jobs.support import (
    TRIANGLE,
    assert_no_stray_files,
    called_back,
    cloud,
    ended,
    events,
    is_gone,
    job,
    listed,
    result,
    slow,
    solving,
    starts,
    submit,
    worker_command,
    workers_of,
)
from tests.service.live import problem, wait_until
from tests.service.watching import pool_processes


def undisturbed(client, request):
    return client.post("/v1/embeddings", json=request | {"time_limit": 120}).json()["coordinates"]


def kill_at_random(server, receiver, rounds, seed):
    """Kill a worker, the pool, the API or everything while jobs are submitted, solved and called back."""
    chance, client = random.Random(seed), server.client
    requests = [cloud(30), cloud(600, seed=1), slow(300, seed=2)]
    expected = [undisturbed(client, request) for request in requests]
    victims = itertools.cycle(chance.sample(["worker", "pool", "api", "everything"], 4))
    accepted, tally = {}, Counter()

    fetched = {}

    def answer(post):
        """Takes its time, so that kills fall within deliveries, and refuses some first attempts."""
        posted = post.job  # A wrong signature gets no answer, and so is never delivered.
        time.sleep(0.2)
        if posted["callback"]["attempts"] == 0 and posted["id"][-1] in "0123":
            return 500
        with suppress(httpx.TransportError):
            status = client.get(f"/v1/jobs/{posted['id']}/result").status_code
            fetched.setdefault(posted["id"], set()).add((posted["status"], status))
            return 200
        return 503

    receiver.answers["/kills"] = answer

    def send(key, index):
        def attempt():
            query, headers = {"callback_url": f"{receiver.url}/kills"}, {"Idempotency-Key": key}
            response = client.post("/v1/jobs", json=requests[index], params=query, headers=headers)
            if response.status_code == 202:
                return response.json()["id"]
            assert problem(response, 503)["type"].endswith(":process-died")
            return None

        accepted[wait_until(attempt)] = index

    def send_until(moment, number, sent):
        with suppress(httpx.TransportError):
            while time.monotonic() < moment and len(sent) < 6:
                sent.append((f"{number}-{len(sent)}", chance.randrange(len(requests))))
                send(*sent[-1])
                time.sleep(chance.uniform(0, 0.2))

    for number in range(rounds):
        if chance.random() < 0.8:  # Otherwise the workers are probably still starting.
            result(client, submit(client, TRIANGLE))
        delay, victim, sent = chance.uniform(0, 0.8), next(victims), []
        with ThreadPoolExecutor(1) as thread:
            sending = thread.submit(send_until, time.monotonic() + delay + 0.1, number, sent)
            time.sleep(delay)
            _kill(server, victim)
            sending.result()
        if victim in ("api", "everything"):
            server.start()
        for key, index in sent[-1:]:  # As a client does whose reply may have been lost.
            send(key, index)
        tally.update({victim: 1, "jobs": len(sent)})

    assert len(accepted) == tally["jobs"]
    for job_id, index in accepted.items():
        assert result(client, job_id)["coordinates"] == expected[index]
        assert called_back(client, job_id)["status"] == "delivered"
    assert fetched == {job_id: {("succeeded", 200)} for job_id in accepted}
    assert_no_stray_files(server)
    runs = Counter(line["job"] for line in events(server, "job started"))
    tally["jobs run again"] = sum(runs[job_id] > 1 for job_id in accepted)
    attempts = sum(job(client, job_id)["callback"]["attempts"] for job_id in accepted)
    tally["posts cut short by a kill"] = sum(post.path == "/kills" for post in receiver.posts) - attempts
    return dict(tally)


def _kill(server, victim):
    workers = wait_until(lambda: workers_of(server.process))
    if victim == "everything":
        server.kill()
    elif victim == "pool":
        for process in pool_processes(server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    elif victim == "api":
        descendants = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        server.process.wait()
        wait_until(lambda: all(map(is_gone, descendants)))
    else:
        busy = re.findall(r'"job started".*"pid":(\d+)', server.log()[-50_000:])[-1:]
        with suppress(psutil.NoSuchProcess):
            max(workers, key=lambda worker: str(worker.pid) in busy).kill()


def restart_cleanly(server, times):
    """Restart the service during one job, by SIGTERM and Ctrl-C in turn."""
    job_id = submit(server.client, slow(time_limit=4))
    for number in range(times):
        starts(server, job_id, number + 1)
        workers = workers_of(server.process)
        with server.client.stream("GET", f"/v1/jobs/{job_id}/events") as stream:
            if number % 2:
                os.killpg(server.process.pid, signal.SIGINT)
            else:
                server.process.terminate()
            assert "succeeded" not in stream.read().decode()
        assert server.process.wait(30) == 0
        assert all(map(is_gone, workers))
        server.start()
    assert ended(server.client, job_id)["status"] == "succeeded"
    assert [line["deaths"] for line in events(server, "job started", job=job_id)] == [0] * (times + 1)
    assert not events(server, "job rescued from a silent worker")


def lose_worker(server):
    """Of two `proximap worker` commands, kill the one that has the job."""
    with worker_command(server, workers=1) as one, worker_command(server, workers=1) as other:
        wait_until(lambda: len(events(server, "worker ready")) == 2, 120)
        job_id = submit(server.client, slow(time_limit=1.5))
        dead, survivor = (one, other) if starts(server, job_id, 1).ppid() == one.pid else (other, one)
        os.killpg(dead.pid, signal.SIGKILL)
        killed = time.monotonic()
        assert starts(server, job_id, 2).ppid() == survivor.pid
        seconds = time.monotonic() - killed
        assert seconds < 30
        result(server.client, job_id)
        assert_no_stray_files(server)

        workers = workers_of(survivor)
        survivor.terminate()
        assert survivor.wait(30) == 0
        assert all(map(is_gone, workers))
    return {"seconds to take over": round(seconds, 1)}


def lose_database(server, postgres, seconds):
    """With two workers: one job is solved during the outage, one outlasts it, and one waits."""
    client = server.client
    finished = submit(client, cloud(30))
    before = result(client, finished)
    long, short = submit(client, slow()), submit(client, slow(time_limit=3))
    waiting = submit(client, cloud(30))
    solving(client, short)
    postgres.crash()
    try:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            problem(client.post("/v1/jobs", json=TRIANGLE), 503)
            problem(client.post(f"/v1/jobs/{waiting}/cancel"), 503)
            problem(client.delete(f"/v1/jobs/{finished}"), 503)
            for path in ("", f"/{long}", f"/{long}/events", f"/{finished}/result"):
                problem(client.get(f"/v1/jobs{path}"), 503)
            assert client.post("/v1/embeddings", json=TRIANGLE).status_code == 200
            time.sleep(0.5)
        assert client.get("/readyz").json() == {"status": "ready", "job_store": "unavailable"}
        assert "proximap_job_store_up 0" in client.get("/metrics").text
    finally:
        postgres.start()

    assert result(client, finished) == before
    assert result(client, short)["stop_reason"] == "time_limit"
    assert result(client, waiting)["coordinates"] == before["coordinates"]
    wait_until(lambda: client.get("/readyz").json()["job_store"] == "ok")
    reached = job(client, long)["progress"]["iteration"]
    wait_until(lambda: job(client, long)["progress"]["iteration"] > reached)
    client.post(f"/v1/jobs/{long}/cancel")
    assert len(listed(client)) == len(events(server, "job started")) == 4
    assert_no_stray_files(server)


def race_with_the_finish(server, client, rounds, seed):
    """Cancel or delete a job around the moment it ends, while another job is made from it."""
    chance, request = random.Random(seed), cloud(100)
    expected = undisturbed(client, request)
    result(client, submit(client, request))
    began = time.monotonic()
    result(client, submit(client, request))
    usual, tally = time.monotonic() - began, Counter()

    def later(delay, method, path, **arguments):
        time.sleep(delay)
        return client.request(method, path, **arguments)

    with ThreadPoolExecutor(3) as threads:
        for number in range(rounds):
            job_id = submit(client, request)
            path, moment = f"/v1/jobs/{job_id}", chance.uniform(0, usual)
            stop = ("DELETE", path) if number % 2 else ("POST", f"{path}/cancel")
            racers = [
                threads.submit(later, moment + chance.uniform(0, 0.01), *stop),
                threads.submit(later, moment, "POST", "/v1/jobs", json={"from_job": job_id}),
                threads.submit(later, moment, "GET", f"{path}/result"),
            ]
            stopped, derived, read = (racer.result() for racer in racers)
            assert stopped.is_success
            assert read.status_code in (404, 409) or read.json()["coordinates"] == expected
            if derived.status_code == 202:
                assert result(client, derived.json()["id"])["coordinates"] == expected
            else:
                assert (stop[0], derived.status_code) == ("DELETE", 404)
            if stop[0] == "DELETE":
                problem(client.get(path), 404)
            elif stopped.json()["status"] == "succeeded":
                assert result(client, job_id)["coordinates"] == expected
            else:
                assert job(client, job_id)["status"] == "cancelled"
                assert read.status_code == client.get(f"{path}/result").status_code == 409
            tally["deleted" if stop[0] == "DELETE" else stopped.json()["status"]] += 1
    assert_no_stray_files(server, client)
    return dict(tally)
