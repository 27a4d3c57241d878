"""Many points: map a sample of landmarks, then place the rest against them."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.fixed import Fixed
from proximap.kernels.visits import Visit
from proximap.objectives.model import Model
from proximap.pairs.cloud import Cloud
from proximap.pairs.farthest import farthest_first
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.framing import Frame, ready_start
from proximap.solvers.iterative import minimum
from proximap.solvers.outcome import Found, Minimiser, as_it_is
from proximap.solvers.placement import place
from proximap.solvers.search.newton import NEARLY_EXACT
from proximap.solvers.starts import SLACK, generator

LANDMARKS = 2048
REMOTE = 96  # The most further landmarks, from rare and far-off groups.
PROBES = 24  # Objects are remote by their distance from so many random ones.
REMOTE_WEIGHT = 0.1  # Remote objects are far more common among the landmarks than in the data.
FIXED_LANDMARKS = 256  # The fixed objects that are wanted among the landmarks.
WHEN_LATE = 64  # Landmarks that an object is placed against once time is up.


def choose(cloud: Cloud, seed: int, run: Run) -> tuple[Integers, Floats | None]:
    """Return the landmarks and any weights: a random sample, plus the rare far-off groups it would miss."""
    sample = generator(seed).choice(cloud.size, LANDMARKS, replace=False)
    # The third nearest, since a probe or two may belong to the rare group itself.
    parts = cloud.against(sample[:PROBES], lambda distances, _: np.partition(distances, 2, axis=1)[:, 2], run)
    remoteness = np.concatenate(parts)
    usual = np.quantile(remoteness, 0.9)
    remoteness[sample] = 0
    candidates = np.argsort(-remoteness)[:LANDMARKS]
    candidates = candidates[remoteness[candidates] > 1.5 * usual]
    if not len(candidates):
        return sample, None
    # Farthest first, so that every group gets some.
    picks = farthest_first(remoteness[candidates], REMOTE, cloud.square(candidates, run)[0].__getitem__)
    weights = np.repeat([1.0, min(REMOTE_WEIGHT, 50 * LANDMARKS / cloud.size)], [LANDMARKS, len(picks)])
    return np.concatenate([sample, candidates[picks]]), weights


def _with_fixed(chosen: Integers, weights: Floats | None, fixed: Fixed) -> tuple[Integers, Floats | None]:
    """Add enough fixed objects to hold the landmarks in their frame."""
    if fixed.mask[chosen].sum() >= FIXED_LANDMARKS or not len(others := np.setdiff1d(fixed.objects, chosen)):
        return chosen, weights
    others = others[:: len(others) // FIXED_LANDMARKS + 1]
    weights = np.ones(len(chosen)) if weights is None else weights
    share = np.clip(LANDMARKS / fixed.size * len(fixed.objects) / len(others), REMOTE_WEIGHT, 1)
    return np.append(chosen, others), np.append(weights, np.full(len(others), share))


def minimise(search: Minimiser, cloud: Cloud, frame: Frame, run: Run) -> Found:
    """Map the landmarks by `search`, and place all points, in units of the cloud's extent."""
    options, initial = frame.task.options, frame.initial
    fixed = frame.task.fixed and frame.task.fixed.in_frame(frame.origin, frame.length)
    with run.stage("landmarks", 0, 0.05):
        chosen, weights = choose(cloud, options.seed, run)
        if fixed:
            chosen, weights = _with_fixed(chosen, weights, fixed)
    with run.stage("landmarks", 0.05, 0.15):
        pairs = cloud.dense(chosen, run, None if weights is None else np.outer(weights, weights))
        pairs = replace(pairs, unit=1 / cloud.extent, length=cloud.extent)
        if not (pairs.norm or fixed):
            return as_it_is(np.zeros((cloud.size, options.dimensions)), run)
        growth = (cloud.size / len(chosen)) ** 2  # So that the sample's stress estimates the whole's.
        run.stress_unit *= growth
        model = Model(pairs, constraint=fixed and fixed.among(chosen))
        start = None if initial is None else ready_start(initial[chosen], model, SLACK, run)
        found = minimum(search, model, start, options, run)
    best = found.best
    precise = best.stress < NEARLY_EXACT * pairs.norm
    references = by_axis(by_object(best.points, len(chosen)), np.float64 if precise else np.float32)
    plan = Visit(restarts=1, patience=40, tolerance=1e-13 if precise else 1e-5)

    coordinates = fixed.rows() if fixed else np.empty((cloud.size, options.dimensions))

    def place_block(distances: Floats, rows: slice) -> Floats:
        used, block = slice(WHEN_LATE if run.out_of_time() else None), coordinates[rows]
        free = ~fixed.mask[rows] if fixed else slice(None)
        if len(wanted := distances[free, used] * pairs.unit):
            own = None if weights is None else weights[used]
            block[free] = place(wanted, own, references, plan, run, limits=fixed.limits if fixed else None)[0]
        return block

    with run.stage("placement", 0.15, 1):
        cloud.against(chosen, place_block, run)
    best.points = by_axis(coordinates)
    best.record("placement", best.stress, run)
    best.trace = [replace(entry, stress=entry.stress * growth) for entry in best.trace]
    run.stress_unit /= growth
    return replace(found, searched=chosen)
