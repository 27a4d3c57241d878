"""The table of data fields.

To add one, write its `read` or `restate` function in a module beside this one, and give it a line in `Data`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import ArrayLike

from proximap.inputs.comparison import read_compared
from proximap.inputs.containers import Pairs, Rows
from proximap.inputs.fields import DataField, data_field, source_field
from proximap.inputs.fixed import read_fixed
from proximap.inputs.groups import read_groups
from proximap.inputs.initial import read_initial
from proximap.inputs.labelled import is_networkx
from proximap.inputs.pair_forms import indexed_as_pairs, sparse_as_pairs
from proximap.inputs.phylogeny import read_taxonomy
from proximap.inputs.variables import read_variables
from proximap.results import Reading

Table = ArrayLike | Rows | Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Data:
    """The input as it is given: the dissimilarities in one of the first forms below, and the rest.

    NaN or None is a missing value. `pairs` index into `labels`; `index_pairs` builds both from names.
    A field may also be a DataFrame, Series, mapping or DistanceMatrix, and is then matched by its labels.
    Each field is described where it is declared, below.
    """

    distances: Table | None = source_field(
        "table",
        "Square rows, or the rows of one triangle. Null is missing; 0 is a distance.",
        "matrix",
        restate=lambda given: {"edges": given} if is_networkx(given) else sparse_as_pairs(given),
    )
    condensed: ArrayLike | None = source_field(
        "vector",
        "One triangle, in the order of scipy's `pdist` and R's `dist`.",
        "condensed",
        restate=indexed_as_pairs,
    )
    pairs: Pairs | None = source_field(
        "pairs", "Known pairs by label. Pairs that are not listed are missing.", None
    )
    points: Table | None = source_field(
        "table", "One row of features per object, compared by `metric`.", "points"
    )
    edges: Pairs | None = source_field(
        "edges", "A graph's edges by label. They imply `shortest_paths` and weighting=elastic.", None
    )
    sources: Any = source_field(
        "tables",
        "Several square matrices over the same objects, such as one for each judge. Null is missing.",
        "matrix",
    )
    preferences: Table | None = source_field(
        "table", "A row for each rater and a column for each object. Lower means liked more.", "points"
    )
    rater_labels: Sequence[str] | None = data_field(
        "strings", "A name for each row of `preferences`.", from_job="kept", describes=("preferences", "rows")
    )
    labels: Sequence[str] | None = data_field("strings", "A unique name for each object.", from_job="kept")
    groups: Sequence[str] | None = data_field(
        "strings", "A group for each object, for colouring.", read=read_groups
    )
    weights: Table | None = data_field(
        "vector_or_table",
        "Rows of numbers like `distances`; flat for `condensed` and `pairs`; square for `points`. For "
        "`sources`, one square for all, or one for each.",
    )
    initial: Table | None = data_field(
        "table",
        "Coordinates to start from, n × `dimensions`. They override `init`.",
        from_job="dropped",
        scored=False,
        read=read_initial,
    )
    fixed: Table | None = data_field(
        "partial_table",
        "A position for each object that must stay there, and null for each that is free.",
        read=read_fixed,
    )
    features: Sequence[str] | None = data_field(
        "strings",
        "A unique name for each column of `points`. Projections match columns by it.",
        limit=None,
        from_job="kept",
        describes=("points", "columns"),
    )
    column_scales: Table | None = data_field(
        "table",
        "The column statistics to use in place of those of `points`: a row of maxima for each `wisconsin` "
        "step, then a row of means and one of standard deviations for `standardize`, or a row of "
        "ranges for `gower`. Null is the table's own.",
        limit=None,
        describes=("points", "column statistics"),
    )
    variables: Any = data_field(
        "variables",
        "What else is known of the objects, such as pH or site, in their order. Null is missing.",
        read=read_variables,
    )
    source_labels: Sequence[str] | None = data_field(
        "strings",
        "A unique name for each of the `sources`.",
        limit=None,
        from_job="kept",
        describes=("sources", "matrices"),
    )
    tree: Any = data_field(
        "text",
        "For UniFrac: a rooted phylogeny in the Newick format, whose tips are the `features`.",
        limit=None,
        from_job="kept",
        describes=("points", "ancestry of the columns"),
    )
    taxonomy: Any = data_field(
        "strings",
        "A lineage for each column of `points`, with semicolons between its ranks. It names them in figures.",
        limit=None,
        describes=("points", "columns"),
        scored=False,
        read=read_taxonomy,
    )
    compare_to: Table | None = data_field(
        "table",
        "For include=mantel: a second square of dissimilarities over the same objects.",
        limit="matrix",
        from_job="dropped",
        read=read_compared,
    )
    reading: Reading | None = None  # Not a data field: a file's reader sets it.
    # Nor is this. It marks data that was accepted before, such as a job's, whose names and direction then
    # raise no doubt that would refuse it.
    is_accepted: bool = False


DATA_FIELDS: dict[str, DataField] = {
    line.name: line.metadata["declaration"] for line in fields(Data) if line.metadata
}
SOURCES = tuple(name for name, declared in DATA_FIELDS.items() if declared.alternative)
