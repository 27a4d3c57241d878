"""Compiling ahead of the first request."""

from typing import Any

import numpy as np

from proximap.kernels.annealing import anneal_edges
from proximap.kernels.matrix import assist
from proximap.kernels.overlaps import STRIP
from proximap.kernels.pivots import pivot_gradient
from proximap.operations.embed import embed
from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_listed
from proximap.pairs.metrics import WIDE
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.auto.strategy import SMALL
from proximap.solvers.gram import Gram


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache on disk, by solving small problems."""
    points = np.random.default_rng(0).random((SMALL + 1, 3))
    few: dict[str, Any] = {"points": points[:12], "threads": 1}
    embed(points=points, threads=1, starts=2, transform="interval")
    embed(**few, starts=2, transform="ordinal")
    embed(**few, method="geometric", weighting="sammon")
    embed(**few, groups=["a", "b"] * 6, include=["variables"], permutations=1)
    embed(points=np.tile(points[:STRIP], WIDE), metric="braycurtis", method="classical", threads=1)
    embed([[0, 1], [None, 0]], threads=1)
    embed(sources=[[[0, 1], [1, 0]]], starts=1, threads=1)
    embed(condensed=[3, 4, 5], method="classical", threads=1)
    embed(edges=[(0, 1), (1, 2), (3, 4, 2), (4, 5)], dimensions=1, threads=1)
    embed(preferences=points[:4], transform="ordinal", starts=1, max_iterations=1, threads=1)
    with Run(1) as run:
        precise = Dense.of(np.ones((2, 2)), 1.0, 1)
        for pairs in (precise, precise.narrowed(run)):
            axes = by_axis(points[:2], pairs.dtype)
            assist(pairs.work(axes), axes)
            Gram(pairs, run).diagonal()
        pivot_gradient(pairs.matrix, axes, axes, 0, 0, axes)
        anneal_edges(as_listed(precise).work(axes), by_axis(points[:2]), 1.0, 0)
