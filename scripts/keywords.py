"""Print core/proximap/keywords.py. Editors and type checkers cannot follow the declarations."""

import json
import textwrap
from dataclasses import fields

from proximap import EvaluationOptions, Options
from proximap.declaring import option_type
from proximap.inputs.data import DATA_FIELDS

HEAD = '''"""The keywords of `embed` and `evaluate`, for editors and type checkers.

`make derived` writes this file.
"""

from collections.abc import Collection
from typing import Any, Literal, TypedDict

# fmt: off
'''


def annotation_of(option):
    kind = option_type(option)
    item = f"Literal{json.dumps(kind.choices)}" if kind.choices else kind.scalar.__name__
    if not kind.is_list:
        return f"{item} | None"
    # A list that is built before the call is a list[str] to a type checker.
    return f"{item} | Collection[{kind.scalar.__name__}{' | None' * kind.has_gaps}] | None"


def entry(name, annotation, description):
    declaration = textwrap.fill(
        f"{name}: {annotation}", 110, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
    if "\n" in declaration:
        declaration = declaration.replace(": ", ": (\n        ", 1) + "\n    )"
    docstring = textwrap.indent(textwrap.fill(f'"""{description}"""', 106), " " * 4)
    return f"{declaration}\n{docstring}\n"


def main():
    scored = {option.name for option in fields(EvaluationOptions)} | {
        name for name, each in DATA_FIELDS.items() if each.scored
    }
    entries = {
        name: entry(name, "Any", each.description)
        for name, each in DATA_FIELDS.items()
        if name != "distances"
    }
    entries |= {
        each.name: entry(each.name, annotation_of(each), each.metadata["description"])
        for each in fields(Options)
    }
    print(HEAD)
    print("\nclass EvaluateKeywords(TypedDict, total=False):")
    print(*(text for name, text in entries.items() if name in scored), sep="")
    print("\nclass EmbedKeywords(EvaluateKeywords, total=False):")
    print(*(text for name, text in entries.items() if name not in scored), sep="", end="")


if __name__ == "__main__":
    main()
