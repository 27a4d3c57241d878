import pytest

from tests.service.live import Server


@pytest.fixture(scope="session")
def narrow(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("narrow"), threads=1, max_waiting=1, memory_bytes="64MiB") as server:
        yield server


@pytest.fixture(scope="session")
def hasty(tmp_path_factory):
    """A service with little patience, and a worker with little memory."""
    limits = {"max_time_limit": 1, "job_max_time_limit": 1, "upload_timeout": 1, "job_memory_bytes": "150MiB"}
    with Server(tmp_path_factory.mktemp("hasty"), workers=1, **limits) as server:
        yield server
