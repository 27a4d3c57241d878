"""`proximap embed`: one file, through the service's readers and options, with no server."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, BinaryIO, get_args, get_origin

import click
from starlette.datastructures import QueryParams
from tqdm import tqdm

import proximap
from proximap import Data, Embedding, InputError, Options, Progress
from proximap_service.errors import ServiceError
from proximap_service.formats import FileOptions, embedding_csv
from proximap_service.formats.forms import EMBEDDING
from proximap_service.formats.query import read_query
from proximap_service.http.bodies import parse_body
from proximap_service.http.replies import to_json
from proximap_service.http.uploads import GZIP_MAGIC, peek
from proximap_service.limits import Limits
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
            stream.writelines(embedding_csv(embedding) if as_csv else [to_json(embedding), b"\n"])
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
    chosen, file_options = read_query(QueryParams(given), Options, FileOptions)
    with tqdm(total=1, desc="reading", bar_format=BAR, leave=False, disable=None, miniters=0) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.phase, refresh=False)
            bar.update(progress.fraction - bar.n)

        with _plain(file, limits) as plain:
            body = parse_body(
                plain, "", EMBEDDING, FileOptions.parse(file_options), limits, lambda size: None
            )
        if "from_job" in body.parts:
            raise InputError("`from_job` needs a running service. Give the data itself.")
        data, options = Data(**body.parts), Options.parse(body.joined(chosen))
        try:
            limits.check_objects(proximap.count_objects(data, options), points=data.points is not None)
            problem = proximap.prepare(data, options)
        except InputError as error:
            raise body.locate(error) from None
        embedding = proximap.solve(problem, progress=show)
    if sys.stderr.isatty():
        stress, seconds = embedding.stress.stress1, embedding.seconds
        click.echo(f"Mapped {problem.size:,} objects in {seconds:.2f} s. Stress-1 is {stress:.4f}.", err=True)
    return data, embedding


@contextmanager
def _plain(file: BinaryIO, limits: Limits) -> Iterator[BinaryIO]:
    """The readers need to seek, so a pipe or gzip data goes through a temporary file."""
    with ExitStack() as stack:

        def copy_of(source: BinaryIO | gzip.GzipFile) -> BinaryIO:
            copy = stack.enter_context(tempfile.TemporaryFile())
            while block := source.read(BLOCK_BYTES):
                limits.check_bytes(copy.tell() + copy.write(block))
            copy.seek(0)
            return copy

        file = file if file.seekable() else copy_of(file)
        if peek(file, 2) == GZIP_MAGIC:
            try:
                file = copy_of(gzip.GzipFile(fileobj=file, mode="rb"))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise InputError("The file is not whole gzip data.") from None
        if not (size := file.seek(0, io.SEEK_END)):
            raise InputError("The file is empty.")
        limits.check_bytes(size)
        file.seek(0)
        yield file
