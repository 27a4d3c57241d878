"""Noticing similarities that were sent as distances without a diagonal, and the reverse."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.arrangements import Arrangement
from proximap.inputs.data import Data
from proximap.inputs.pairwise.direction import (
    behaves_like_similarities,
    edge_is_diagonal,
    looks_like_identities,
)
from proximap.inputs.values import Dissimilarities
from proximap.options import ReadingOptions
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.results import Notice

SAMPLE = 48  # The 1,128 pairs of this many objects are enough for the test, however large the data.
SPARSE_SAMPLE = 128
RINGS = 6  # The depth of the breadth-first search that samples sparse data. Each level costs a pass.
NO_SIMILARITIES = (
    "Read as similarities, the values run the wrong way: they are smallest for the objects that are most "
    "alike. If they are distances, set `similarity=none`."
)
EDGE = (
    "The values along the triangle's edge are the largest, like a diagonal of similarities. If they are, set "
    "`similarity=complement` and `diagonal=true`. If all are distances, set `similarity=none`."
)


def check_direction(
    found: Dissimilarities, arrangement: Arrangement, options: ReadingOptions, data: Data
) -> list[Notice]:
    """Warn if the values seem to run the other way than `similarity` says. A text file may be refused."""
    if options.reads_similarities:
        return _check_similarities(found.pairs)
    if options.similarity is None and not found.has_zero_diagonal:
        return _check_distances(found.pairs, arrangement, data)
    return []


def _check_distances(pairs: Dense | Listed, arrangement: Arrangement, data: Data) -> list[Notice]:
    """Warn if values that are read as distances look like similarities.

    A text file is refused instead, since its sender may never have seen the numbers.
    """
    if arrangement.diagonal_guessed and edge_is_diagonal(_among(pairs, np.arange(min(pairs.size, SAMPLE)))):
        message = EDGE
    elif behaves_like_similarities(sample := _among(pairs, _sample(pairs))) or looks_like_identities(sample):
        message = _similarity_message(pairs.length, arrangement)
    else:
        return []
    if data.reading and data.reading.encoding and not data.is_accepted:
        raise InputError(message, field="similarity")
    return [Notice("suspected_similarity", message)]


def _check_similarities(converted: Dense | Listed) -> list[Notice]:
    """Warn if values that were converted from similarities now run the wrong way.

    `similarity` may have come from a file's caption, and the values be distances after all.
    """
    return [Notice("suspected_similarity", NO_SIMILARITIES)] if looks_like_similarities(converted) else []


def looks_like_similarities(pairs: Dense | Listed) -> bool:
    return behaves_like_similarities(_among(pairs, _sample(pairs)))


def _similarity_message(largest: float, arrangement: Arrangement) -> str:
    example = ""
    if largest <= 1:
        example = " (`similarity_max=1` for proportions)"
    elif 10 < largest <= 100:
        example = " (`similarity_max=100` for percentages)"
    diagonal = ", or `diagonal=true` if the rows include that" if arrangement.diagonal_guessed else ""
    return (
        "The values look like similarities: they are largest for the objects that are most alike, which as "
        "distances are drawn farthest apart. Set `similarity=complement`, and `similarity_max` to an "
        f"object's similarity to itself{example}{diagonal}. If they are distances, set `similarity=none`."
    )


def _sample(pairs: Dense | Listed) -> Integers:
    """Choose the objects to test: at random or, if most pairs are missing, around a typical object."""
    is_sparse = pairs.known < pairs.missing
    if pairs.size <= (SPARSE_SAMPLE if is_sparse else SAMPLE):
        return np.arange(pairs.size)
    random = np.random.default_rng(0)
    if not is_sparse:
        return random.choice(pairs.size, SAMPLE, replace=False)
    chosen = np.argsort(pairs.degrees)[[pairs.size // 2]]
    for _ in range(RINGS):
        ring = random.permutation(np.setdiff1d(_partners(pairs, chosen), chosen))
        if len(chosen := np.append(chosen, ring[: SPARSE_SAMPLE - len(chosen)])) == SPARSE_SAMPLE:
            break
    return chosen


def _partners(pairs: Dense | Listed, chosen: Integers) -> Integers:
    if isinstance(pairs, Dense):
        return np.flatnonzero(~np.isnan(pairs.values[chosen]).all(axis=0))
    is_chosen = np.isin(np.arange(pairs.size), chosen)
    ends = pairs.first[is_chosen[pairs.second]], pairs.second[is_chosen[pairs.first]]
    return np.concatenate(ends, dtype=np.int64)


def _among(pairs: Dense | Listed, chosen: Integers) -> Floats:
    """Return the square of the chosen objects, with NaN on its diagonal."""
    if isinstance(pairs, Dense):
        square: Floats = pairs.values[chosen[:, None], chosen]
        np.fill_diagonal(square, np.nan)
        return square
    places, square = np.full(pairs.size, -1), np.full((len(chosen),) * 2, np.nan)
    places[chosen] = np.arange(len(chosen))
    inside = np.flatnonzero((places >= 0)[pairs.first] & (places >= 0)[pairs.second])
    first, second = places[pairs.first[inside]], places[pairs.second[inside]]
    square[first, second] = square[second, first] = pairs.values[inside]
    return square
