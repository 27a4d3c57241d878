"""A command for each operation: files go through the service's readers and options, with no server."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from proximap import Data, Embedding, InputError, Progress
from proximap.inputs.metadata import variables_of
from proximap.kernels.compiler import before_compiling
from proximap.operations.declaration import Operation
from proximap.results import Notice
from proximap.runtime.run import Listener
from proximap_service.cli.environment import job_limits
from proximap_service.cli.flags import MAP_FLAGS, PLOT_PREFIX, output_flags, parameters_of, query_of
from proximap_service.cli.reading import read_files
from proximap_service.errors import ServiceError
from proximap_service.formats.writers import RESULT_FORMATS, formats_of
from proximap_service.limits import Limits
from proximap_service.plots.details import details_of
from proximap_service.plots.drawing import draw
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions
from proximap_service.plots.parts import completed
from proximap_service.plots.shares import with_spectrum
from proximap_service.requests.attachments import attachable, takes_data
from proximap_service.requests.query import read_query

BAR = "{percentage:3.0f}% {bar} {elapsed} {desc:<12}"
COMPILING = "Compiling for this machine. That takes some seconds, and the code is kept for later runs."


def command_of(operation: Operation[Any]) -> click.Command:
    def callback(**flags: Any) -> None:
        with refusing():
            _run(operation, flags, job_limits())

    holds = "the data" if takes_data(operation) else f"`{'` or `'.join(operation.unnamed)}`"
    description = (
        f"{operation.summary.partition('.')[0]}.\n\nFILE holds {holds}, or a whole request as "
        f"/v1/{operation.noun}s takes it. It may be gzipped, or - for standard input."
    )
    parameters = parameters_of(operation, output_flags(operation))
    return click.Command(operation.name, callback=callback, params=parameters, help=description)


@contextmanager
def refusing() -> Iterator[None]:
    """Turn a refusal or a file's failure into its message and the exit status 1."""
    try:
        yield
    except BrokenPipeError:  # As with `| head`. click ends quietly.
        raise
    except (InputError, ServiceError, OSError) as error:
        raise click.ClickException(str(error)) from None


def files_of(operation: Operation[Any], flags: dict[str, Any]) -> dict[str, BinaryIO]:
    """Return the input files that were given, by their flags' names."""
    return {name: flags[name] for name in ("file", "source", *attachable(operation)) if flags.get(name)}


def warn(warnings: Sequence[Notice]) -> None:
    """Print warnings on standard error.

    Call this before writing any output, whose reader may end the command early.
    """
    for notice in warnings:
        click.echo(f"Warning: {notice.message}", err=True)


def _run(operation: Operation[Any], flags: dict[str, Any], limits: Limits) -> None:
    files, output, plot = files_of(operation, flags), flags["output"], flags.get("plot")
    check_targets(files, output, plot)
    result_format = flags["format"] or _format_of(output, operation)
    chosen = RESULT_FORMATS[result_format]
    plot_options = _plot_options(flags) if operation.result is Embedding else None
    with _progress_bar() as show:
        call = read_files(operation, files, flags, limits)
        call.cost()
        result = call.run(progress=show, keeps_data=bool(plot) or chosen.shows_shares)
        if chosen.shows_shares:
            result = with_spectrum(result, call.data)
    if isinstance(result, Embedding) and sys.stderr.isatty():
        size, stress = len(result.coordinates), result.stress.stress1
        click.echo(f"Mapped {size:,} objects in {result.seconds:.2f} s. Stress-1 is {stress:.4f}.", err=True)
    warn(getattr(result, "warnings", []))
    with click.open_file(output or "-", "wb") as stream:
        stream.writelines(chosen.write(result, call.row_labels))
        stream.write(b"\n" if result_format == "json" else b"")
    if plot and plot_options:
        plot.write_bytes(_picture(result, call.data, flags["plot_kind"], plot_options))


def _format_of(output: Path | None, operation: Operation[Any]) -> str:
    suffix = output.suffix[1:].lower() if output else ""
    if suffix in RESULT_FORMATS and suffix not in formats_of(operation.result):
        raise click.UsageError(f"The result of {operation.name} cannot be written as .{suffix}. Use .json.")
    return suffix if suffix in RESULT_FORMATS else "json"


def check_targets(files: dict[str, BinaryIO], output: Path | None, plot: Path | None = None) -> None:
    """Refuse output files that cannot be written, before a long solve is spent on them."""
    if plot and plot.suffix[1:].lower() not in MEDIA_TYPES:
        raise click.UsageError("The name after --plot must end in .svg, .png or .pdf.")
    sources = [Path(getattr(file, "name", "-")) for file in files.values()]
    targets = [path.resolve() for path in (output, plot) if path]
    is_source = any(
        source.exists() and target.exists() and target.samefile(source)
        for source in sources
        for target in targets
    )
    if is_source or len(set(targets)) < len(targets):
        raise click.UsageError("The inputs, --output and --plot must be different files.")
    for target in targets:
        if not target.parent.is_dir():
            raise click.UsageError(f"There is no folder {target.parent}.")


@contextmanager
def _progress_bar() -> Iterator[Listener | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with (
        tqdm(total=1, desc="reading", bar_format=BAR, leave=False, miniters=0) as bar,
        before_compiling(lambda: bar.write(COMPILING, sys.stderr)),
    ):

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.phase, refresh=False)
            bar.update(progress.fraction - bar.n)

        yield show


def _plot_options(flags: dict[str, Any]) -> MapOptions | None:
    query, path = query_of(flags, MAP_FLAGS, PLOT_PREFIX), flags["plot"]
    if query and not (path and flags["plot_kind"] == "map"):
        raise click.UsageError(f"--plot-{query[0][0]} needs --plot, and applies only to --plot-kind map.")
    if not path:
        if flags["plot_kind"] != "map":
            raise click.UsageError("--plot-kind needs --plot, the file to draw into.")
        return None
    return MapOptions.parse(*read_query([*query, ("format", path.suffix[1:].lower())], MapOptions))


def _picture(embedding: Embedding, data: Data, kind: Kind, options: MapOptions) -> bytes:
    if kind != "map":
        return draw(completed(embedding, kind, lambda: data), kind, options)
    details = details_of(with_spectrum(embedding, data), data, variables_of(data, embedding.options))
    return draw(embedding, kind, options, details)
