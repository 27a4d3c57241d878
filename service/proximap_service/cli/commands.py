"""The `proximap` command. Each subcommand imports only what it needs, so that it starts soon."""

import json
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from proximap_service.settings import Settings

logger = logging.getLogger(__name__)


class Commands(click.Group):
    """Beside its own commands, one for each of the core's operations. The core is loaded only for those."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from proximap.operations.table import OPERATIONS

        return [*OPERATIONS, *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if own := super().get_command(ctx, cmd_name):
            return own
        from proximap.operations.table import OPERATIONS
        from proximap_service.cli.operations import command_of

        if cmd_name not in OPERATIONS:
            return None
        return command_of(OPERATIONS[cmd_name], lambda: _settings().job_limits)


@click.group(cls=Commands)
@click.version_option(package_name="proximap")
def main() -> None:
    """Multidimensional scaling as a service. Settings are PROXIMAP_* environment variables."""


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="Its port.")
def serve(host: str, port: int) -> None:
    """Run the API and its job workers."""
    from proximap_service.pool.forking import start_fork_server

    start_fork_server()  # First, so that it loads the kernels while this process loads the rest.

    from proximap_service.http.app import create_app
    from proximap_service.http.server import Server

    settings = _configure()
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
        if settings.spool_dir:
            settings.spool_dir.mkdir(parents=True, exist_ok=True)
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


@main.command()
def worker() -> None:
    """Run job workers only."""
    from proximap_service.jobs.supervisor import run_workers

    settings = _configure()
    with _plain_errors():
        run_workers(settings)


@main.command()
def openapi() -> None:
    """Print the OpenAPI document."""
    from proximap_service.http.app import create_app
    from proximap_service.settings import Settings

    click.echo(json.dumps(create_app(Settings.model_construct()).openapi(), indent=2))


def _configure() -> "Settings":
    from proximap_service.logs import configure_logging

    configure_logging(settings := _settings())
    return settings


def _settings() -> "Settings":
    from pydantic import ValidationError

    from proximap_service.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        faults = (f"PROXIMAP_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise click.ClickException("\n".join(faults)) from None


def _address(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    """IPv4 where a name has both kinds, since that is what clients of `localhost` try first."""
    found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, (str(address[0]), port)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """What the operator can mend is told in a sentence, not a traceback."""
    from proximap_service.jobs.folder import FolderError

    try:
        yield
    except (FolderError, OSError) as error:
        raise click.ClickException(str(error)) from None
