"""What a dry run returns. Its size does not grow with the data."""

from dataclasses import dataclass
from typing import Any, Literal

from proximap.results import Notice, Reading, VectorWithGaps, part
from proximap_service.formats.result import Column

FIRST_ROWS, FIRST_VALUES, FIRST_SOURCES = 5, 10, 3
MOST_NAMES = 100  # Of columns, of variables, and in an option that is a list.
MOST_CHARACTERS = 200


@dataclass(frozen=True, kw_only=True)
class PreviewRow:
    """A row of a matrix or a table, or one pair of a list."""

    source: str | None = part("For `sources`: the one that it belongs to.", default=None)
    label: str = part("The object, the rater, or a pair's first object: its name, else its number from 1.")
    to: str | None = part("A pair's second object.", default=None)
    group: str | None = part("The group of the object in `label`.", default=None)
    values: VectorWithGaps = part("One for each name in `header`. Null is missing.")


@dataclass(frozen=True)
class Preview:
    """The data's first rows, before options such as `similarity` or `preprocess` change their values."""

    header: list[str] = part(f"What the first {FIRST_VALUES} values of a row stand for.")
    rows: list[PreviewRow] = part(
        f"The first {FIRST_ROWS}, of each of the first {FIRST_SOURCES} sources. A triangle is mirrored."
    )
    rows_left_out: int = part("How many more rows there are.")
    values_left_out: int = part("How many more values a row has.")


@dataclass(frozen=True)
class VariableSummary:
    """A variable, once it is matched to the objects."""

    name: str = part("Its name.")
    holds: Literal["numbers", "categories"] = part("How it is tested and drawn.")
    distinct: int = part("How many different values it has.")
    missing: int = part("How many objects have none.")
    first: list[str | None] = part(f"Those of the first {FIRST_ROWS} objects, as text. Null is missing.")


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """How a request for an embedding was understood."""

    reading: Reading | None = part("For a file: how it was understood.")
    data_field: str = part("The field that the data became, such as `distances`, `pairs` or `points`.")
    objects: int = part("How many objects a map would have.")
    columns: list[Column] = part(
        f"Up to {MOST_NAMES} of the file's columns, in its order. Those of plain values are left out first."
    )
    columns_left_out: int = part("How many more columns the file has.")
    preview: Preview = part("The first rows.")
    variables: list[VariableSummary] = part(f"The first {MOST_NAMES} variables, among them `groups`.")
    variables_left_out: int = part("How many more variables there are.")
    implied_options: dict[str, Any] = part(
        f"The options that the file settled, by name. A list is cut after {MOST_NAMES} items."
    )
    warnings: list[Notice] = part("Those about the data. A solve may add others about its map.")


def clipped(text: str, longest: int = MOST_CHARACTERS) -> str:
    """Cut a text that is too long for a preview."""
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
