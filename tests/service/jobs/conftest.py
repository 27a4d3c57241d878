"""Every test that takes `store` runs on SQLite and, with PROXIMAP_TEST_POSTGRES=1, on PostgreSQL too."""

import itertools
import os
from contextlib import closing
from functools import partial

import httpx
import pytest

from tests.service.jobs.postgres import Postgres
from tests.service.jobs.receiver import Receiver
from tests.service.live import Server

WITH_POSTGRES = bool(os.environ.get("PROXIMAP_TEST_POSTGRES"))
OWNERS = 200


@pytest.fixture(scope="session")
def postgres():
    if not WITH_POSTGRES:
        pytest.skip("Set PROXIMAP_TEST_POSTGRES=1 to test on PostgreSQL.")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="module", params=["sqlite", "postgres"] if WITH_POSTGRES else ["sqlite"])
def store(request):
    """Gives the settings of a new, empty store."""
    if request.param == "sqlite":
        return dict
    cluster = request.getfixturevalue("postgres")
    return lambda: {"database_url": cluster.new_url()}


@pytest.fixture
def start(start_server, store):
    # A long solve runs while these tests wait, and with more threads it would slow all other tests down.
    return partial(start_server, threads=1, **store())


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture(scope="module")
def service(store, receiver, tmp_path_factory):
    """One service with one worker, in which each test has owners of its own."""
    keys = ",".join(f"owner{number}:secret{number}" for number in range(OWNERS))
    settings = {"workers": 1, "api_keys": keys, "max_queued_jobs": 8, **receiver.settings, **store()}
    with Server(tmp_path_factory.mktemp("jobs"), **settings) as server:
        server.secrets = (f"secret{number}" for number in itertools.count())
        yield server


@pytest.fixture
def new_caller(service):
    callers = []

    def new():
        headers = {"Authorization": f"Bearer {next(service.secrets)}"}
        callers.append(httpx.Client(base_url=service.url, headers=headers, timeout=120, trust_env=False))
        return callers[-1]

    yield new
    for client in callers:
        with closing(client):
            for job in client.get("/v1/jobs", params={"limit": 1000}).json()["jobs"]:
                client.delete(f"/v1/jobs/{job['id']}")


@pytest.fixture
def caller(new_caller):
    return new_caller()
