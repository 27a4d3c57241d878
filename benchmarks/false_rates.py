"""How often a test is significant where nothing differs but depth, or only the design could mislead it.

`python -m benchmarks.false_rates depths FILE...` thins half the samples of real tables: BIOM, .qza, or CSV
with a column for each sample. The other tables are `replicates`, `strata` and `columns`.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import proximap
from benchmarks.timing import print_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from proximap_service.limits import Limits

TESTS = ("`p`", "`permanova`", "`dispersion`")


def ps_of(seed, permutations, **given):
    fit = proximap.embed(
        **given, method="classical", include=["variables"], permutations=permutations, seed=seed, threads=1
    ).variables[0]
    return fit.p, fit.permanova.p, fit.dispersion.p if fit.dispersion else np.nan


def thinned_ps(counts, preprocess, seed, metric="braycurtis", thinned=None, permutations=199):
    """Some random samples, by default half, keep a quarter of their reads and are compared with the rest."""
    random, counts = np.random.default_rng(seed), np.array(counts, np.int64)
    is_thinned = random.permutation(len(counts)) < (thinned or len(counts) // 2)
    counts[is_thinned] = random.binomial(counts[is_thinned], 0.25)
    groups = list(map(str, is_thinned))
    return ps_of(seed, permutations, points=counts, groups=groups, preprocess=preprocess, metric=metric)


def community(seed, unevenness=None, samples=30, taxa=100):
    """Samples of one community. Without `unevenness` they differ only by the chance of which reads came."""
    random = np.random.default_rng([1, seed])
    shares = np.tile(random.lognormal(0, 2, taxa), (samples, 1))
    shares *= random.lognormal(0, unevenness or 0, shares.shape)
    return random.multinomial(random.integers(1000, 2000, samples), shares / shares.sum(axis=1)[:, None])


def plots_ps(kind, seed, permutations=199):
    """Twelve plots that differ have 2 to 9 samples each. A treatment of whole plots has no effect."""
    random = np.random.default_rng(seed)
    plots = np.repeat(np.arange(12), random.integers(2, 10, 12))
    points = random.normal(size=(12, 5))[plots] + random.normal(0, 0.7, (len(plots), 5))
    values = random.permutation(list("abc") * 4) if kind == "Categories" else random.exponential(size=12)
    variables = {"treatment": values[plots], "plot": plots}
    return ps_of(seed, permutations, points=points, variables=variables, strata="plot")


def columns_p(kind, seed, replicates=19):
    random = np.random.default_rng(seed)
    counts = {"metric": "braycurtis", "method": "classical"}
    independent = random.poisson(random.gamma(1, 5, 30), (20, 30))
    given = {
        "Normal": {"points": random.normal(size=(20, 5))},
        "Counts": {"points": independent, **counts},
        "Counts, rarefied": {"points": independent, "preprocess": "rarefy", **counts},
        "Reads of one community": {"points": community(seed, 0.5, 20, 30), "preprocess": "rarefy", **counts},
    }[kind]
    found = proximap.embed(**given, include=["significance"], replicates=replicates, seed=seed, threads=1)
    return found.significance.p


def rates(trial, count):
    ps = np.array([trial(seed) for seed in range(count)]).reshape(count, -1).T
    return ["" if np.isnan(each).all() else f"{np.mean(each <= 0.05):.1%}" for each in ps]


def depths(*paths):
    def rows_of(path):
        is_plain = path.suffix == ".csv"
        options = FileOptions(input="points", objects_in="columns", row_labels=True) if is_plain else None
        with path.open("rb") as file:
            counts = read_file(file, options or FileOptions(), Limits(10**5, 10**6, 10**9)).data.points
        for metric in ("braycurtis", "jaccard"):
            for step in ("none", "rarefy"):
                yield path.name, metric, step, *rates(partial(thinned_ps, counts, step, metric=metric), 400)

    rows = (row for path in paths for row in rows_of(Path(path)))
    print_table(("Rejected of 400", "`metric`", "`preprocess`", *TESTS), rows)


def replicates():
    def row(thinned, step):
        return (
            thinned,
            step,
            *rates(lambda seed: thinned_ps(community(seed), step, seed, thinned=thinned), 400),
        )

    rows = (row(thinned, step) for thinned in (15, 8) for step in ("relative", "rarefy"))
    print_table(("Thinned of 30", "`preprocess`", *TESTS), rows)


def strata():
    rows = ((kind, *rates(partial(plots_ps, kind), 1000)) for kind in ("Categories", "Numbers"))
    print_table(("Rejected of 1,000", *TESTS), rows)


def columns():
    kinds = ("Normal", "Counts", "Counts, rarefied", "Reads of one community")
    rows = ((kind, *rates(partial(columns_p, kind), 400)) for kind in kinds)
    print_table(("Noise", "Rejected of 400"), rows)


if __name__ == "__main__":
    {"depths": depths, "replicates": replicates, "strata": strata, "columns": columns}[sys.argv[1]](
        *sys.argv[2:]
    )
