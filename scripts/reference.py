"""Print docs/options.md or docs/results.md, as the argument says, from the declarations."""

import sys
from dataclasses import fields, is_dataclass
from typing import get_args

from proximap import Embedding
from proximap.declaring import option_type
from proximap.operations.table import OPERATIONS
from proximap.options import AnalysisOptions, ModelOptions, Options, ReadingOptions
from proximap_service.formats.options import FileOptions
from proximap_service.plots.options import MapOptions
from proximap_service.requests.headers import SHEETS

OPTIONS_HEAD = """# Data fields and options

<!-- `make derived` writes this page from the declarations. -->

A name means the same in JSON, in a query string, in Python and, with `-` for `_`, as a flag. Null means
absent. An unknown option is refused, and so is one that does not apply to the method. In a query string,
write a list as `include=shepard,quality` or repeat its name. A default is **bold**."""
RESULTS_HEAD = """# Results

<!-- `make derived` writes this page from the declarations. -->

A part that does not apply, or was not asked for, is null. d is a distance on the map, δ a dissimilarity,
δ̂ its transform and w its weight. [Methods](methods.md#stress) explains stress, and
[the API's page](api.md#warnings) the warnings."""


def table(title, note, head, rows):
    lines = [head, ["---"] * len(head), *rows]
    text = "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)
    return "\n\n".join(filter(None, [f"## {title}", note, text]))


def values_of(option):
    """Say which values an option takes, with its default in bold."""
    kind, limits, default = option_type(option), option.metadata, option.default
    if kind.choices or kind.scalar is bool:
        choices = kind.choices or ("true", "false")
        spelled = str(default).lower() if isinstance(default, bool) else default
        parts = [f"**{each}**" if each == spelled else each for each in choices]
    else:
        parts = [] if default in (None, ()) else [f"**{default}**"]
        parts += [f"{limits['ge']:,} to {limits['le']:,}"] if {"ge", "le"} <= limits.keys() else []
    return (", ".join(parts) + " (a list)" * kind.is_list).strip()


def option_row(option):
    methods = option.metadata["methods"]
    scope = f"For `{methods[0]}`. " if len(methods) == 1 else ""
    return [f"`{option.name}`", values_of(option), scope + option.metadata["description"]]


def options_table(title, note, declared, base=None):
    inherited = {each.name: each.metadata for each in fields(base)} if base else {}
    own = [each for each in declared if inherited.get(each.name) != each.metadata]
    return table(title, note, ["Option", "Values", "Meaning"], list(map(option_row, own)))


def field_rows(declared):
    return [[f"`{name}`", each.description] for name, each in declared.items()]


def options_page():
    data = OPERATIONS["embed"].fields
    forms = {name: each for name, each in data.items() if each.alternative}
    others = {name: each for name, each in data.items() if name not in forms}
    file_options = [each for declared in (FileOptions, *SHEETS.values()) for each in fields(declared)]
    yield OPTIONS_HEAD
    yield table("The data", "Send exactly one of these.", ["Field", "Meaning"], field_rows(forms))
    yield table("Beside the data", "", ["Field", "Meaning"], field_rows(others))
    yield options_table(
        "Reading a file", "What you leave out is [found from the file](files.md).", file_options
    )
    yield options_table("Reading the values", "", fields(ReadingOptions))
    yield options_table("The model", "", fields(ModelOptions), ReadingOptions)
    yield options_table("Statistics", "", fields(AnalysisOptions), ModelOptions)
    yield options_table("The solver", "", fields(Options), AnalysisOptions)
    yield options_table("The map plot", "The other plots take only `format`.", fields(MapOptions))
    for name in ("align", "project"):
        operation = OPERATIONS[name]
        inherited = {each.name for each in fields(ReadingOptions)}
        own = [each for each in fields(operation.options) if each.name not in inherited]
        shared = [f"`{each.name}`" for each in fields(operation.options) if each.name in inherited]
        rows = [[field, "", meaning] for field, meaning in field_rows(operation.fields)]
        note = f"It also takes {', '.join(shared)}. Most are by default the map's own." if shared else ""
        head = ["Field or option", "Values", "Meaning"]
        yield table(f"{operation.noun.title()}s", note, head, [*rows, *map(option_row, own)])


def parts_of(kind):
    """Yield the result classes within an annotation."""
    if is_dataclass(kind):
        if not issubclass(kind, ReadingOptions):
            yield kind
    else:
        for argument in get_args(kind):
            yield from parts_of(argument)


def result_rows(kind, described, prefix=""):
    """Yield a row for each field, and for the fields of each part that has not been described yet."""
    for each in fields(kind):
        yield [f"`{prefix}{each.name}`", each.metadata["description"]]
        for part in parts_of(each.type):
            if part not in described:
                described.add(part)
                yield from result_rows(part, described, f"{prefix}{each.name}.")


def results_page():
    yield RESULTS_HEAD
    described = set()
    for kind in dict.fromkeys([Embedding, *(operation.result for operation in OPERATIONS.values())]):
        yield table(kind.__name__, "", ["Field", "Meaning"], list(result_rows(kind, described)))


if __name__ == "__main__":
    print(*{"options": options_page, "results": results_page}[sys.argv[1]](), sep="\n\n")
