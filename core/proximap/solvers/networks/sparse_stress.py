"""The sparse stress model of a large graph, after Ortmann, Klimenta and Brandes (2016).

Each node is fitted to its edges, and to its paths to k pivots, each of which stands for n/k nodes. These
pivots are random, so that their terms estimate the whole stress. They keep the places that their own map gave
them: left to follow the nodes, they would gather inside a ring of those.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.constraints.base import Constraint
from proximap.kernels.edges import EdgeWork
from proximap.kernels.forces import Falloff
from proximap.kernels.pivots import pivot_gradient
from proximap.kernels.visits import Visit
from proximap.options import Options
from proximap.pairs.dense import Dense, rows_as_neighbours
from proximap.pairs.listed import Listed
from proximap.pairs.network import Network
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run, blocks
from proximap.solvers.lbfgs import Goal, descended
from proximap.solvers.outcome import Outcome
from proximap.solvers.placement import visit

PLACE = Visit(settles=True, restarts=1, patience=12, tolerance=1e-3)
STIFFEST = 4  # An edge that is so many times shorter than the typical one weighs as much as any can.
TWINS = 3  # Half the number of its twins that a node is paired with.
REMEMBERED = 5  # Steps of L-BFGS.
FIRST_STEP = 0.01  # About the share of the stress that the first of them gains.


@dataclass(frozen=True)
class SparseStress:
    """The terms of a graph's sparse stress, in units of the longest edge."""

    terms: Dense  # Not square: a row for each node, and a column for each of `size` pivots.
    pivots: Reals  # Their map.
    edges: Listed  # With some pairs of twins.
    nearest: Integers  # Each node's pivot.
    weight_sums: Floats
    growth: float  # Turns this stress into an estimate of the whole.

    @classmethod
    def of(cls, network: Network, paths: Reals, positions: Floats, power: int, run: Run) -> Self:
        size, count = network.size, len(positions)
        spans = [slice(*block) for block in blocks(size, count, 1e5)]
        nearest = np.concatenate(run.map(lambda rows: paths[rows, :count].argmin(axis=1), spans))
        # Nearer than this, a pivot stands for fewer nodes, and so weighs no more.
        typical = network.typical_length / network.length
        floor = max(float(paths[np.arange(size), nearest].mean(dtype=np.float64)), typical)
        terms = Dense(paths, None, 1.0, count, size * count, 1.0, falloff=Falloff(power, floor))
        growth, edges = size / count / floor**power, _near_pairs(network)
        weights = np.maximum(edges.scaled, typical / STIFFEST) ** -power / growth
        edges = replace(edges, weights=edges.weigh(weights))
        sums = run.map(lambda rows: ((floor / paths[rows, :count].clip(floor)) ** power).sum(axis=1), spans)
        weight_sums = np.concatenate(sums) + edges.weight_sums
        return cls(terms, by_axis(positions, np.float32), edges, nearest, weight_sums, growth / 2)

    def placed(self, run: Run) -> Floats:
        """Put each node at its best place against the pivots alone."""
        terms, nodes = self.terms, np.arange(self.edges.size)
        rows = rows_as_neighbours(terms.values, None, 1.0, terms.size, on_map=False)
        movers = by_axis(self.pivots.T[self.nearest], np.float32)
        plan = PLACE._replace(restarts=0, patience=3) if run.out_of_time() else PLACE
        visit(rows._replace(falloff=terms.falloff), self.pivots, movers, nodes, nodes, plan, run)
        # Twins that share a place would part along one axis only.
        noise = np.random.default_rng(0).standard_normal((len(nodes), len(movers)))
        return by_axis(movers.T[: len(nodes)] + 1e-3 * np.median(self.edges.scaled) * noise)

    def descend(self, start: Floats, constraint: Constraint | None, options: Options, run: Run) -> Outcome:
        """Take L-BFGS steps, with each node scaled so that its first one is the Geometric step."""
        outcome, work = Outcome(start), self.edges.work(start)
        scales = (FIRST_STEP / (self.weight_sums * self.growth)) ** 0.5
        if constraint:
            start = by_axis(constraint.nearest(start.T[: len(scales)]))
            scales[constraint.held] = 0

        def evaluate(points: Floats) -> tuple[float, Floats]:
            stress, gradient = self._evaluate(points, work, run)
            return stress * self.growth, 2 * self.growth * gradient

        goal = Goal(options.tolerance or 0.0, options.max_iterations or 0, "placement")
        outcome.points = descended(
            evaluate, start, by_axis(scales[:, None]), outcome, goal, run, memory=REMEMBERED
        )
        return outcome

    def _evaluate(self, points: Floats, work: EdgeWork, run: Run) -> tuple[float, Floats]:
        stress = self.edges.evaluate(work, points, gradient := np.empty_like(points))
        narrow, pulls = points.astype(np.float32), np.zeros(points.shape, np.float32)
        stresses = run.map(
            lambda rows: pivot_gradient(self.terms.matrix, self.pivots, narrow, *rows, pulls),
            blocks(self.edges.size, self.terms.size, 1e6),
        )
        return stress + sum(stresses), gradient + pulls


def _near_pairs(network: Network) -> Listed:
    """Return the edges, and some pairs of twins, which are nodes with the same neighbours.

    Twins have the same paths to every pivot, and would otherwise share a position.
    """
    edges, twins = network.edges(), network.twins(TWINS)
    assert twins.weights is not None
    return replace(
        edges,
        first=np.append(edges.first, twins.first),
        second=np.append(edges.second, twins.second),
        values=np.append(edges.values, twins.values),
        weights=np.append(np.ones(edges.known), twins.weights),
    )
