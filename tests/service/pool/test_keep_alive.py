import select
import time
from contextlib import ExitStack

from proximap_service.settings import Settings
from tests.service.live import Server, problem
from tests.service.watching import connect, reply

REQUEST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def test_the_default_outlasts_a_load_balancer_s_minute():
    assert Settings().keep_alive > 60


def test_a_kept_connection_outlasts_the_other_timeouts_and_silent_sockets(tmp_path):
    with Server(tmp_path, upload_timeout=3, keep_alive=8, max_connections=4) as server, ExitStack() as stack:
        server.client.close()
        kept, unused = (stack.enter_context(connect(server, REQUEST)) for _ in range(2))
        assert reply(kept).status_code == reply(unused).status_code == 200
        silent = [stack.enter_context(connect(server)) for _ in range(2)]
        time.sleep(1.5)
        stack.enter_context(connect(server))
        problem(reply(silent[0]), 503)
        assert silent[1].recv(1) == b""  # The time for headers has run out.
        assert not select.select([kept, unused], [], [], 1)[0]
        kept.sendall(REQUEST[:10])
        time.sleep(1.2)
        kept.sendall(REQUEST[10:])
        assert reply(kept).status_code == 200
        assert unused.recv(1) == b""
