"""The operation `project`: new objects on a map that stays still."""

from dataclasses import replace
from typing import Any

from proximap.inputs.fields import DataField
from proximap.inputs.limits import memory_needed
from proximap.inputs.preparing import prepare
from proximap.operations.declaration import Arguments, Cost, EarlierJob, Operation
from proximap.options import Declared
from proximap.projection.batch import project
from proximap.projection.fixed_map import missing_part
from proximap.projection.new_objects import ValueOptions
from proximap.results import Projection
from proximap.runtime.run import Listener

PASSES = 420  # Iterations × dimensions that placing a new object usually takes.


def _run(arguments: Arguments[Declared], threads: int | None, progress: Listener | None) -> Projection:
    given = {**arguments.values, **vars(arguments.options)}
    if stored := given.get("source"):
        given["source"] = prepare(stored.data, stored.options, threads=threads)
    return project(**given, threads=threads, progress=progress)


def _reuse(arguments: Arguments[Declared], job: EarlierJob) -> Arguments[Declared]:
    result = job.result()
    values: dict[str, Any] = {**arguments.values, "embedding": vars(result)}
    if "points" in values or missing_part(result):
        values["source"] = job.request()
    return replace(arguments, values=values)


def _cost(arguments: Arguments[Declared]) -> Cost:
    values = arguments.values
    new, stored = values.get("distances", values.get("points")), values.get("source")
    mapped = _rows(values.get("embedding", values).get("coordinates"))
    # The new objects' table is copied once. Weights take two more copies, and a mask.
    copy = getattr(new, "nbytes", 0)
    memory = 3 * copy + _rows(new) * mapped if "weights" in values else copy
    if stored:
        memory += memory_needed(stored.data, stored.options)
    return Cost(memory, PASSES * mapped * (_rows(new) + (mapped if stored else 0)))


def _rows(table: object) -> int:
    """Zero for a table that is absent or ragged, which `project` refuses at once."""
    return int(getattr(table, "shape", [0])[0])


PROJECT = Operation(
    name="project",
    noun="projection",
    summary="Place new objects on a map that stays still. Each is placed independently of the others.",
    request_summary=(
        "One of `embedding`, `from_job` and `coordinates`, with the new objects as `distances` or `points`."
    ),
    fields={
        "embedding": DataField(
            "result",
            "A result as it was returned: use its map, method, transform and weighting.",
            alternative=True,
        ),
        "coordinates": DataField(
            "table",
            "A bare map, one row per mapped object. It counts as a plain ratio fit.",
            alternative=True,
        ),
        "from_job": DataField(
            "job_id",
            "A succeeded job's id: use its map, metric, weighting, transform and method.",
            alternative=True,
        ),
        "distances": DataField(
            "table", "One row per new object, one column per mapped object. Null is missing."
        ),
        "points": DataField(
            "table", "One row of features per new object, if the job mapped `points`.", limit="points"
        ),
        "weights": DataField(
            "vector_or_table", "Rows like `distances`, or one number per mapped object. 0 leaves a pair out."
        ),
    },
    unnamed=("distances", "points"),
    options=ValueOptions,
    result=Projection,
    cost=_cost,
    run=_run,
    reuse=_reuse,
    reuses_result=True,
)
