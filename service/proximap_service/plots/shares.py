"""The percentages on the axes of a classical map, in a plot or an ordination file."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from proximap import Data, Embedding, InputError, Progress
from proximap.inputs.limits import SPECTRUM, is_pca
from proximap.results import Spectrum
from proximap_service.errors import TooLargeError
from proximap_service.limits import Reserve, reserve_nothing
from proximap_service.plots.parts import spectrum_of


@dataclass(frozen=True)
class Shares:
    """Each axis's eigenvalue over the sum of the positive ones, which is what QIIME 2 prints by default.

    That sum takes all eigenvalues. Failing them, the shares are `of_trace`: negative ones are in the sum too.
    """

    values: list[float]
    of_trace: bool = False


def known_shares(embedding: Embedding, data: Data) -> Shares | None:
    """Return the axes' shares of the variation, without computing more eigenvalues than the result has.

    Return None if its axes have no such share.
    """
    options = embedding.options
    # About another origin than the centroid, the eigenvalues are not shares of the variation.
    if embedding.trace_share is None or options.origin is not None or embedding.components is not None:
        return None
    if embedding.constraint:  # db-RDA's axes are shares of the whole sum of squares, as in vegan.
        return Shares(embedding.trace_share.tolist())
    if embedding.spectrum:
        return Shares(embedding.spectrum.explained.tolist())
    is_euclidean = options.correction or (is_pca(data, options) and not options.derives_pairs)
    return Shares(embedding.trace_share.tolist(), of_trace=not is_euclidean)


def lacks_spectrum(embedding: Embedding, data: Data) -> bool:
    """Tell whether a map's shares are only of the trace, and it is small enough to get all eigenvalues."""
    shares = known_shares(embedding, data)
    return shares is not None and shares.of_trace and len(embedding.coordinates) <= SPECTRUM


def affordable_spectrum(
    embedding: Embedding,
    load_data: Callable[[], Data],
    reserve: Reserve = reserve_nothing,
    seconds: float = float("inf"),
) -> Spectrum | None:
    """Compute all classical eigenvalues, or return None if the limits, the memory or `seconds` forbid it."""
    deadline = time.monotonic() + seconds

    def check_time(_: Progress) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    try:
        return spectrum_of(load_data(), embedding.options, reserve, check_time)
    except (InputError, TooLargeError, TimeoutError):
        return None


def with_spectrum(
    embedding: Embedding, data: Data, reserve: Reserve = reserve_nothing, seconds: float = float("inf")
) -> Embedding:
    """Return `embedding`, with all eigenvalues if its shares need them and they are affordable."""
    if not lacks_spectrum(embedding, data):
        return embedding
    return replace(embedding, spectrum=affordable_spectrum(embedding, lambda: data, reserve, seconds))
