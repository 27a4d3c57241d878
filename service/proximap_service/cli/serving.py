"""Starting the service and its workers."""

import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address

import click

from proximap_service.jobs.folder import FolderError
from proximap_service.jobs.supervisor import run_workers
from proximap_service.logs import configure_logging
from proximap_service.pool.loading import lasting_objects
from proximap_service.pool.spool import make_spool_folder
from proximap_service.settings import Settings

logger = logging.getLogger(__name__)


def start_service(settings: Settings, host: str, port: int) -> None:
    with lasting_objects():
        from proximap_service.http.app import create_app  # Workers do without the web stack.
        from proximap_service.http.server import Server

    configure_logging(settings)
    with _plain_errors():
        family, address = _address(host, port)
        loopback = ip_address(address[0]).is_loopback
        if not (loopback or settings.api_keys or settings.allow_unauthenticated):
            raise click.ClickException(
                f"Without keys, anyone who reaches {address[0]} could read and delete every job. Set "
                "PROXIMAP_API_KEYS=owner:secret or, on a safe network, PROXIMAP_ALLOW_UNAUTHENTICATED=true."
            )
        app = create_app(settings, loopback=loopback)
        app.state.jobs.folder.open()
        make_spool_folder(settings)
        listener = socket.create_server(address, family=family)
        # Connections inherit this. asyncio sets it only on its own listeners; without it replies wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
    logger.info("listening", extra={"url": f"http://{shown}:{listener.getsockname()[1]}"})
    server = Server(app)
    # uvicorn raises the signal again once it has shut down; a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])
    if server.failed:
        raise SystemExit(1)


def start_workers(settings: Settings) -> None:
    configure_logging(settings)
    with _plain_errors():
        run_workers(settings)


def _address(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    """Resolve the host to a socket family and an address to listen on.

    IPv4 wins where a name has both kinds, since that is what clients of `localhost` try first.
    """
    found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, (str(address[0]), port)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Report errors that the operator can mend in a sentence, without a traceback."""
    try:
        yield
    except (FolderError, OSError) as error:
        raise click.ClickException(str(error)) from None
