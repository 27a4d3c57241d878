"""What each POST route takes. The readers and the OpenAPI document both follow these declarations."""

from dataclasses import dataclass
from typing import Literal

from proximap.options import Declared, ModelOptions, Options, option
from proximap.projection.newcomers import ValueOptions
from proximap_service.formats import FileOptions

# A `table` is a list of rows; a `partial` one may have null rows; `weights` is flat or a table.
Shape = Literal["table", "partial", "flat", "weights", "strings", "pairs", "id", "result"]


@dataclass(frozen=True)
class Part:
    """A field of the body that is data, not an option."""

    shape: Shape
    description: str
    required: bool = False


@dataclass(frozen=True)
class Form:
    name: str
    description: str
    parts: dict[str, Part]
    options: type[Declared]
    # The query options that describe a body that is a file, and what such a file may be.
    file_options: type[Declared]
    files: str

    @property
    def arrays(self) -> list[str]:
        """The parts that an .npz can hold."""
        return [
            name for name, part in self.parts.items() if part.shape in ("table", "partial", "flat", "weights")
        ]


@dataclass(frozen=True, kw_only=True)
class AlignmentOptions(Declared):
    scaling: bool = option(True, "Whether the map may change size.")
    reflection: bool = option(True, "Whether the map may be mirrored.")


@dataclass(frozen=True, kw_only=True)
class JobReference(Declared):
    from_job: str | None = option(None, "For a NumPy body: the job whose data or map is used.")


@dataclass(frozen=True, kw_only=True)
class NewObjects(JobReference):
    input: Literal["distances", "points"] = option("distances", "What an .npy body holds.")


NPZ = "An .npz whose arrays are named as the JSON's fields"

SOURCES = {
    "distances": Part("table", "Square rows, or the rows of one triangle. Null is missing; 0 is a distance."),
    "condensed": Part("flat", "One triangle, in the order of scipy's `pdist` and R's `dist`."),
    "pairs": Part("pairs", "Known pairs by label. Pairs that are not listed are missing."),
    "points": Part("table", "One row of features per object, compared by `metric`."),
    "from_job": Part("id", "A job's id: reuse its data, labels, groups, weights and reading options."),
}
DATA = SOURCES | {
    "labels": Part("strings", "A unique name for each object."),
    "groups": Part("strings", "A group for each object, for colouring."),
    "weights": Part(
        "weights", "Rows of numbers like `distances`; flat for `condensed` and `pairs`; square for `points`."
    ),
}

EMBEDDING = Form(
    "EmbeddingRequest",
    "Exactly one of `distances`, `condensed`, `pairs`, `points` and `from_job`, with any options.",
    DATA | {"initial": Part("table", "Coordinates to start from, n × `dimensions`. They override `init`.")},
    Options,
    FileOptions,
    "Delimited text, a pair list, a format such as PHYLIP, MEGA or NEXUS, .npy or .npz.",
)
EVALUATION = Form(
    "EvaluationRequest",
    "`coordinates`, and the data as an embedding takes it.",
    {"coordinates": Part("table", "The map to score, one row per object.", required=True)} | DATA,
    ModelOptions,
    JobReference,
    f"{NPZ}, or an .npy of `coordinates` with `from_job`.",
)
ALIGNMENT = Form(
    "AlignmentRequest",
    "A map, and where its objects belong.",
    {
        "coordinates": Part("table", "The map to move, one row per object.", required=True),
        "target": Part("partial", "The true positions; a row is null if it is not known.", required=True),
    },
    AlignmentOptions,
    Declared,
    f"{NPZ}.",
)
PROJECTION = Form(
    "ProjectionRequest",
    "One of `embedding`, `from_job` and `coordinates`, with the new objects as `distances` or `points`.",
    {
        "embedding": Part(
            "result", "A result as it was returned: use its map, method, transform and weighting."
        ),
        "coordinates": Part(
            "table", "A bare map, one row per mapped object. It counts as a plain ratio fit."
        ),
        "from_job": Part("id", "A succeeded job's id: use its map, metric, weighting, transform and method."),
        "distances": Part("table", "One row per new object, one column per mapped object. Null is missing."),
        "points": Part("table", "One row of features per new object, if the job mapped `points`."),
        "weights": Part(
            "weights", "Rows like `distances`, or one number per mapped object. 0 leaves a pair out."
        ),
    },
    ValueOptions,
    NewObjects,
    f"{NPZ}, or an .npy of the new objects with `from_job`.",
)
