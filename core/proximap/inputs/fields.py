"""How a data field is declared. Readers, stored jobs, the command and OpenAPI all follow the declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from proximap.inputs.problem import Problem

Shape = Literal[
    "table",  # Rows of numbers.
    "partial_table",  # The same, where a whole row may be null.
    "tables",  # Square tables of one size.
    "vector",
    "vector_or_table",  # Or, as the weights of `sources`, tables.
    "strings",
    "text",  # One string of any length.
    "pairs",
    "edges",  # As pairs, but `distance` may be left out.
    "variables",  # Named columns of numbers or categories.
    "job_id",
    "result",
]
NUMERIC_SHAPES = ("table", "partial_table", "vector", "vector_or_table")
PAIR_SHAPES = ("pairs", "edges")

# How a field's size tells the number of objects, so that a reader can refuse it before it has read it all.
Limit = Literal[
    "matrix",  # A row and a column for each object.
    "condensed",  # An entry for each pair.
    "points",  # A row for each object, under the limit for points.
    "rows",  # A row for each object, of data of any kind.
]


@dataclass(frozen=True)
class DataField:
    """A field of a request that is data, not an option.

    Attributes:
        shape: What its value looks like.
        description: Its text in OpenAPI and in the command's help.
        limit: Which limit on objects bounds it. With None, only the limit on bytes does.
        required: Whether a request must have it.
        alternative: Whether it is among the fields of which a request has exactly one.
        from_job: What a request with `from_job` gets: always that job's value (`kept`), that job's unless it
            sends its own (`default`), or only its own (`dropped`).
        describes: The field without which it is refused, and the parts of that field that it names.
        scored: Whether an evaluation takes it too.
        restate: Gives a value in terms of other fields, such as `pairs`, or None to leave it as it is.
        read: Checks a value against the prepared problem. Its result becomes `problem.checked[name]`.
    """

    shape: Shape
    description: str
    limit: Limit | None = "rows"
    required: bool = False
    alternative: bool = False
    from_job: Literal["kept", "default", "dropped"] = "default"
    describes: tuple[str, str] | None = None
    scored: bool = True
    restate: Callable[[Any], Mapping[str, Any] | None] | None = None
    read: Callable[[Any, Problem], Any] | None = None


def data_field(shape: Shape, description: str, **declaration: Any) -> Any:
    """Declare a field of `Data`. The arguments are those of `DataField`."""
    return field(default=None, metadata={"declaration": DataField(shape, description, **declaration)})


def source_field(shape: Shape, description: str, limit: Limit | None, **declaration: Any) -> Any:
    """Declare a field of `Data` that is one of the alternative forms of the dissimilarities."""
    return data_field(shape, description, limit=limit, alternative=True, from_job="kept", **declaration)
