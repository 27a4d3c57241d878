"""The subcommands. Each imports only what it needs, so that it starts soon."""

import atexit
import gc
import json
import os
from functools import cache
from typing import Any

import click

from proximap_service.cli.environment import read_settings
from proximap_service.pool.loading import ONE_BLAS_THREAD, lasting_objects

SELDOM = 200_000  # New objects between two searches for garbage. The default costs a tenth of a short run.


class Commands(click.Group):
    """The command group, which adds `inspect` and a command for each operation.

    The core is loaded only for these added commands.
    """

    def main(self, *arguments: Any, **options: Any) -> Any:
        os.environ.update(ONE_BLAS_THREAD)
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_operation_commands(), *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name) or _operation_commands().get(cmd_name)


@cache
def _operation_commands() -> dict[str, click.Command]:
    # numba imports much more of itself during the first solve, and the exit would search all of that too.
    gc.set_threshold(SELDOM)
    atexit.register(gc.freeze)
    with lasting_objects():
        from proximap.operations.table import OPERATIONS
        from proximap_service.cli.inspecting import inspect_command
        from proximap_service.cli.operations import command_of

        commands = {name: command_of(operation) for name, operation in OPERATIONS.items()}
        return commands | {"inspect": inspect_command()}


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
    settings = read_settings()  # Before the slow imports, so that a mistake is told at once.

    from proximap_service.cli.serving import start_service

    start_service(settings, host, port)


@main.command()
def worker() -> None:
    """Run job workers only."""
    settings = read_settings()

    from proximap_service.cli.serving import start_workers

    start_workers(settings)


@main.command()
def openapi() -> None:
    """Print the OpenAPI document."""
    from proximap_service.http.app import create_app
    from proximap_service.settings import Settings

    click.echo(json.dumps(create_app(Settings.model_construct()).openapi(), indent=2))
