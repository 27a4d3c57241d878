import signal
import socket
import subprocess

import psutil
import pytest

from tests.service.live import COMMAND, environment, wait_until


def refusal(*arguments, **settings):
    done = subprocess.run(
        [COMMAND, "serve", *arguments],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", ""])
def test_without_keys_it_does_not_listen_beyond_loopback(tmp_path, host):
    assert "PROXIMAP_API_KEYS" in refusal("--host", host, "--port", "0", data_dir=tmp_path)


@pytest.mark.parametrize("keys", ["hunter2", "ann:hunter2,bob:hunter2", "ann:hunter2,bob:", " "])
def test_malformed_keys_are_refused_without_being_shown(tmp_path, keys):
    message = refusal("--port", "0", data_dir=tmp_path, api_keys=keys)
    assert "PROXIMAP_API_KEYS" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("url", ["mysql://ann:hunter2@localhost/x", "postgresql://ann:a@hunter2@localhost/x"])
def test_a_malformed_database_url_is_refused_without_being_shown(tmp_path, url):
    message = refusal("--port", "0", data_dir=tmp_path, database_url=url)
    assert "PROXIMAP_DATABASE_URL" in message
    assert "hunter2" not in message


def test_a_port_in_use_is_told_plainly(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal("--port", str(taken.getsockname()[1]), data_dir=tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_service_and_its_workers_cleanly(start_server, stop):
    # The port setting is what Kubernetes injects for a service named proximap.
    server = start_server(workers=1, port="tcp://192.0.2.1:8000", port_8000_tcp_port="8000")
    wait_until(lambda: server.client.get("/readyz").json()["job_store"] == "ok")
    workers = wait_until(psutil.Process(server.process.pid).children)
    server.process.send_signal(stop)
    assert server.process.wait(30) == 0
    assert [worker for worker in workers if worker.is_running()] == []
    assert "Traceback" not in server.log()
