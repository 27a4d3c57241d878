"""`outlying_pairs`: a few values contradict the rest, and bend the whole map.

A large residual alone is no evidence, since honest data in many dimensions has those too. A pair is
outlying only if it also breaks the triangle inequality by about as much, or misses a fixed point by far more.

Codes for "missing" are sought too: a largest value that stands apart from the rest and exceeds a path through
a third object, zeros between objects that are no more alike than any others, and an object whose values are
all one large number. Distances computed from `points` are not tested.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.constraints.sides import has_only_fixed_partners
from proximap.inputs.tables import name_of
from proximap.inputs.values import as_given
from proximap.objectives.model import Model
from proximap.objectives.robust import errors_of
from proximap.objectives.stress import in_map_units
from proximap.pairs.base import PairSet
from proximap.pairs.graph import may_fold
from proximap.pairs.listed import as_listed
from proximap.pairs.metrics import Block, euclidean
from proximap.results import Notice
from proximap.solvers.screening import violators

GOOD_FIT = 0.005  # Stress-1, below which no pair does harm.
WORST, OTHERS = 6, 10  # The rows examined: those of the objects of highest stress, and others to compare.
TESTED = 12  # The most pairs that are tested against the triangle inequality.
APART = 2.5  # A largest value that is so many times the next may be a code for "missing".
FAR_APART = 10  # The same, for a value that an object has with all others, as a tree's outgroup may.
RESIDUALS = 8  # A violation must exceed the median residual so many times, and the median dissimilarity once.
STRAY = 30  # Without triangles, a residual must exceed the median one so many times.
FEWEST_ZEROS = 4
UNALIKE = 0.7  # Zeros are false if their rows differ by this share of what any two rows do.
VIOLATION = 1.2  # A pair so many times longer than a path violates the inequality by more than noise.
MOST_PAIRS, MOST_VIOLATORS = 200_000, 0.2  # The most near pairs to test, and the share that may be bad.


class Suspect(NamedTuple):
    first: int
    second: int
    value: float  # In map units, like `implied`.
    implied: float  # The bound that the pairs with third objects set.


def check(solved: Solved) -> Notice | None:
    if solved.problem.cloud or not (model := solved.task.model) or (pairs := model.pairs).size < 4:
        return None
    if solved.result.stress.stress1 < GOOD_FIT or solved.options.loss == "robust":
        return None
    order = np.argsort(-solved.result.point_stress)
    objects = np.concatenate([order[:WORST], order[WORST :: pairs.size // OTHERS + 1]])
    rows = pairs.rows(objects)
    if not (rows > 1 / APART).any():  # In map units the largest value is 1, so these rows have missed a code.
        objects = np.append(objects, _holder_of_largest(pairs))
        rows = pairs.rows(objects)
    if suspects := _codes(pairs, objects, rows) or _false_zeros(pairs, objects, rows):
        code = as_given(suspects[0].value * pairs.length, solved.options)
        remedy = f"If {code:.12g} means missing, set `missing_values` to it; else check, or use loss=robust."
    elif solved.options.transform == "ratio" and (
        suspects := _misfits(solved, pairs, objects, rows)
        or _long_ranges(solved, pairs)
        or _stray_ranges(solved, pairs)
    ):
        remedy = (
            "Use loss=robust, which sets such pairs aside; or give them as missing, as `missing_values` can."
        )
    else:
        return None
    listed = "; ".join(_describe(suspect, pairs.length, solved) for suspect in suspects[:3])
    return Notice("outlying_pairs", f"Some pairs contradict the rest and bend the map: {listed}. {remedy}")


def check_coded_object(solved: Solved) -> Notice | None:
    """Warn of an object whose values are all one large number, which may be a code for "missing".

    Such an object fits well, far away, and shrinks the rest of the map to a dot.
    """
    if solved.problem.cloud or not (model := solved.task.model) or (pairs := model.pairs).size < 5:
        return None
    if solved.result.stress.stress1 > 1 / FAR_APART or solved.options.fills_pairs:
        return None
    probes = pairs.rows(np.array([0, pairs.size // 2]))
    is_largest = probes >= 1 - 1e-12  # In map units.
    if not 0 < np.fmax.reduce(probes[~is_largest], initial=0) < 1 / FAR_APART:
        return None
    suspects = np.flatnonzero((is_largest | np.isnan(probes)).all(axis=0) & is_largest.any(axis=0))[:TESTED]
    rows = pairs.rows(suspects)
    is_equal = np.fmin.reduce(rows, axis=1) == np.fmax.reduce(rows, axis=1)
    if not len(coded := suspects[is_equal & (pairs.degrees[suspects] > 3)]):
        return None
    code = as_given(pairs.length, solved.options)
    return Notice(
        "outlying_pairs",
        f"Every value of {solved.names(coded)} is {code:.12g}, far beyond all others, so the rest of the map "
        "is drawn as a dot. If that means missing, leave such objects out.",
    )


def _holder_of_largest(pairs: PairSet) -> int:
    tops = (
        (block.values.max(), block.first[block.values.argmax()]) for block in pairs.edges() if len(block[0])
    )
    return int(max(tops)[1])


def _codes(pairs: PairSet, objects: Integers, rows: Floats) -> list[Suspect]:
    """Return the pairs whose value may be a code for "missing".

    They have a largest value that stands apart from all others, and from any path between their objects.
    """
    largest = np.fmax.reduce(rows, axis=None, initial=0)
    lower = rows.max(where=rows < largest, initial=0)
    if not largest > APART * lower > 0:
        return []
    suspects = _tested(pairs, objects, rows, np.flatnonzero(rows == largest)[:TESTED], too_long=True)
    # An object that is far from all others has no shorter path, and a pair without a common partner no bound.
    return [
        suspect for suspect in suspects if suspect.implied < largest / VIOLATION or suspect.implied == np.inf
    ]


def _false_zeros(pairs: PairSet, objects: Integers, rows: Floats) -> list[Suspect]:
    """Return the pairs at zero, if their objects are no more alike in their other values than any two."""
    zeros = np.flatnonzero(rows == 0)
    if len(zeros) < FEWEST_ZEROS or pairs.size < 2 * FEWEST_ZEROS:
        return []

    def difference(cells: Integers) -> float:
        places, seconds = np.divmod(cells, pairs.size)
        own, other = rows[places], pairs.rows(seconds)
        both = (own > 0) & (other > 0)
        return float(np.abs(own - other).sum(where=both) / max(both.sum(), 1))

    zeros, others = (cells[:: len(cells) // (2 * TESTED) + 1] for cells in (zeros, np.flatnonzero(rows > 0)))
    if not difference(zeros) > UNALIKE * difference(others) > 0:
        return []
    return sorted(_tested(pairs, objects, rows, zeros, too_long=False), key=lambda each: -each.implied)


def _misfits(solved: Solved, pairs: PairSet, objects: Integers, rows: Floats) -> list[Suspect]:
    """Return the pairs with a large residual that break the triangle inequality, if most pairs keep it."""
    if not len(known := np.flatnonzero(rows >= 0)):
        return []
    scaled = solved.result.coordinates / pairs.length
    residuals = rows - euclidean(Block(scaled[objects]), Block(scaled))
    sample = known[:: len(known) // 500 + 1]
    typical = _median(rows.take(sample))
    least = max(RESIDUALS * _median(np.abs(residuals.take(sample))), typical)
    # A value that is too long makes its neighbours look too short, so those come second.
    for sign, bound in ((1, least / 3), (-1, least / 2)):
        cells = np.flatnonzero((signed := sign * residuals.ravel()) > bound)
        worst = cells[np.argsort(-signed[cells])[:TESTED]]
        if suspects := _tested(pairs, objects, rows, worst, too_long=sign > 0, least=least):
            # Squared or very noisy distances violate it everywhere, and then no pair is to blame.
            longer = np.flatnonzero(rows >= typical)
            others = _tested(pairs, objects, rows, longer[:: len(longer) // (2 * TESTED) + 1], too_long=True)
            violations = sum(each.value > VIOLATION * each.implied for each in others)
            return suspects if violations <= len(others) / 3 else []
    return []


def _long_ranges(solved: Solved, pairs: PairSet) -> list[Suspect]:
    """Return the pairs that are far longer than a path through a third object, in data of near pairs only.

    Such a map bends to these pairs, which hides their residuals.
    """
    if pairs.known > MOST_PAIRS or not may_fold(pairs, solved.options.dimensions):
        return []
    listed = as_listed(pairs)
    if not 0 < len(found := np.flatnonzero(violators(listed, solved.run))) < MOST_VIOLATORS * listed.known:
        return []
    found = found[:: len(found) // (2 * TESTED) + 1]
    objects = listed.first[found].astype(np.int64)
    cells = np.arange(len(found)) * pairs.size + listed.second[found]
    least = _median(listed.scaled) / 2
    gross = [
        each
        for each in _tested(pairs, objects, pairs.rows(objects), cells, True)
        if each.value - each.implied > least
    ]
    # Mere noise breaks triangles too, but seldom by so much.
    return sorted(gross, key=lambda each: each.implied - each.value) if len(gross) > len(found) / 2 else []


def _stray_ranges(solved: Solved, pairs: PairSet) -> list[Suspect]:
    """Return the distances that are far too long, among objects that are paired only with fixed points.

    Such pairs form no triangle to test. But a bad one bends only its own object's place.
    """
    if not (fixed := solved.problem.fixed) or not pairs.missing or pairs.known > MOST_PAIRS:
        return []
    judged = has_only_fixed_partners(pairs, fixed.mask) & (pairs.degrees > solved.options.dimensions + 1)
    listed = as_listed(pairs)
    if not (listed := listed.taking(judged[listed.first] | judged[listed.second])).known:
        return []
    excess = -errors_of(Model(listed), in_map_units(solved.result.coordinates, pairs.length))
    least = max(STRAY * _median(np.abs(excess)), _median(listed.scaled) / 10)
    worst = np.argsort(-excess)[: min(np.count_nonzero(excess > least), TESTED)]
    return [Suspect(listed.first[at], listed.second[at], listed.scaled[at], np.inf) for at in worst]


def _tested(
    pairs: PairSet,
    objects: Integers,
    rows: Floats,
    cells: Integers,
    too_long: bool,
    least: float | None = None,
) -> list[Suspect]:
    """Return these `cells` of `rows` as suspects, each pair once, with its bound by the triangle inequality.

    The bound is the shortest path via a third object if `too_long`, else the largest difference. With
    `least`, only the pairs that pass their bound by more than that are returned.
    """
    if not len(cells):
        return []
    places, seconds = np.divmod(cells, pairs.size)
    own, other, values = rows[places], pairs.rows(seconds), rows.take(cells)
    if too_long:  # A zero may stand for "missing", so no path takes one.
        bounds = (own + other).min(axis=1, where=np.minimum(own, other) > 0, initial=np.inf)
    else:
        bounds = np.fmax.reduce(np.abs(own - other), axis=1, initial=0)
    kept: Iterable[int] = range(len(cells))
    if least is not None:
        kept = np.flatnonzero((values - bounds if too_long else bounds - values) > least).tolist()
    found = (Suspect(int(objects[places[at]]), int(seconds[at]), values[at], bounds[at]) for at in kept)
    return list({frozenset(each[:2]): each for each in found}.values())


def _median(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def _describe(suspect: Suspect, length: float, solved: Solved) -> str:
    first, second = (name_of(index, solved.problem.labels) for index in sorted(suspect[:2]))
    value, implied = (as_given(each * length, solved.options) for each in (suspect.value, suspect.implied))
    stated = f"{first} and {second} at {value:.6g}"
    if suspect.implied == np.inf:
        return stated
    return f"{stated}, where other pairs imply at {'most' if implied < value else 'least'} {implied:.3g}"
