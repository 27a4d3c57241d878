"""The default solver: the lowest stress, soonest."""

import numpy as np

from proximap.arrays import Floats
from proximap.layout import by_axis
from proximap.methods.moves import descend
from proximap.methods.outcome import Outcome, Solution
from proximap.methods.starts import classical_start, parted
from proximap.model import Model
from proximap.options import Options
from proximap.pairs.dense import Dense
from proximap.results import Starts
from proximap.run import Run

NEARLY_EXACT = 1e-7  # A normalized stress below which float32 would show.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= 200 else 1e-6


def solve(model: Model, initial: Floats | None, options: Options, run: Run) -> Solution:
    if initial is not None:
        return Solution(
            descend(
                model.objective,
                Outcome(parted(initial, model.pairs, options.seed)),
                run,
                options.tolerance,
                options.max_iterations,
                ("start", "polish"),
            ),
            Starts(1, 1),
        )
    from proximap.methods.moves import anneal, cooling, relocate
    from proximap.methods.starts import generator

    pairs = model.pairs
    random = generator(options.seed)
    best = None
    start = classical_start(pairs, options.dimensions, run)
    o = Outcome(by_axis(start))
    if isinstance(pairs, Dense):
        fast = pairs.reordered(np.arange(pairs.size), np.float32, run)
        b = Outcome(by_axis(start, np.float32))
        anneal(fast, b.points, cooling(1000, (2, 16), (1.3, 0.1)), random, run)
        descend(fast, b, run, 1e-4, options.max_iterations, ("anneal", "descent"))
        relocate(fast, b, 2, random, run)
        descend(pairs, o, run, 1e-4, 3, ("start", "descent"))
        if b.stress < o.stress:
            o = b
    descend(model.objective, o, run, options.tolerance, options.max_iterations, ("start", "polish"))
    return Solution(o, Starts(options.starts or 1, 1))
