"""Compiling ahead of the first request."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from proximap.kernels.compiler import before_compiling
from proximap.kernels.overlaps import STRIP
from proximap.kernels.pivots import pivot_gradient
from proximap.operations.embed import embed
from proximap.pairs.dense import Dense
from proximap.pairs.metrics import WIDE
from proximap.runtime.layout import aligned_copy, by_axis
from proximap.runtime.machine import usable_cores
from proximap.runtime.run import Run
from proximap.solvers.gram import Gram
from proximap.solvers.search.recipes import SMALL_FITTED

HELPER = [sys.executable, "-P", "-c", "from proximap.warming import help_parent; help_parent()"]
# What solves import only when they need it.
LAZY_MODULES = [
    "proximap.runtime.scipy_blas",
    "scipy.optimize",
    "scipy.sparse.csgraph",
    "scipy.spatial",
    "scipy.special",
]


def warm_up() -> None:
    """Compile or load every kernel, by solving small problems, and import all of scipy that solves use.

    numba compiles on one core. So if there is anything to compile, a second process takes the steps from the
    other end, and each finds the other's kernels in the cache.
    """
    with ExitStack() as stack, before_compiling(lambda: stack.enter_context(_helper())), _seldom_collecting():
        for step in _steps():
            step()
    for name in LAZY_MODULES:
        import_module(name)


def help_parent() -> None:
    """Compile the kernels in reverse order, as the second process of `warm_up`.

    The process ends when its input closes, as it does if the first is killed.
    """

    def exit_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    with _seldom_collecting():
        for step in reversed(_steps()):
            step()


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Make garbage collection rare inside the block.

    The compiler makes millions of objects that last, and each collection goes through them all.
    """
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _helper() -> Iterator[None]:
    """Run the second compiling process during the block, if there is a core for it.

    If that process fails, this one compiles the same kernel, and reports the error.
    """
    if usable_cores() < 2:
        yield
        return
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(HELPER, env=variables, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def _steps() -> list[Callable[[], object]]:
    """Return the small solves that together reach every kernel.

    Kernels for matrices come first and those for lists last, so the two processes compile little twice. The
    quick steps stand in the middle, where the processes meet.
    """
    points = np.random.default_rng(0).random((SMALL_FITTED + 1, 9))
    few: dict[str, Any] = {"points": points[:12], "threads": 1}
    # A batch has a form for each of these. The one for four dimensions serves any other number too.
    batches: Iterable[Any] = product((2, 3, 4), (None, "sammon"), ("ratio", "interval"))
    return [
        lambda: embed(points=points, threads=1, starts=2),
        _call_matrix_kernels,
        *(partial(embed, **few, dimensions=d, weighting=w, transform=t) for d, w, t in batches),
        lambda: embed(**few, method="geometric", weighting="sammon"),
        lambda: embed(points=points, threads=1, starts=2, transform="interval"),
        lambda: embed(**few, transform="spline", starts=1, max_iterations=1),
        lambda: embed(**few, groups=["a", "b"] * 6, include=["variables"], permutations=1),
        lambda: embed(**few, compare_to=points[:12] @ points[:12].T, include=["mantel"], permutations=1),
        lambda: embed(
            points=np.tile(points[:STRIP, :3], WIDE), metric="braycurtis", method="classical", threads=1
        ),
        lambda: embed(**few, keep_neighbours=2, max_iterations=1),
        lambda: embed([[0, 1], [None, 0]], threads=1),
        lambda: embed(condensed=[3, 4, 5], method="classical", threads=1),
        lambda: embed(edges=[(0, 1), (1, 2), (3, 4, 2), (4, 5)], dimensions=1, threads=1),
        lambda: embed(preferences=points[:4, :3], transform="ordinal", starts=1, max_iterations=1, threads=1),
        lambda: embed(sources=[[[1], [1, 3]]], starts=1, threads=1),
        lambda: embed(**few, initial=points[:12, :2], starts=1, transform="ordinal"),
    ]


def _call_matrix_kernels() -> None:
    """Call the kernels that only large or unusual matrices reach, in both precisions."""
    precise = Dense.of(np.ones((2, 2)), 1.0, 1, 1 + np.eye(2))  # Equal weights would be dropped.
    with Run(1) as run:
        for pairs in (precise, narrow := precise.narrowed(run)):
            Gram(pairs, run).diagonal()
            for dimensions in (2, 3, 4):
                points = by_axis(np.eye(2, dimensions), pairs.dtype)
                pairs.evaluate(pairs.work(points), points, aligned_copy(points))
    pivot_gradient(narrow.matrix, points, points, 0, 0, points)
