"""A command for each operation: files go through the service's readers and options, with no server."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, BinaryIO

import click
from tqdm import tqdm

from proximap import Data, Embedding, InputError, Options, Progress
from proximap.inputs.metadata import variables_of
from proximap.operations.declaration import Operation, StoredRequest
from proximap.operations.embed import EMBED
from proximap_service.calls import Call, call_of
from proximap_service.cli.flags import MAP_FLAGS, PLOT_PREFIX, file_flags, parameters_of, query_of
from proximap_service.errors import ServiceError
from proximap_service.formats.attachments import attachable, takes_data
from proximap_service.formats.binary.npz import is_numpy
from proximap_service.formats.budget import Budget
from proximap_service.formats.headers import FileQuery, split_query
from proximap_service.formats.parts import Part
from proximap_service.formats.query import read_query
from proximap_service.formats.request import MAIN, read_body
from proximap_service.formats.sniffing import is_json
from proximap_service.formats.streams import plain_file
from proximap_service.formats.writers import RESULT_FORMATS, formats_of
from proximap_service.limits import Limits, reserve_nothing
from proximap_service.plots.details import details_of
from proximap_service.plots.drawing import draw
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions
from proximap_service.plots.parts import completed
from proximap_service.plots.shares import with_spectrum

BAR = "{percentage:3.0f}% {bar} {elapsed} {desc:<12}"


def command_of(operation: Operation[Any], limits: Callable[[], Limits]) -> click.Command:
    def callback(**flags: Any) -> None:
        try:
            _run(operation, flags, limits())
        except BrokenPipeError:  # As with `| head`. click ends quietly.
            raise
        except (InputError, ServiceError, OSError) as error:
            raise click.ClickException(str(error)) from None

    holds = "the data" if takes_data(operation) else f"`{'` or `'.join(operation.unnamed)}`"
    description = (
        f"{operation.summary.partition('.')[0]}.\n\nFILE holds {holds}, or a whole request as "
        f"/v1/{operation.noun}s takes it. It may be gzipped, or - for standard input."
    )
    return click.Command(operation.name, callback=callback, params=parameters_of(operation), help=description)


def _run(operation: Operation[Any], flags: dict[str, Any], limits: Limits) -> None:
    files = {name: flags[name] for name in ("file", "source", *attachable(operation)) if flags.get(name)}
    output, plot = flags["output"], flags.get("plot")
    _check_targets([Path(getattr(file, "name", "-")) for file in files.values()], output, plot)
    result_format = flags["format"] or _format_of(output, operation)
    chosen = RESULT_FORMATS[result_format]
    plot_options = _plot_options(flags) if operation.result is Embedding else None
    with _progress_bar() as show:
        call = _read_call(operation, files, flags, limits)
        call.cost()
        result = call.run(progress=show, keeps_data=bool(plot) or chosen.shows_shares)
        if chosen.shows_shares:
            result = with_spectrum(result, call.data)
    if isinstance(result, Embedding) and sys.stderr.isatty():
        size, stress = len(result.coordinates), result.stress.stress1
        click.echo(f"Mapped {size:,} objects in {result.seconds:.2f} s. Stress-1 is {stress:.4f}.", err=True)
    with click.open_file(output or "-", "wb") as stream:
        stream.writelines(chosen.write(result, call.row_labels))
        stream.write(b"\n" if result_format == "json" else b"")
    for notice in getattr(result, "warnings", []):
        click.echo(f"Warning: {notice.message}", err=True)
    if plot and plot_options:
        plot.write_bytes(_picture(result, call.data, flags["plot_kind"], plot_options))


def _read_call(
    operation: Operation[Any], given: dict[str, BinaryIO], flags: dict[str, Any], limits: Limits
) -> Call:
    options, query = split_query(
        operation, query_of(flags, [*fields(operation.options), *file_flags(operation)])
    )
    budget = Budget(limits)
    with ExitStack() as stack:
        parts = {}
        for name, file in given.items():
            try:
                parts[name] = Part(stack.enter_context(plain_file(file, limits, reserve_nothing)))
            except InputError as error:
                raise InputError(f"{getattr(file, 'name', '-')}: {error}") from None
        parts[MAIN], source = parts.pop("file"), parts.pop("source", None)
        with _naming_absent_flags(operation, parts):
            try:
                body = read_body(operation, parts, query, budget)
            except InputError as error:
                if not (source and error.field == "group_column"):
                    raise
                # The mapped objects' groups may be just what is not known of the new ones.
                body = read_body(operation, parts, FileQuery(query.options | {"group_column": None}), budget)
        _check_flags_given(operation, body.values)
        if source:
            body.values["source"] = _read_source(source, body.values, query, budget)
        elif operation.reuses_result and "points" in body.values:
            raise InputError("New `points` need --embedding, and as --source the file that it was made from.")
    return call_of(operation, replace(body, options=body.options | options), {}, limits).resolved()


def _check_flags_given(operation: Operation[Any], values: dict[str, Any]) -> None:
    """The operation would refuse these too, but in the words of a route, not by their flags."""
    tables = attachable(operation)
    for name, declared in tables.items():
        if declared.required and name not in values:
            raise InputError(f"`{name}` is missing. Give its file as --{name}.")
    flags = [f"--{name}" for name in operation.alternatives if name in tables]
    if flags and sum(name in values for name in operation.alternatives) != 1:
        raise InputError(f"Give exactly one of {' and '.join(flags)}.")


@contextmanager
def _naming_absent_flags(operation: Operation[Any], attached: dict[str, Part]) -> Iterator[None]:
    """Without a required file, FILE is read as a whole request, which the user may not have meant."""
    try:
        yield
    except InputError as error:
        for name, declared in attachable(operation).items():
            if declared.required and name not in attached:
                raise InputError(f"Give --{name}, unless FILE is a whole request. As one: {error}") from None
        raise


def _read_source(part: Part, given: dict[str, Any], query: FileQuery, budget: Budget) -> StoredRequest:
    """The mapped objects' data and options, in the form in which a job stores them."""
    if not (embedding := given.get("embedding")) or not embedding.get("options"):
        raise InputError("--source needs the whole result as --embedding.")
    options: dict[str, Any] = {}
    if "points" in given and not is_json(part.file):  # It is laid out as the new points are.
        options = ({} if is_numpy(part.file) else query.options) | {"input": "points"}
    elif embedding.get("components") is not None and not is_json(part.file):
        options = {"input": "edges"}
    values = read_body(EMBED, {MAIN: part}, FileQuery(options), budget).values
    return StoredRequest(Data(**values), Options.parse(embedding["options"]))


