"""The Python calls that take data and options as keywords, under the names of the HTTP API."""

from dataclasses import fields
from typing import Any

from proximap.inputs.data import Data
from proximap.inputs.problem import prepare
from proximap.operations.scoring import score
from proximap.operations.solving import solve
from proximap.options import ModelOptions, Options
from proximap.results import Embedding, Evaluation
from proximap.runtime.run import Listener


def embed(
    distances: Any = None, *, threads: int | None = None, progress: Listener | None = None, **given: Any
) -> Embedding:
    """Map objects so that the distances between them match their dissimilarities.

    The data is one of `distances`, `condensed`, `pairs` and `points`, with the other fields of `Data`
    beside it, which are matched by label where they carry labels. All other keywords are `Options`.
    No array of the caller's is changed.
    """
    data, options = _split({"distances": distances, **given})
    return solve(prepare(data, Options.parse(options), threads=threads), threads=threads, progress=progress)


def evaluate(
    coordinates: Any, distances: Any = None, *, threads: int | None = None, **given: Any
) -> Evaluation:
    """Score any coordinates against data that is given as to `embed`, with `ModelOptions`."""
    data, options = _split({"distances": distances, **given})
    return score(prepare(data, ModelOptions.parse(options), threads=threads), coordinates, threads=threads)


def _split(given: dict[str, Any]) -> tuple[Data, dict[str, Any]]:
    data = {field.name: given.pop(field.name, None) for field in fields(Data)}
    return Data(**data), given
