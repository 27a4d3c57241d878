"""A constrained map, through the map under a weaker constraint.

A constraint traps a descent that starts on its wrong side. So the data is mapped more freely first, and that
map is turned onto the constraint.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.fixed import extended
from proximap.constraints.pulled import given_positions
from proximap.objectives.model import Model
from proximap.orientation import first_alike
from proximap.pairs.listed import as_listed, in_best_form
from proximap.runtime.layout import by_object
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Found, Minimiser, Outcome
from proximap.solvers.search.state import Random, Search
from proximap.solvers.starts import jittered

RIVALS, UNLIKE = 3, 0.05  # So many maps that differ from the best by this share of its radius are tried too.
MOST_ADDED = 0.05  # If a constraint adds more than this share of stress, a better map may exist.


def reduce(minimise: Minimiser, search: Search) -> Minima:
    """Return the minima that the freer map of `minimise` leads to, or that map if it is allowed."""
    model, constraint = search.model, search.model.constraint
    assert constraint is not None
    with search.run.stage(None, 0, 0.7):
        found = minimise(_relaxed(model), search.initial, search.options, search.run)
    free = by_object(found.best.points, search.size)
    if constraint.relaxed and np.array_equal(constraint.nearest(free), free):
        minima = search.minima([found.best], found.starts.tried)
        minima.is_final = True
        return minima
    with search.run.stage("relocation", 0.7, 1):
        minima = search.minima(_settled(search, found), found.starts.tried)
    if fixed := model.fixed:  # Errors in the data alone let fixed points add this share of stress.
        spare = max(search.known - search.size * search.options.dimensions, 1)
        minima.floor = found.best.stress * (1 + min(2 * fixed.positions.size / spare, MOST_ADDED))
    return minima


def released(minimise: Minimiser, search: Search) -> Minima:
    """Return the minimum that is reached by holding the objects at their given places, and letting go."""
    fixed = given_positions(search.model.constraint)
    assert fixed is not None
    start = fixed.positions
    if len(fixed.free):
        held = minimise(replace(search.model, constraint=fixed), search.initial, search.options, search.run)
        start = by_object(held.best.points, search.size)
    outcome = Outcome(jittered(start, search.pairs, search.options.seed))
    return search.minima([search.settle(outcome, "start", search.random())], 1)


def search_again(
    minimise: Minimiser, search: Search, minima: Minima, turn: int, random: Random
) -> list[Outcome]:
    """Map near pairs anew, in case a part of the map lies on the wrong side of the fixed points.

    Every other search has their own distances too. Those settle such parts, but mislead the starts.
    """
    model, options = search.model, search.options.resolved(seed=int(random.integers(2**53)))
    freer = Model(model.fixed.linked(model.pairs)) if model.fixed and not turn % 2 else _relaxed(model)
    return _settled(search, minimise(freer, None, options, search.run))


def _relaxed(model: Model) -> Model:
    """Return the model under its weaker constraint, or under none.

    With no constraint left, groups that only the constraint connected are linked by one pair each.
    """
    if model.constraint and (weaker := model.constraint.relaxed):
        return replace(model, constraint=weaker)
    pairs = model.pairs
    if len(leaders := np.unique(model.groups, return_index=True)[1]) > 1:
        ends, ones = np.array([leaders[:-1], leaders[1:]]), np.ones(len(leaders) - 1)
        return Model(in_best_form(extended(as_listed(pairs), ends, (pairs.spread or 1) * ones, ones)))
    return Model(pairs, model.transformed and replace(model.transformed, resizes=False))


def _settled(search: Search, found: Found) -> list[Outcome]:
    """Return the minima near a freer search's best map, its unlike rivals and its images."""
    model, rivals = search.model, sorted(found.best.rivals, key=lambda rival: rival.excess)
    assert model.constraint is not None
    reached = [found.best.points, *(rival.points for rival in rivals)]
    stack = np.array([by_object(points, search.size) for points in reached])
    maps = stack[sorted(set(first_alike(stack, UNLIKE)))[: 1 + RIVALS]]
    starts: list[Floats] = [each if model.constraint.relaxed else model.aligned(each) for each in maps]
    starts += model.constraint.images(starts[0])
    if search.initial is not None:
        starts.append(search.initial)

    def settle(index: int) -> Outcome:
        outcome = Outcome(jittered(starts[index], search.pairs, search.options.seed))
        return search.settle(outcome, "start", search.random(0, 0, index))

    return search.run.map(settle, range(len(starts)), counts=True)
