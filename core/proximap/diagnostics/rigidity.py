"""`undetermined`: the pairs, or the objects, are too few to fix the map.

The known pairs are first counted against the free coordinates, and the more that a transform needs. If they
are enough, their graph is tested for global rigidity.
"""

import numpy as np
import scipy

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.constraints.fixed import free_coordinates
from proximap.objectives.transforms import TRANSFORMS
from proximap.pairs import framework
from proximap.pairs.base import PairSet
from proximap.pairs.graph import may_fold
from proximap.pairs.listed import as_listed
from proximap.results import Notice

MANY = 30_000  # So many pairs fix a map, unless they are only near ones or few for each object.
GRAPH = "If the pairs are the edges of a graph, send them as `edges` (for a file, input=edges)."


def check(solved: Solved) -> Notice | None:
    size, pairs, options = solved.problem.size, solved.problem.pairs, solved.options
    if options.terms and options.constraint:  # A few coefficients fix the map.
        return None
    known = size * (size - 1) // 2 if pairs is None else pairs.known
    freedom = free_coordinates(size, options.dimensions)  # Links among fixed points count as pairs.
    transform = TRANSFORMS[options.transform]
    needed = transform.pairs_needed(freedom) if transform else freedom
    if known < needed and size > 2 and solved.result.coordinates.any():
        if pairs is not None and pairs.missing:
            fewest = np.argsort(pairs.degrees, kind="stable")[:3]
            remedy = f"Add pairs, above all for {solved.names(fewest)}, or lower `dimensions`. {GRAPH}"
        else:
            remedy = "Add objects, lower `dimensions`, or use transform=ratio."
        message = (
            f"{known:,} pairs cannot fix {size:,} objects in {options.dimensions} dimensions under "
            f"transform={options.transform}, which takes at least {needed:,}."
        )
        return Notice("undetermined", f"{message} Quite different maps fit as well. {remedy}")
    return check_global_rigidity(solved)


def check_global_rigidity(solved: Solved) -> Notice | None:
    pairs, dimensions = solved.problem.pairs, min(solved.options.dimensions, solved.problem.size - 1)
    if pairs is None or not pairs.missing or (pairs.known > MANY and not may_fold(pairs, dimensions)):
        return None
    if not len(loose := loose_objects(pairs, dimensions)):
        return None
    return Notice(
        "undetermined",
        f"The known pairs do not fix the map: {solved.names(loose)} can swing or be mirrored against the "
        f"rest with no change in stress. Add pairs between these objects and the rest. {GRAPH}",
    )


def loose_objects(pairs: PairSet, dimensions: int) -> Integers:
    """Return the objects that the pairs do not fix against the largest rigid part; none if too costly.

    Objects with too few pairs are left out, since `too_few_pairs` names them. The test is that of
    Connelly (2005) and Gortler, Healy and Thurston (2010), on random positions: the map is unique if only
    affine functions of the positions are in the kernel of a random equilibrium stress matrix.
    """
    nothing, held = np.empty(0, np.int64), pairs.degrees > dimensions
    is_well_linked = pairs.degrees.min() >= min((pairs.size + 3 * dimensions) / 2, pairs.size - 1)
    if is_well_linked or pairs.known > framework.MOST_ENTRIES / 2 or held.sum() <= dimensions + 1:
        return nothing
    listed, objects, numbers = as_listed(pairs), np.flatnonzero(held), np.cumsum(held) - 1
    inside = held[listed.first] & held[listed.second]
    bars = numbers[listed.first[inside]], numbers[listed.second[inside]]
    if not framework.is_affordable(bars, len(objects), dimensions):
        return nothing
    random = np.random.default_rng(0)
    positions = random.standard_normal((len(objects), dimensions))
    tensions = framework.symmetric(_equilibrium_stress(positions, bars, random), bars, len(objects))
    shift = 1e-11
    factor = framework.factor(
        scipy.sparse.diags_array(tensions.sum(axis=0) + shift) - tensions, pivoting=0.01
    )
    motion = random.standard_normal(len(objects))
    for _ in range(4):  # Inverse iteration leaves the part that lies in the kernel.
        motion = shift * factor.solve(motion)
    return objects[
        _not_affine(motion, positions, framework.symmetric(np.ones(inside.sum()), bars, len(objects)))
    ]


def _equilibrium_stress(positions: Floats, bars: framework.Bars, random: np.random.Generator) -> Floats:
    """Return random tensions along the pairs that balance at every object."""
    rigidity = framework.rigidity_matrix(positions[bars[0]] - positions[bars[1]], bars, len(positions))
    factor = framework.factor(rigidity.T @ rigidity + 1e-10 * scipy.sparse.eye_array(positions.size))
    tensions = random.standard_normal(len(bars[0]))
    for _ in range(4):  # Each round takes off what the ridge left.
        tensions -= rigidity @ factor.solve(rigidity.T @ tensions)
    return tensions


def _not_affine(motion: Floats, positions: Floats, links: "scipy.sparse.csc_array") -> Integers:
    """Return the objects outside the largest set, around a well-linked one, on which `motion` is affine."""
    design, degrees = np.column_stack([positions, np.ones(len(motion))]), np.diff(links.indptr)
    tolerance, fewest = 1e-4 * np.abs(motion).max(), np.arange(len(motion))
    for centre in np.argsort(-degrees)[: len(motion) // 2 + 1 : len(motion) // 32 + 1]:
        near = np.append(links.indices[links.indptr[centre] : links.indptr[centre + 1]], centre)
        fitted = design @ np.linalg.lstsq(design[near], motion[near])[0]
        fewest = min(fewest, np.flatnonzero(np.abs(motion - fitted) > tolerance), key=len)
        if not len(fewest):
            break
    return fewest
