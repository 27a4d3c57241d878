"""What the permutation tests share: their objects, their dissimilarities, and a warning."""

from collections.abc import Mapping, Sequence

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Variable
from proximap.inputs.design import SIGNIFICANT, is_deep_enough
from proximap.inputs.problem import Problem
from proximap.inputs.tables import names_of
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.results import Notice
from proximap.statistics.variables import FEWEST_OBJECTS


def complete_objects(
    problem: Problem, variables: Sequence[Variable], part: str
) -> tuple[Integers, list[Notice]]:
    """Return the objects to test, and a warning about any that are left out for lack of a variable.

    An object needs a value of all `variables`, and under `rarefy` enough reads.
    """
    is_deep = is_deep_enough(problem)
    lacking = [each for each in variables if (is_deep & ~each.is_known).any()]
    objects = np.flatnonzero(is_kept := np.all([is_deep, *(each.is_known for each in lacking)], axis=0))
    names = " or ".join(quoted(each.name) for each in lacking[:3])
    if len(objects) < FEWEST_OBJECTS:
        cause = f" The others lack {names}." if lacking else ""
        message = f"include={part} needs at least {FEWEST_OBJECTS} objects, and has {len(objects)}.{cause}"
        raise InputError(message, field="include")
    if not lacking:
        return objects, []
    left_out = names_of(np.flatnonzero(is_deep & ~is_kept), problem.labels)
    message = f"`{part}` is of {len(objects):,} objects. It leaves out {left_out}, for lack of {names}."
    return objects, [Notice("without_variables", message)]


def square_of(pairs: PairSet | None, objects: Integers, part: str) -> Floats:
    """Return a new square of some objects' dissimilarities, in map units. Refuse one with gaps."""
    if pairs is not None and not pairs.is_sparse:
        square = as_dense(pairs).square()
        square = square if len(objects) == len(square) else square[np.ix_(objects, objects)]
        if not (pairs.missing and np.isnan(square).any()):
            return square
    raise InputError(f"include={part} needs the dissimilarity of every pair of objects.", field="include")


def notices_of_few_orders(statistics: Mapping[str, Floats], tie: float, advice: str = "") -> list[Notice]:
    """Warn of the tests in which so many random orders tie with the observed one that p cannot be small."""
    floors = {
        name: np.mean(np.abs(each[1:] - each[0]) <= tie) for name, each in statistics.items() if len(each) > 1
    }
    if not (
        few := [f"{quoted(name)} ({floor:.2f})" for name, floor in floors.items() if floor > SIGNIFICANT]
    ):
        return []
    message = (
        f"So few different permutations are possible that p cannot fall below about the value in brackets, "
        f"however strong the effect: {', '.join(few[:5])}{', ...' * (len(few) > 5)}. That takes more "
        f"objects, or more strata.{advice}"
    )
    return [Notice("few_permutations", message)]
