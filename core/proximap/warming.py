"""Compiling ahead of the first request."""

import numpy as np

from proximap.calls import embed
from proximap.kernels.matrix import assist
from proximap.layout import by_axis
from proximap.pairs.dense import Dense
from proximap.run import Run


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache on disk, by solving small problems."""
    points = np.random.default_rng(0).random((12, 3))
    embed(points=points, starts=2, threads=1)
    embed(points=points, starts=2, threads=1, transform="ordinal", max_iterations=20)
    embed(points=points, method="geometric", max_iterations=1, threads=1)
    embed(condensed=[3, 4, 5], method="classical", threads=1)
    embed([[0, 1], [None, 0]], threads=1)
    with Run(1) as run:
        for dtype in (np.float32, np.float64):
            pairs = Dense.of(np.ones((2, 2)), 1.0, 1).reordered(np.arange(2), dtype, run)
            axes = by_axis(points[:2], dtype)
            assist(pairs.work(axes), axes)
