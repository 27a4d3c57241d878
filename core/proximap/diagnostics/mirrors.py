"""`undetermined`: an object's partners lie in a line or plane, so it fits as well on the other side.

Each object with few partners is reflected in the plane that fits them best, and settles from there. It is
loose if it ends far from its place, with a stress that is within noise of the one it had.
"""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.constraints.box import Box
from proximap.constraints.sides import MOST_DIMENSIONS, Planes, has_only_fixed_partners
from proximap.diagnostics.evidence import MOST_PAIRS, noise_of
from proximap.kernels.visits import Visit
from proximap.objectives.stress import in_map_units
from proximap.pairs.graph import entries_of
from proximap.pairs.listed import as_listed
from proximap.results import Notice
from proximap.solvers.placement import visit

MOST_PARTNERS = 64
RESIDUALS = 4  # Noise alone can favour one side by so many squared residuals.
FAR = 0.25  # The two places of an object matter if they are this share of the radius apart.


def check(solved: Solved) -> Notice | None:
    model, result, dimensions = solved.task.model, solved.result, solved.options.dimensions
    if not model or not model.pairs.missing or not result.converged:
        return None
    pairs, degrees = model.pairs, model.pairs.degrees
    # `too_few_pairs` names those with fewer.
    objects = np.flatnonzero((degrees > dimensions) & (degrees <= min(pairs.size / 2, MOST_PARTNERS)))
    if fixed := solved.problem.fixed:
        objects = objects[~fixed.mask[objects]]
    if dimensions > MOST_DIMENSIONS or pairs.known > MOST_PAIRS:
        return None
    if fixed and solved.problem.initial is not None:  # That has chosen their side of the fixed points.
        objects = objects[~has_only_fixed_partners(pairs, fixed.mask)[objects]]
    if not len(objects):
        return None
    points = in_map_units(result.coordinates, pairs.length)
    neighbours = (model.transformed or as_listed(pairs)).neighbours(points)
    size = model.transformed.fit(points).size if model.transformed else 1.0
    partners = neighbours.partners[entries_of(neighbours, objects)]
    here, mirrored = points[:, objects].T, points.copy()
    mirrored[:, objects] = Planes.through(points[:, partners].T, neighbours.counts[objects]).images(here).T
    plan = Visit(settles=True, patience=50, tolerance=1e-8)
    stresses = size**2 * visit(neighbours, points, mirrored, objects, objects, plan, solved.run)

    stress = result.stress.raw / pairs.stress_unit
    noise = noise_of(pairs, stress, dimensions)
    fits = stresses <= result.point_stress[objects] * stress / 50 + RESIDUALS * noise
    radius = np.sqrt(points[:, : pairs.size].var(axis=1).sum())
    is_far = np.linalg.norm(mirrored[:, objects].T - here, axis=1) > FAR * radius
    if box := Box.of(solved.options):
        images = result.coordinates[0] + pairs.length * mirrored[:, objects].T
        fits &= ~box.rules_out(images, result.coordinates[objects])
    if not len(loose := objects[fits & is_far]):
        return None
    return Notice(
        "undetermined",
        f"The known pairs do not fix {solved.names(loose)}. The partners of each lie about in one "
        f"{('place', 'line', 'plane')[dimensions - 1]}, so it fits as well on their other side. Add a pair "
        "with an object that lies well apart from those.",
    )
