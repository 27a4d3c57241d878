"""A real nginx on loopback."""

import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.service.live import free_port, wait_until
from tests.service.tools import program

BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, locations):
    """Gives the port of a server with these locations."""
    port = free_port()
    buffers = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in BUFFERS)
    (configuration := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {buffers} server {{ listen 127.0.0.1:{port};\n{locations}\n}} }}"
    )
    command = [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", configuration]

    def is_listening():
        assert process.poll() is None
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command) as process:
        try:
            wait_until(is_listening)
            yield port
        finally:
            process.terminate()
