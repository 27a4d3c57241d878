from contextlib import ExitStack

import pytest

from tests.service.live import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One service with default settings, shared by the tests that need no other."""
    with Server(tmp_path_factory.mktemp("server"), workers=1) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts services with the given settings, which end with the test."""
    with ExitStack() as servers:
        yield lambda **settings: servers.enter_context(Server(tmp_path_factory.mktemp("server"), **settings))
