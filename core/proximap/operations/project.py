"""The operation `project`: new objects on a map that stays still."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.declaring import Declared
from proximap.inputs.fields import DataField
from proximap.inputs.memory import memory_needed
from proximap.inputs.problem import Problem
from proximap.operations.declaration import Arguments, Cost, EarlierJob, Operation
from proximap.projection.batch import check_form, place_points, project
from proximap.projection.derived import uses_kept_pairs
from proximap.projection.fixed_map import missing_part, read_fixed_map, source_of
from proximap.projection.mapped_points import MappedPoints
from proximap.projection.new_objects import Given, ProjectionOptions, read_points
from proximap.results import Projection
from proximap.runtime.run import Listener, Run

PASSES = 420  # Iterations × dimensions that placing a new object usually takes.
INDEX_BYTES = 200  # For each mapped point, while `NearCopies` is built.


def _run(arguments: Arguments[Declared], threads: int | None, progress: Listener | None) -> Projection:
    given = {**arguments.values, **vars(arguments.options)}
    if stored := given.get("source"):
        given["source"] = source_of(stored.data, stored.options, threads)
    if "job" not in given:
        return project(**given, threads=threads, progress=progress)
    chosen = check_form(
        given.get("distances"), given["points"], given.get("features"), vars(arguments.options)
    )
    sent = Given(given["points"], labels=given.get("labels"), features=given.get("features"))
    with Run(threads, progress) as run:
        mapped = given.get("mapped") or _made_ready(given["job"], given["embedding"], given["source"], run)
        new = read_points(sent, mapped.cloud, mapped.features, mapped.frame.fixed)
        return place_points(mapped, new, chosen, run)


def _made_ready(job: EarlierJob, embedding: dict[str, Any], source: Problem, run: Run) -> MappedPoints:
    mapped = MappedPoints.of(read_fixed_map(embedding, source, None, run), source, run, use_all=False)
    job.keep(mapped)
    return mapped


def _reuse(arguments: Arguments[Declared], job: EarlierJob) -> Arguments[Declared]:
    """Return the arguments with what a projection needs from the job: its map, and perhaps its data.

    The first projection of points stores the prepared map for the next. With `weights` that is not used,
    since they need all mapped points.
    """
    values: dict[str, Any] = dict(arguments.values)
    can_keep = "points" in values and "weights" not in values
    if can_keep and (mapped := job.kept(MappedPoints)):
        return replace(arguments, values=values | {"job": job, "mapped": mapped})
    values["embedding"] = vars(result := job.result())
    if "points" in values or missing_part(result) or uses_kept_pairs(result.options):
        values["source"] = stored = job.request()
        if can_keep and stored.data.points is not None:
            values["job"] = job
    return replace(arguments, values=values)


def _cost(arguments: Arguments[Declared]) -> Cost:
    values = arguments.values
    new, stored = values.get("distances", values.get("points")), values.get("source")
    # The new objects' table is copied twice. Weights take another copy, and a mask.
    memory = 16 * getattr(new, "size", 0)
    if ready := values.get("mapped"):
        columns = ready.columns
        return Cost(memory + 16 * columns.size, _rows(new) * (PASSES * len(columns) + columns.size // 10))
    mapped = _rows(values.get("embedding", values).get("coordinates"))
    if "weights" in values:
        memory += memory // 2 + _rows(new) * mapped
    if stored:
        # A job of many points gains an index; with weights, all its points are compared.
        whole = 16 * np.size(stored.data.points) if "weights" in values else 0
        memory += memory_needed(stored.data, stored.options) + INDEX_BYTES * mapped + whole
    return Cost(memory, PASSES * mapped * (_rows(new) + (mapped if stored else 0)))


def _rows(table: object) -> int:
    """Return a table's number of rows, or 0 if it is absent or ragged, which `project` refuses at once."""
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
        "features": DataField(
            "strings",
            "The names of the columns of `points`, which are matched to the job's by them. In counts, a "
            "feature that one side lacks is zero there.",
            limit=None,
        ),
        "labels": DataField("strings", "A name for each new object, which the result repeats."),
        "weights": DataField(
            "vector_or_table", "Rows like `distances`, or one number per mapped object. 0 leaves a pair out."
        ),
    },
    unnamed=("distances", "points"),
    options=ProjectionOptions,
    result=Projection,
    cost=_cost,
    run=_run,
    reuse={"from_job": _reuse},
    reuses_result=True,
)
