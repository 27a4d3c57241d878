"""An operation's flags, derived from its declaration."""

from collections.abc import Iterable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, get_args

import click

from proximap.declaring import option_type
from proximap.operations.declaration import Operation
from proximap.results import Embedding
from proximap_service.formats.writers import formats_of
from proximap_service.plots.options import Kind, MapOptions
from proximap_service.requests.attachments import attachable
from proximap_service.requests.headers import JOB_REFERENCES, file_options_of

TARGET = click.Path(dir_okay=False, writable=True, path_type=Path)
SOURCE = click.File("rb")
OUTPUT = click.Option(["--output", "-o"], type=TARGET, help="Write the result here, not to standard output.")
PLOT_PREFIX = "plot_"
# The name of the plot's file gives its format.
MAP_FLAGS = [declared for declared in fields(MapOptions) if declared.name != "format"]


def parameters_of(operation: Operation[Any], output: list[click.Option]) -> list[click.Parameter]:
    """Return a command's parameters: the operation's files, then the `output` flags, then its options."""
    parameters: list[click.Parameter] = [click.Argument(["file"], type=SOURCE)]
    for name, declared in attachable(operation).items():
        parameters.append(click.Option([_flag_name(name)], type=SOURCE, help=declared.description))
    if operation.reuses_result:
        description = "The file that --embedding was made from, for new points or a map of shortest paths."
        parameters.append(click.Option(["--source"], type=SOURCE, help=description))
    options = [*fields(operation.options), *file_flags(operation)]
    return [*parameters, *output, *map(_option_flag, options)]


def file_flags(operation: Operation[Any]) -> list[Field[Any]]:
    """Return the options that describe the operation's files.

    Job ids are left out, since a command has no jobs to refer to.
    """
    return [
        each
        for options in file_options_of(operation)
        if options not in JOB_REFERENCES.values()
        for each in fields(options)
    ]


def query_of(flags: dict[str, Any], options: Iterable[Field[Any]], prefix: str = "") -> list[tuple[str, str]]:
    """Return the flags that were given for these options, as a query string would hold them."""
    given = {declared.name: flags[prefix + declared.name] for declared in options}
    return [
        (name, str(each))
        for name, value in given.items()
        for each in (value if isinstance(value, tuple) else [value])
        if each is not None
    ]


def output_flags(operation: Operation[Any]) -> list[click.Option]:
    flags = [
        OUTPUT,
        click.Option(
            ["--format"],
            type=click.Choice(list(formats_of(operation.result))),
            help="By default the one that the name of --output ends in, or else JSON: the whole result.",
        ),
    ]
    if operation.result is Embedding:
        kinds = click.Choice(get_args(Kind))
        flags += [
            click.Option(
                ["--plot"], type=TARGET, help="Also draw a picture, into this .svg, .png or .pdf file."
            ),
            click.Option(
                ["--plot-kind"], type=kinds, default="map", show_default=True, help="What --plot draws."
            ),
            *(_option_flag(declared, PLOT_PREFIX) for declared in MAP_FLAGS),
        ]
    return flags


def _option_flag(declared: Field[Any], prefix: str = "") -> click.Option:
    """Build the flag for a declared option.

    Its value stays text, so that the option's own check gives the same message as over HTTP.
    """
    name, kind = _flag_name(prefix + declared.name), option_type(declared)
    description = declared.metadata["description"]
    if kind.scalar is bool:
        return click.Option([f"{name}/--no-{name[2:]}"], default=None, help=description)
    if declared.default not in (None, ()):
        description += f"  [default: {declared.default}]"
    metavar = f"[{'|'.join(kind.choices)}]" if kind.choices else "TEXT" if kind.scalar is str else "NUMBER"
    metavar = f"{metavar}|null,..." if kind.has_gaps else metavar
    return click.Option([name], metavar=metavar, multiple=kind.is_list, help=description)


def _flag_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"
