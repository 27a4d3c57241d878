"""The percentages on the axes of a classical map."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from proximap import Data, Embedding, InputError, LimitError, Progress
from proximap.inputs.limits import SPECTRUM, is_pca
from proximap_service.errors import TooLargeError
from proximap_service.plots.parts import spectrum_of


@dataclass(frozen=True)
class Shares:
    """Each axis's eigenvalue over the sum of the positive ones, which is what QIIME 2 prints by default.

    That sum takes all eigenvalues. Failing them, the shares are `of_trace`: negative ones are in the sum too.
    """

    values: list[float]
    of_trace: bool = False


def known_shares(embedding: Embedding, data: Data) -> Shares | None:
    """The best that the result alone can tell. None if its axes have no such share."""
    options = embedding.options
    # About another origin than the centroid, the eigenvalues are not shares of the variation.
    if embedding.trace_share is None or options.origin is not None or embedding.components is not None:
        return None
    if embedding.spectrum:
        return Shares(embedding.spectrum.explained.tolist())
    is_euclidean = options.correction or (is_pca(data, options) and not options.derives_pairs)
    return Shares(embedding.trace_share.tolist(), of_trace=not is_euclidean)


def computed_shares(
    embedding: Embedding,
    known: Shares,
    load_data: Callable[[], Data],
    reserve: Callable[[int], None] = lambda size: None,
    seconds: float = float("inf"),
) -> Shares:
    """From all eigenvalues, if the limits, the memory and `seconds` allow. Otherwise those `known`."""
    deadline = time.monotonic() + seconds

    def check_time(_: Progress) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    if len(embedding.coordinates) > SPECTRUM:
        return known
    try:
        return Shares(spectrum_of(load_data(), embedding.options, reserve, check_time).explained.tolist())
    except (InputError, LimitError, TooLargeError, TimeoutError):
        return known