def _format_of(output: Path | None, operation: Operation[Any]) -> str:
    suffix = output.suffix[1:].lower() if output else ""
    if suffix in RESULT_FORMATS and suffix not in formats_of(operation.result):
        raise click.UsageError(f"The result of {operation.name} cannot be written as .{suffix}. Use .json.")
    return suffix if suffix in RESULT_FORMATS else "json"


def _check_targets(sources: list[Path], output: Path | None, plot: Path | None) -> None:
    """Refuse output files that cannot be written, before a long solve is spent on them."""
    if plot and plot.suffix[1:].lower() not in MEDIA_TYPES:
        raise click.UsageError("The name after --plot must end in .svg, .png or .pdf.")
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
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    with tqdm(total=1, desc="reading", bar_format=BAR, leave=False, disable=None, miniters=0) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.phase, refresh=False)
            bar.update(progress.fraction - bar.n)

        yield show


def _plot_options(flags: dict[str, Any]) -> MapOptions | None:
    query, path = query_of(flags, MAP_FLAGS, PLOT_PREFIX), flags["plot"]
    if query and not (path and flags["plot_kind"] == "map"):
        raise click.UsageError(f"--plot-{query[0][0]} needs --plot, and applies only to --plot-kind map.")
    if not path:
        return None
    return MapOptions.parse(*read_query([*query, ("format", path.suffix[1:].lower())], MapOptions))


def _picture(embedding: Embedding, data: Data, kind: Kind, options: MapOptions) -> bytes:
    if kind != "map":
        return draw(completed(embedding, kind, lambda: data), kind, options)
    details = details_of(with_spectrum(embedding, data), data, variables_of(data, embedding.options))
    return draw(embedding, kind, options, details)
