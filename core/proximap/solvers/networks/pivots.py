"""A connected graph that is too large for all its paths: its pivots are mapped first, and then the rest.

The nodes are cut into regions of equal size, and a random node of each is a pivot. Classical scaling then
places all nodes by Gower's formula. The other methods place them against the pivots and descend on the sparse
stress model, in time and memory that follow the edges.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.objectives.paths import SampledPaths
from proximap.orientation import centred, with_signs_fixed
from proximap.pairs.dense import Dense
from proximap.pairs.network import Network
from proximap.runtime.run import Run, blocks
from proximap.solvers.framing import Frame
from proximap.solvers.gram import Gram
from proximap.solvers.iterative import solution_of
from proximap.solvers.networks.sparse_stress import SparseStress
from proximap.solvers.networks.subtasks import solve_among
from proximap.solvers.outcome import Found
from proximap.solvers.placement import gower
from proximap.solvers.starts import generator
from proximap.solvers.task import Solution, Solver, Task

TERMS, FEWEST, MOST = 120_000_000, 256, 1024  # Nodes times pivots, and the bounds on pivots.
FIXED_PIVOTS = 16  # So many fixed nodes are among the pivots, to set their frame.


def pivot_count(size: int) -> int:
    """Return the number of pivots for a graph of `size` nodes.

    It is a power of two, as the regions of `spread_sample` then are those of its tree.
    """
    return 1 << (min(max(TERMS // size, FEWEST), MOST).bit_length() - 1)


def solve(solver: Solver, task: Task, run: Run) -> Solution:
    """Map a large connected graph: its pivots by `solver`, and then all nodes against the pivots."""
    scored, options = task.scored, task.options
    assert isinstance(scored, SampledPaths)
    with run.stage("paths", 0, 0.05):
        pivots = _choose(scored.network, task, run)
    with run.stage("paths", 0.05, 0.4):
        paths = scored.network.paths_to(pivots, run)
    square = paths[pivots, : len(pivots)].astype(np.float64) * scored.length
    square = (square + square.T) / 2
    among = Dense.of(square, float(square.max()), len(pivots) * (len(pivots) - 1) // 2)
    with run.stage("pivots", 0.4, 0.45):
        core = solve_among(pivots, among, task, solver, run, (task.size / len(pivots)) ** 2)
    if options.method == "classical":
        with run.stage("placement", 0.45, 1):
            return _landmark_map(core, among, paths, scored.length, run)

    frame = Frame.of(task, run)
    # The caller's `initial` and `fixed` have had their say in the pivots' map.
    positions = (core.coordinates - (frame.origin if task.fixed else 0)) / frame.length
    with run.stage("placement", 0.45, 0.6):
        model = SparseStress.of(scored.network, paths, positions, scored.power, run)
        start = model.placed(run)
    with run.stage("descent", 0.6, 1):
        best = model.descend(start, frame.constraint, options, run)
    assert core.starts is not None
    return solution_of(Found(best, core.starts), frame, run)


def _choose(network: Network, task: Task, run: Run) -> Integers:
    random = generator(task.options.seed, 0, 0)
    chosen = network.spread_sample(pivot_count(task.size), random, run)
    if task.fixed:
        held = random.permutation(task.fixed.objects)[:FIXED_PIVOTS]
        chosen = np.append(held, random.permutation(np.setdiff1d(chosen, held)))[: len(chosen)]
    return chosen


def _landmark_map(core: Solution, among: Dense, paths: Reals, length: float, run: Run) -> Solution:
    """Place all nodes on the pivots' classical map, by landmark MDS (de Silva and Tenenbaum, 2004).

    The eigenvalues are estimates of the whole graph's.
    """
    diagonal, mapped = Gram(among, run).diagonal(), core.coordinates / among.length

    def place(block: tuple[int, int]) -> Floats:
        rows = paths[slice(*block), : among.size] * np.float64(length / among.length)
        return gower(rows**2, mapped, diagonal, None)

    placed = np.concatenate(run.map(place, blocks(len(paths), among.size, 1e5), counts=True))
    growth = len(paths) / among.size
    assert core.eigenvalues is not None
    return replace(
        core,
        coordinates=with_signs_fixed(centred(placed)) * among.length,
        eigenvalues=core.eigenvalues * growth,
        lowest_eigenvalue=core.lowest_eigenvalue * growth,
    )
