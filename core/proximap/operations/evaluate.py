"""The operation `evaluate`: the stress of any coordinates."""

from dataclasses import replace
from typing import Any, Unpack

from proximap.doubts import warning_of_doubts
from proximap.inputs.fields import DataField
from proximap.keywords import EvaluateKeywords
from proximap.operations import from_data
from proximap.operations.declaration import Arguments, Operation
from proximap.operations.scoring import score
from proximap.options import EvaluationOptions
from proximap.results import Evaluation
from proximap.runtime.run import Listener


@warning_of_doubts
def evaluate(
    coordinates: Any,
    distances: Any = None,
    *,
    threads: int | None = None,
    progress: Listener | None = None,
    **given: Unpack[EvaluateKeywords],
) -> Evaluation:
    """Score any coordinates against data.

    Args:
        coordinates: A row for each object, or a result.
        distances: A square matrix, or the rows of one triangle. NaN is missing.
        threads: The most cores to use.
        progress: Called often with a `Progress`. It cancels the call by raising.
        given: The other fields of `Data`, as `embed` takes them, and any `EvaluationOptions`.
    """
    arguments = from_data.arguments_of({"distances": distances, **given}, EvaluationOptions)
    return _run(
        replace(arguments, values={**arguments.values, "coordinates": coordinates}), threads, progress
    )


def _run(
    arguments: Arguments[EvaluationOptions], threads: int | None, progress: Listener | None
) -> Evaluation:
    problem = from_data.problem_of(arguments, threads)
    return score(problem, arguments.values["coordinates"], threads=threads, progress=progress)


EVALUATE = Operation(
    name="evaluate",
    noun="evaluation",
    summary="Score any coordinates against the data.",
    request_summary="`coordinates`, and the data as an embedding takes it.",
    fields={
        "coordinates": DataField("table", "The map to score, one row per object.", required=True),
        **{name: declared for name, declared in from_data.REQUEST_FIELDS.items() if declared.scored},
    },
    unnamed=("coordinates",),
    options=EvaluationOptions,
    result=Evaluation,
    cost=from_data.cost_of,
    run=_run,
    reuse={"from_job": from_data.reuse_data},
)
