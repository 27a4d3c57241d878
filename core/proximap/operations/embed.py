"""The operation `embed`: from data to a map."""

from typing import Any, Unpack

from proximap.doubts import warning_of_doubts
from proximap.errors import listed
from proximap.inputs.data import SOURCES
from proximap.keywords import EmbedKeywords
from proximap.operations import from_data
from proximap.operations.declaration import Arguments, Cost, Operation
from proximap.operations.fixed_from_job import FIXED_FROM_JOB, fix_as_in
from proximap.operations.solving import solve
from proximap.options import Options
from proximap.results import Embedding
from proximap.runtime.blas import SERIAL_BLAS
from proximap.runtime.run import Listener

SCAN_SOLVES = 100  # Roughly, with its folds and its higher dimensions.


@warning_of_doubts
def embed(
    distances: Any = None,
    *,
    threads: int | None = None,
    progress: Listener | None = None,
    **given: Unpack[EmbedKeywords],
) -> Embedding:
    """Map objects so that the distances between them match their dissimilarities.

    No array of the caller's is changed.

    Args:
        distances: A square matrix, the rows of one triangle, or a networkx graph. NaN is missing.
        threads: The most cores to use. The answer is the same for any number.
        progress: Called often with a `Progress`. It cancels the call by raising.
        given: The other fields of `Data`, such as `points` in place of `distances`, and any `Options`.
            A field that carries labels is matched by them.
    """
    return _run(from_data.arguments_of({"distances": distances, **given}, Options), threads, progress)


def _run(arguments: Arguments[Options], threads: int | None, progress: Listener | None) -> Embedding:
    with SERIAL_BLAS:  # Once for both steps.
        return solve(from_data.problem_of(arguments, threads), threads=threads, progress=progress)


def _cost(arguments: Arguments[Options]) -> Cost:
    options = arguments.options
    iterations = options.max_iterations or (10_000 if options.tolerance == 0 else from_data.USUAL_PASSES)
    passes = options.dimensions * (options.starts or 1) * iterations * options.steps
    slowness = 10 if options.search == "global" or options.transform == "ordinal" else 1
    solves = 1 + SCAN_SOLVES * ("dimension_scan" in options.include)
    solves += options.replicates * len({"stability", "significance"}.intersection(options.include))
    return from_data.cost_of(arguments, max(passes, from_data.USUAL_PASSES) * slowness * solves)


EMBED = Operation(
    name="embed",
    noun="embedding",
    summary=(
        "Map the data now, and store nothing. Send JSON, or a file with the options in the query string."
    ),
    request_summary=f"Exactly one of {listed([*SOURCES, 'from_job'])}, with any options.",
    fields=from_data.REQUEST_FIELDS | {"fixed_from_job": FIXED_FROM_JOB},
    unnamed=("distances", "points"),
    options=Options,
    result=Embedding,
    cost=_cost,
    run=_run,
    reuse={"from_job": from_data.reuse_data, "fixed_from_job": fix_as_in},
)
