"""Setting aside the pairs that contradict the triangle inequality, so that they do not spoil a search."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.objectives.model import Model
from proximap.pairs.dense import Dense
from proximap.pairs.graph import entries_of, groups_of
from proximap.pairs.listed import Listed, as_dense
from proximap.runtime.run import Run, blocks

FEW_PAIRS, FEW_PARTNERS = 20_000, 60  # With no more of either, triangles are tested one by one.
THIRD_OBJECTS = 24  # The most third objects that are tried for a pair.
MARGIN = 0.15  # A triangle is broken if its long side exceeds the others' sum by this share of the median.
MOST_SUSPECT = 0.4  # If a larger share of the pairs is suspect, the data is simply not metric.


def screened(model: Model, run: Run) -> Model:
    """Return the model without its suspect pairs, or for a large matrix with overlong values capped."""
    pairs = model.pairs
    if pairs.is_sparse or pairs.known <= max(FEW_PAIRS, FEW_PARTNERS * pairs.size / 2):
        suspect = violators(listed := model.listed, run)
        return without(model, suspect) if 0 < suspect.sum() < MOST_SUSPECT * listed.known else model
    capped = _capped(as_dense(pairs), run)
    return model.with_pairs(capped) if capped else model


def without(model: Model, suspect: np.ndarray) -> Model:
    """Return the model without the `suspect` pairs, which are marked in the order of `model.listed`.

    A suspect pair stays only where nothing else connects its objects.
    """
    listed = model.listed
    groups = groups_of(listed.taking(~suspect))
    return model.with_pairs(listed.taking(~suspect | (groups[listed.first] != groups[listed.second])))


def violators(pairs: Listed, run: Run) -> np.ndarray:
    """Mark the pairs that are to blame for breaking the triangle inequality.

    Each broken triangle is put down to the side that is broken in the largest share of its own triangles.

    A value that is too long breaks only flat triangles, so the long side's share counts double.
    """
    tested, sides = _broken_triangles(pairs, run)
    shares = np.bincount(sides[0], minlength=pairs.known) / tested.clip(1)
    sides = np.take_along_axis(sides, np.argsort(-pairs.values[sides], axis=0), 0)
    found = np.zeros(pairs.known, bool)
    found[np.take_along_axis(sides, (shares[sides] * [[2], [1], [1]]).argmax(axis=0)[None], 0)] = True
    return found


def _broken_triangles(pairs: Listed, run: Run) -> tuple[Integers, Integers]:
    """Return how many triangles of each pair were tested, and the broken ones' sides, that pair first."""
    ends = np.array([[pairs.first, pairs.second], [pairs.second, pairs.first]], np.int64).reshape(2, -1)
    order = np.argsort(keys := ends[0] * pairs.size + ends[1])
    keys, numbers, partners = keys[order], order % pairs.known, ends[1, order]
    around = pairs.neighbours()  # Its entries are counted as these are, object by object.
    some = around._replace(counts=around.counts.clip(max=THIRD_OBJECTS))
    near, far = np.where(pairs.degrees[pairs.first] <= pairs.degrees[pairs.second], *ends.reshape(2, 2, -1))
    margin = MARGIN * np.median(pairs.values)

    def test(block: tuple[int, int]) -> tuple[Integers, Integers]:
        entries = entries_of(some, near[slice(*block)])
        own = np.arange(*block).repeat(some.counts[near[slice(*block)]])
        closing = keys.searchsorted(wanted := far[own] * pairs.size + partners[entries]).clip(
            max=len(keys) - 1
        )
        sides = np.array([own, numbers[entries], numbers[closing]])[:, keys[closing] == wanted]
        values = pairs.values[sides]
        broken = 2 * values.max(axis=0) - values.sum(axis=0) > margin
        return np.bincount(sides[0] - block[0], minlength=block[1] - block[0]), sides[:, broken]

    tested, sides = zip(*run.map(test, blocks(pairs.known, THIRD_OBJECTS)), strict=True)
    return np.concatenate(tested), np.hstack(sides)


def _capped(pairs: Dense, run: Run) -> Dense | None:
    """Return the matrix with each value capped at the sum of its two rows' upper quartiles.

    Return None if no value is far above its cap.

    Some third object is within the upper quartile of both rows, so no distance exceeds the quartiles' sum.
    """
    ranges = blocks(pairs.size, pairs.size)
    values = pairs.values[:, : pairs.size]

    def quartiles_of(block: tuple[int, int]) -> Floats:
        rows = np.sort(values[slice(*block), :: max(pairs.known // (50 * pairs.size), 1)], axis=1)
        found = rows[np.arange(len(rows)), np.count_nonzero(rows >= 0, axis=1) * 3 // 4]
        return np.where(np.isnan(found), np.inf, found)

    quartiles = np.concatenate(run.map(quartiles_of, ranges))

    def caps_of(block: tuple[int, int]) -> Floats:
        return np.asarray(quartiles[slice(*block), None] + quartiles)

    if not any(run.map(lambda block: (values[slice(*block)] > 1.5 * caps_of(block)).any(), ranges)):
        return None
    capped = np.empty_like(values)
    run.map(
        lambda block: np.minimum(values[slice(*block)], caps_of(block), out=capped[slice(*block)]), ranges
    )
    return replace(pairs, values=capped)
