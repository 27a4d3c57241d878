"""`proximap embed`: one file, through the service's readers and options, with no server."""

import sys
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Any, BinaryIO, get_args, get_origin

import click
from tqdm import tqdm

from proximap import Data, Embedding, InputError, Options, Progress
from proximap.operations.embed import EMBED
from proximap_service.calls import call_of
from proximap_service.errors import ServiceError
from proximap_service.formats.map_csv import map_csv
from proximap_service.formats.options import FileOptions
from proximap_service.formats.request import check_headers, read_body
from proximap_service.formats.streams import plain_file
from proximap_service.formats.writers import to_json
from proximap_service.limits import Limits, reserve_nothing
from proximap_service.plots.drawing import draw
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions
from proximap_service.plots.parts import completed

BLOCK_BYTES = 2**20
BAR = "{percentage:3.0f}% {bar} {elapsed} {desc:<12}"


def embed_file(
    limits: Limits,
    file: BinaryIO,
    output: Path | None,
    output_format: str | None,
    plot: Path | None,
    plot_kind: Kind,
    **flags: Any,
) -> None:
    _check_targets(Path(getattr(file, "name", "-")), output, plot)
    try:
        data, embedding = _solve(file, flags, limits)
        as_csv = output_format == "csv" if output_format else bool(output and output.suffix.lower() == ".csv")
        with click.open_file(output or "-", "wb") as stream:
            stream.writelines(map_csv(embedding) if as_csv else [to_json(embedding), b"\n"])
        for notice in embedding.warnings:
            click.echo(f"Warning: {notice.message}", err=True)
        if plot:
            options = MapOptions.parse({"format": plot.suffix[1:].lower()})
            plot.write_bytes(draw(completed(embedding, plot_kind, lambda: data), plot_kind, options))
    except (InputError, ServiceError) as error:
        raise click.ClickException(str(error)) from None


def _flag(declared: Field[Any]) -> click.Option:
    name, kinds = declared.name.replace("_", "-"), (declared.type, *get_args(declared.type))
    choices = [choice for kind in kinds for choice in get_args(kind) if isinstance(choice, str)]
    help_text = declared.metadata["description"]
    if bool in kinds:
        return click.Option([f"--{name}/--no-{name}"], default=None, help=help_text)
    if declared.default not in (None, ()):
        help_text += f"  [default: {declared.default}]"
    metavar = f"[{'|'.join(choices)}]" if choices else "NUMBER" if int in kinds or float in kinds else "TEXT"
    return click.Option(
        [f"--{name}"], metavar=metavar, multiple=get_origin(declared.type) is tuple, help=help_text
    )


FLAGS = [_flag(declared) for options in (Options, FileOptions) for declared in fields(options)]


def _check_targets(source: Path, output: Path | None, plot: Path | None) -> None:
    """Before the solve, which may be long."""
    if plot and plot.suffix[1:].lower() not in MEDIA_TYPES:
        raise click.UsageError("The name after --plot must end in .svg or .png.")
    targets = [path.resolve() for path in (output, plot) if path]
    is_source = source.exists() and any(target.exists() and target.samefile(source) for target in targets)
    if is_source or len(set(targets)) < len(targets):
        raise click.UsageError("FILE, --output and --plot must be different files.")
    for target in targets:
        if not target.parent.is_dir():
            raise click.UsageError(f"There is no folder {target.parent}.")


def _solve(file: BinaryIO, flags: dict[str, Any], limits: Limits) -> tuple[Data, Embedding]:
    given = [
        (name, str(each))
        for name, value in flags.items()
        for each in (value if isinstance(value, tuple) else [value])
        if each is not None
    ]
    with tqdm(total=1, desc="reading", bar_format=BAR, leave=False, disable=None, miniters=0) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.phase, refresh=False)
            bar.update(progress.fraction - bar.n)

        options, file_options = check_headers(EMBED, "", given)
        with plain_file(file, limits, reserve_nothing) as plain:
            body = read_body(EMBED, plain, "", file_options, limits, reserve_nothing)
        call = call_of(EMBED, replace(body, options=body.options | options), {}, limits).resolved()
        call = replace(call, arguments=replace(call.arguments, overwrite=False))
        call.cost()
        data, embedding = call.data, call.run(progress=show)
    if sys.stderr.isatty():
        stress, seconds = embedding.stress.stress1, embedding.seconds
        click.echo(
            f"Mapped {len(embedding.coordinates):,} objects in {seconds:.2f} s. Stress-1 is {stress:.4f}.",
            err=True,
        )
    return data, embedding
