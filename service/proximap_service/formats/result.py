"""What reading a file gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from proximap.errors import InputError
from proximap.inputs.data import SOURCES, Data
from proximap.results import part

# For an option that a file may imply: the caller's options that could clash with it, and so cancel it.
RIVALS = {"symmetrize": ("triangle",), "metric": ("standardize", "p")}
EUCLIDEAN_STEPS = {"clr", "hellinger"}  # They are made to be followed by Euclidean distances.

# A `value` is a distance, a length, a rating or a feature. `from` and `to` are the two objects of a pair, and
# `row` and `column` the two keys of a long table.
Role = Literal["label", "group", "value", "category", "from", "to", "source", "row", "column", "ignored"]


@dataclass(frozen=True)
class Column:
    """A column of a file, and what was made of it."""

    name: str = part("Its name, or else its number from 1.")
    role: Role = part("What it holds.")


@dataclass(frozen=True)
class FileData:
    """The data of a file, and how it was understood.

    `place_of` tells where a (row, column) of the data stood in a text file. `implied` holds the options
    that the format or a header settles, such as `similarity`.
    """

    data: Data
    format: str
    place_of: Callable[[int, int], str] | None = None
    implied: Mapping[str, Any] = field(default_factory=dict)
    label_column: str | None = None
    ignored_columns: list[str] = field(default_factory=list)  # Beside those that `columns` has.
    features: list[str] | None = None  # The names of the columns of `points`.
    is_counts: bool = False  # Whether the format says that it holds counts of features.
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    skipped_lines: list[int] = field(default_factory=list)
    skipped_numbers: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)  # Empty for a format that has none.
    # For each option that the file leaves open: the refusal, should the caller leave it out too.
    undecided: Mapping[str, str] = field(default_factory=dict)

    def with_roles(self, changes: Mapping[Role, Role]) -> "FileData":
        """Return the same data, where the columns that had one role have another."""
        return replace(
            self, columns=[replace(each, role=changes.get(each.role, each.role)) for each in self.columns]
        )

    def locate(self, error: InputError) -> InputError:
        """Return an error that the core raised about this data, with its line and column added."""
        if self.place_of is None or error.cell is None or error.field not in SOURCES:
            return error
        try:
            where = self.place_of(*error.cell)
        except IndexError:  # The cell is one that the file leaves out, such as a triangle's diagonal.
            return error
        return type(error)(f"{error} In the file, see {where}.", field=error.field, cell=error.cell)


def with_implied(given: Mapping[str, Any], implied: Mapping[str, Any]) -> dict[str, Any]:
    """Return the caller's options, and those that a file implies where the caller left them open."""
    kept = {name: value for name, value in implied.items() if not any(map(given.get, RIVALS.get(name, ())))}
    if kept.get("metric") == "braycurtis" and EUCLIDEAN_STEPS.intersection(given.get("preprocess", ())):
        del kept["metric"]
    options = kept | dict(given)
    if options.get("similarity") != "complement" and "similarity_max" not in given:
        options.pop("similarity_max", None)
    return options
