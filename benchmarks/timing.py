"""Timing, scoring and printing, for all benchmarks."""

import time

import numpy as np
from scipy.spatial.distance import pdist


def timed(call, repeats=1):
    """The median seconds of a call, and its last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    return float(np.median(times)), result


def seconds(call, repeats=1):
    return timed(call, repeats)[0]


def stress1(coordinates, condensed, weights=1.0):
    """Stress-1 of a ratio fit, by a formula that owes nothing to proximap and forgives a wrong size."""
    found = pdist(coordinates)
    fitted = condensed * np.sum(weights * found * condensed) / np.sum(weights * condensed**2)
    return float(np.sqrt(np.sum(weights * (found - fitted) ** 2) / np.sum(weights * found**2)))


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{1e3 * value:.3g} ms"


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
