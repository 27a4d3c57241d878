"""The kernels as they are compiled for this processor, for one with only AVX2, and for a generic one."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
from scipy.spatial.distance import squareform

import proximap
from benchmarks import datasets
from benchmarks.timing import duration, geometric_mean, print_table, seconds
from proximap.pairs.dense import Dense
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run

PROCESSORS = {
    "This processor": {},
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"},
    "Generic": {"NUMBA_CPU_NAME": "generic"},
}


def measure():
    """The seconds of one pass for stress and its gradient on one core, and of whole solves."""
    squares = [squareform(datasets.make(kind)) for kind in datasets.HELD_OUT]
    size, times = len(squares[0]), {}
    with Run(1) as run:
        pairs = Dense.of(squares[0], squares[0].max(), size * (size - 1) // 2).narrowed(run)
    for dimensions in (2, 3, 10):
        points = by_axis(np.random.default_rng(0).random((size, dimensions)), pairs.dtype)
        one_pass = partial(pairs.evaluate, pairs.work(points), points, points.copy())
        times[f"A pass in {dimensions} dimensions"] = seconds(one_pass, 201)
    times["`auto`"] = geometric_mean([seconds(partial(proximap.embed, square), 5) for square in squares])
    return times


def main():
    command = [sys.executable, "-m", "benchmarks.processors", "measure"]
    own, *others = (
        json.loads(subprocess.check_output(command, env=os.environ | settings))
        for settings in PROCESSORS.values()
    )
    rows = [
        (name, duration(time), *(f"{duration(other[name])} ({other[name] / time:.1f}×)" for other in others))
        for name, time in own.items()
    ]
    print_table(("", *PROCESSORS), rows)


if __name__ == "__main__":
    print(json.dumps(measure())) if sys.argv[1:] else main()
