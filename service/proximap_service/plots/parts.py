"""The parts of a result that a plot needs and the request did not `include`, worked out from the data."""

from collections.abc import Callable
from dataclasses import fields, replace

import proximap
from proximap import Data, Embedding, InputError, LimitError, Options, Problem, ReadingOptions
from proximap.inputs.labelled import Labelled
from proximap.results import Spectrum
from proximap.runtime.run import Listener
from proximap_service.errors import ServiceError
from proximap_service.limits import Reserve, reserve_nothing
from proximap_service.plots.options import Kind


class NotApplicableError(ServiceError):
    status, name, title = 409, "plot-not-applicable", "Plot does not apply"


def not_included(asked: str, part: str) -> NotApplicableError:
    return NotApplicableError(
        f"{asked} needs a result with `{part}`, and this has none. Map the data again with include={part}."
    )


def completed(
    embedding: Embedding,
    kind: Kind,
    load_data: Callable[[], Data],
    reserve: Reserve = reserve_nothing,
) -> Embedding:
    """Return `embedding` with the parts that this kind of plot needs, computed from the data if absent.

    `reserve` is told of memory before it is taken.
    """
    if kind == "sources" and not embedding.sources:
        raise NotApplicableError("This plot shows the weights of several `sources`, and this map has none.")
    if kind == "scree" and embedding.sources and not shows_scan(embedding):
        raise not_included("A scree plot of several `sources`", "dimension_scan")
    if kind == "shepard" and embedding.shepard is None:
        options, data = embedding.options, replace(load_data(), initial=None)
        if not ("variables" in options.include or options.terms):
            data = replace(data, groups=None, variables=None)
        problem = _prepared(data, options, reserve)
        positions = embedding if problem.panel else embedding.coordinates
        return replace(embedding, shepard=proximap.shepard(problem, positions, threads=1))
    if kind == "scree" and embedding.spectrum is None and not shows_scan(embedding):
        try:
            return replace(embedding, spectrum=spectrum_of(load_data(), embedding.options, reserve))
        except LimitError as error:
            if embedding.eigenvalues is not None:  # The leading ones are all that can be shown.
                return embedding
            raise NotApplicableError(f"A scree plot needs all classical eigenvalues, but {error}") from None
        except InputError:
            raise NotApplicableError(
                "A scree plot shows the eigenvalues of classical scaling, and data with missing pairs or "
                "weights has none. To choose `dimensions`, send a job with include=dimension_scan."
            ) from None
    return embedding


def shows_scan(embedding: Embedding) -> bool:
    """Tell whether the result's scree plot shows stress by dimension, not eigenvalues."""
    return embedding.dimension_scan is not None and embedding.options.method != "classical"


def spectrum_of(data: Data, options: Options, reserve: Reserve, progress: Listener | None = None) -> Spectrum:
    """Compute all eigenvalues of classical scaling, for the dissimilarities that data and options give."""
    kept = [*(declared.name for declared in fields(ReadingOptions)), "dimensions", "origin", "correction"]
    options = Options(
        method="classical", include=("spectrum",), **{name: getattr(options, name) for name in kept}
    )
    data = replace(data, groups=None, initial=None, fixed=None, variables=None)
    spectrum = proximap.solve(_prepared(data, options, reserve), threads=1, progress=progress).spectrum
    assert spectrum is not None
    return spectrum


def _prepared(data: Data, options: Options, reserve: Reserve) -> Problem:
    # Checking a million labels takes longer than the plot. Beside `points`, they serve only to match others.
    matches_labels = any(isinstance(value, Labelled) for value in vars(data).values())
    if data.points is not None and not matches_labels:
        data = replace(data, labels=None)
    reserve(proximap.memory_needed(data, options))
    return proximap.prepare(replace(data, is_accepted=True), options, threads=1)
