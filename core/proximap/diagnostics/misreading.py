"""`suspected_similarity` and `suspected_order`: a matrix fits badly, and would fit if read another way.

Such mistakes break the triangle inequality all over. That is quickly tested, and spares most data the rest.

A matrix that fails is read again with its values in the order of the lower triangle, and then tested for
similarities whose diagonal was set to zero. An adjacency matrix shows by its zeros instead.
"""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.pairwise.suspicion import looks_like_similarities
from proximap.pairs.dense import Dense
from proximap.results import Notice

POOR_FIT = 0.15  # In Stress-1.
SAMPLE, FEWEST = 14, 7  # Objects.
BROKEN = 0.05  # The share of the triangles that must be broken.
CLEARER = 10  # Another order must break so many times fewer.
ORDER = (
    "The values contradict each other, but agree if they are read as the rows of the lower triangle: (1, 0), "
    "(2, 0), (2, 1) and so on. `condensed` and scipy's `squareform` take those of the upper one. Send the "
    "rows of the lower triangle as `distances`."
)
ADJACENCY = (
    "The values look like a graph's adjacency matrix: zero means no link, so linked objects are drawn "
    "farthest apart. Send the links as `edges` (for a file, input=edges), or set `missing_values=0`, with "
    "`shortest_paths` for a graph. If the zeros are distances, set `similarity=none`."
)
SIMILARITIES = (
    "The values look like similarities whose diagonal was set to zero: they are largest for the objects that "
    "are most alike. If so, set `similarity=complement`, and `similarity_max` to an object's similarity to "
    "itself. If they are distances, set `similarity=none`."
)


def check(solved: Solved) -> Notice | None:
    problem, pairs = solved.problem, solved.problem.pairs
    if solved.result.stress.stress1 < POOR_FIT or problem.cloud or solved.options.derives_pairs:
        return None
    if not isinstance(pairs, Dense):
        return None
    if solved.options.similarity is None and _zeros_mean_unlinked(pairs):
        return Notice("suspected_similarity", ADJACENCY)
    step = pairs.size // SAMPLE or 1
    if (
        pairs.size < FEWEST
        or (broken := _broken_share(pairs.values[::step, ::step][:SAMPLE, :SAMPLE])) < BROKEN
    ):
        return None
    if not (pairs.missing or problem.sources) and CLEARER * _broken_share(_as_lower_triangle(pairs)) < broken:
        return Notice("suspected_order", ORDER)
    if solved.options.similarity or any(notice.code == "suspected_similarity" for notice in problem.notices):
        return None
    return Notice("suspected_similarity", SIMILARITIES) if looks_like_similarities(pairs) else None


def _zeros_mean_unlinked(pairs: Dense) -> bool:
    """Say whether most pairs that lie apart are both at zero from some third object, as no distances are."""
    rows = pairs.rows(np.arange(0, pairs.size, pairs.size // SAMPLE or 1))
    if not (rows == 0).any():
        return False
    places, partners = (each[:: len(each) // (4 * SAMPLE) + 1] for each in np.nonzero(rows > 0))
    is_bridged = ((rows[places] == 0) & (pairs.rows(partners) == 0)).any(axis=1)
    return bool(np.count_nonzero(is_bridged) > len(is_bridged) / 2)


def _broken_share(square: Floats) -> float:
    """Return the share of a small square's triangles that clearly break the triangle inequality."""
    size, sides = len(square), square.copy()
    np.fill_diagonal(sides, np.nan)
    longer = np.count_nonzero(sides[:, :, None] > 1.01 * (sides[:, None] + sides))
    return 3 * int(longer) / (size * (size - 1) * (size - 2))


def _as_lower_triangle(pairs: Dense) -> Floats:
    """Return the first few objects' square, with the upper triangle's values read as the lower one's rows."""
    size = min(pairs.size, SAMPLE)
    cells, square = np.tril_indices(size, -1), np.zeros((size, size))
    square[cells] = np.concatenate([pairs.values[row, row + 1 :] for row in range(size)])[: len(cells[0])]
    return square + square.T
