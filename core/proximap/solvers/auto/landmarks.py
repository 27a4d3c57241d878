"""Many points: map a sample of landmarks, then place the rest against them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.visits import Visit
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.cloud import Cloud
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run, blocks
from proximap.solvers.auto import strategy
from proximap.solvers.auto.precise import NEARLY_EXACT
from proximap.solvers.outcome import Found, one_dot
from proximap.solvers.placement import place
from proximap.solvers.starts import generator

LANDMARKS = 2048
REMOTE = 96  # The most further landmarks, from rare and far-off groups.
PROBES = 24  # Objects are remote by their distance from so many random ones.
REMOTE_WEIGHT = 0.1  # Remote objects are far more common among the landmarks than in the data.
HURRIED = 64  # Landmarks that an object is placed against once time is up.


def choose(cloud: Cloud, seed: int, run: Run) -> tuple[Integers, Floats | None]:
    """A random sample, then the rare far-off groups that it would miss; and the weight of each."""
    sample = generator(seed).choice(cloud.size, LANDMARKS, replace=False)
    # The third nearest, since a probe or two may belong to the rare group itself.
    parts = against(
        cloud, sample[:PROBES], lambda distances, _: np.partition(distances, 2, axis=1)[:, 2], run
    )
    remoteness = np.concatenate(parts)
    usual = np.quantile(remoteness, 0.9)
    remoteness[sample] = 0
    candidates = np.argsort(-remoteness)[:LANDMARKS]
    candidates = candidates[remoteness[candidates] > 1.5 * usual]
    if not len(candidates):
        return sample, None
    apart, gaps, picks = cloud.square(candidates, run)[0], remoteness[candidates], []
    for _ in range(min(REMOTE, len(candidates))):  # Farthest first, so that every group gets some.
        picks.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, apart[pick])
        gaps[pick] = -1
    weights = np.repeat([1.0, min(REMOTE_WEIGHT, 50 * LANDMARKS / cloud.size)], [LANDMARKS, len(picks)])
    return np.concatenate([sample, candidates[picks]]), weights


def against(cloud: Cloud, chosen: Integers, use: Callable[[Floats, slice], Floats], run: Run) -> list[Floats]:
    """`use` of each block of all objects' distances to the chosen ones."""
    columns = cloud.features(cloud.points[chosen])

    def work(block: tuple[int, int]) -> Floats:
        return use(cloud.between(cloud.features(cloud.points[slice(*block)]), columns), slice(*block))

    cost = len(chosen) * max(cloud.pair_cost / 100, 1) + columns.shape[1]
    return run.map(work, blocks(cloud.size, cost), counts=True)


def minimise(cloud: Cloud, initial: Floats | None, options: Options, run: Run) -> Found:
    """In units of the cloud's extent."""
    with run.stage("landmarks", 0, 0.05):
        chosen, weights = choose(cloud, options.seed, run)
    with run.stage("landmarks", 0.05, 0.15):
        pairs = cloud.dense(chosen, run, None if weights is None else np.outer(weights, weights))
        pairs = replace(pairs, unit=1 / cloud.extent, length=cloud.extent)
        if not pairs.norm:
            return one_dot(cloud.size, options.dimensions, run)
        growth = (cloud.size / len(chosen)) ** 2  # So that the sample's stress estimates the whole's.
        run.stress_unit *= growth
        found = strategy.minimise(Model(pairs), None if initial is None else initial[chosen], options, run)
    best = found.best
    precise = best.stress < NEARLY_EXACT * pairs.norm
    references = by_axis(by_object(best.points, len(chosen)), np.float64 if precise else np.float32)
    plan = Visit(restarts=1, patience=40, tolerance=1e-13 if precise else 1e-5)

    def place_block(distances: Floats, _: slice) -> Floats:
        used = slice(HURRIED if run.out_of_time() else None)
        return place(
            distances[:, used] * pairs.unit, None if weights is None else weights[used], references, plan, run
        )[0]

    with run.stage("placement", 0.15, 1):
        coordinates = np.concatenate(against(cloud, chosen, place_block, run))
    best.points = by_axis(coordinates)
    best.record("placement", best.stress, run)
    best.trace = [replace(entry, stress=entry.stress * growth) for entry in best.trace]
    run.stress_unit /= growth
    return replace(found, searched=chosen)
