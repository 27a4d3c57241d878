"""The parts of a result that a plot needs and the request did not `include`, worked out from the data."""

from collections.abc import Callable
from dataclasses import fields, replace

import proximap
from proximap import Data, Embedding, InputError, LimitError, Options, Problem, ReadingOptions
from proximap.runtime.run import Listener
from proximap_service.errors import ServiceError
from proximap_service.plots.options import Kind


class NotApplicableError(ServiceError):
    status, name, title = 409, "plot-not-applicable", "Plot does not apply"


def completed(
    embedding: Embedding,
    kind: Kind,
    load_data: Callable[[], Data],
    reserve: Callable[[int], None] = lambda size: None,
    progress: Listener | None = None,
) -> Embedding:
    """`embedding` with what its plot of this kind shows. `reserve` is told of memory before it is taken."""

    def prepared(options: Options) -> Problem:
        data = replace(load_data(), groups=None, initial=None)
        reserve(proximap.memory_needed(data, options))
        return proximap.prepare(data, options, threads=1)

    if kind == "shepard" and embedding.shepard is None:
        problem = prepared(embedding.options)
        return replace(
            embedding, shepard=proximap.shepard(problem, embedding.coordinates, threads=1, progress=progress)
        )
    if kind == "scree" and embedding.spectrum is None:
        try:
            problem = prepared(_with_spectrum(embedding.options))
        except LimitError as error:
            if embedding.eigenvalues is not None:  # The leading ones are all that can be shown.
                return embedding
            raise NotApplicableError(f"A scree plot needs all classical eigenvalues, but {error}") from None
        except InputError:
            raise NotApplicableError(
                "A scree plot shows the eigenvalues of classical scaling, and data with missing pairs or "
                "weights has none. To choose `dimensions`, map it with several and compare their stress."
            ) from None
        return replace(embedding, spectrum=proximap.solve(problem, threads=1, progress=progress).spectrum)
    return embedding


def _with_spectrum(options: Options) -> Options:
    kept = [*(declared.name for declared in fields(ReadingOptions)), "dimensions", "origin", "correction"]
    return Options(
        method="classical", include=("spectrum",), **{name: getattr(options, name) for name in kept}
    )
