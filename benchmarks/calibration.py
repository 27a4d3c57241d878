"""Whether the statistics keep their promises, on simulated data whose truth is known.

`python -m benchmarks.calibration sizes` runs one table; the others are `scans`, `ellipses` and `shuffles`.
"""

import sys

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2

import proximap
from benchmarks.timing import print_table


def counts_on(sites, species, random, depth=8):
    """Expected counts of species that each thrive around one place."""
    optima = random.uniform(-2, 2, (species, sites.shape[1]))
    return depth * np.exp(-((sites[:, None] - optima) ** 2).sum(axis=2) / 3)


def variable_ps(kind, seed, permutations=199):
    """The p of the fit on the map, of PERMANOVA and of dispersion, for a variable that has no effect."""
    random, blocks = np.random.default_rng(seed), np.arange(60) // 15
    # With `strata`, the blocks affect both the counts and the variable, so free permutations would reject.
    pull = blocks if "strata" in kind else np.zeros(60)
    sites = random.uniform(-1, 1, (60, 2)) + 0.5 * pull[:, None] - 0.5
    values = random.exponential(size=60) + pull / 2
    if kind.startswith("Categories"):
        values = np.array(list("abc"))[np.digitize(values, np.quantile(values, [0.3, 0.7]))]
    fit = proximap.embed(
        points=random.poisson(counts_on(sites, 30, random)),
        metric="braycurtis",
        method="classical",
        variables={"tested": values, "block": blocks} if "strata" in kind else {"tested": values},
        strata="block" if "strata" in kind else None,
        include=["variables"],
        permutations=permutations,
        seed=seed,
    ).variables[0]
    return fit.p, fit.permanova.p, fit.dispersion.p if fit.dispersion else np.nan


def significance_p(kind, seed, replicates=19):
    random = np.random.default_rng(seed)
    values = random.random(15 * 14 // 2)
    given = {
        "Uniform": {"condensed": values},
        "Ratings, ordinal": {"condensed": np.ceil(7 * values), "transform": "ordinal"},
        "Skewed, with gaps": {"condensed": np.where(np.arange(105) % 6, -np.log(values), np.nan)},
    }[kind]
    return proximap.embed(**given, include=["significance"], replicates=replicates, seed=seed).significance.p


def suggestion(kind, dimensions, seed):
    random, size = (
        np.random.default_rng([seed, dimensions]),
        {"20 objects": 20, "200 objects": 200}.get(kind, 40),
    )
    exact = pdist(random.uniform(-1, 1, (size, dimensions)))
    noise = random.normal(size=len(exact))
    noisy = np.abs(exact + 0.1 * exact.mean() * noise)
    given = {
        "Noise in proportion": {"condensed": exact * np.exp(0.15 * noise)},
        "Ordinal": {"condensed": 1 - np.exp(-noisy), "transform": "ordinal"},
        "A third missing": {"condensed": np.where(random.random(len(exact)) < 1 / 3, np.nan, noisy)},
        "Classical": {"condensed": noisy, "method": "classical"},
    }.get(kind, {"condensed": noisy})
    return proximap.embed(**given, include=["dimension_scan"], seed=seed).dimension_scan.suggested


def features_scene(kind, random):
    """The truth is the map of a very wide table, of which the data is some columns."""
    sites = random.uniform(-1.5, 1.5, (30, 2)) * [1, 0.7]
    if kind == "Features":
        table, options = sites @ random.normal(size=(2, 3000)) + random.normal(0, 0.5, (30, 3000)), {}
    else:
        table, options = random.poisson(counts_on(sites, 3000, random)), {"metric": "braycurtis"}
        options |= {"method": "classical"} if "classical" in kind else {"transform": "ordinal"}
    return {"points": table[:, :60], **options}, proximap.embed(points=table, **options).coordinates


def residuals_scene(kind, random):
    exact = pdist(truth := random.uniform(0, 10, (30, 2)))
    noise = random.normal(size=len(exact))
    noisy = np.abs(exact + 0.4 * noise)
    return {
        "Residuals": {"condensed": noisy},
        "Residuals in proportion": {"condensed": exact * (1 + 0.1 * noise)},
        "Residuals, ordinal": {"condensed": noisy**2, "transform": "ordinal"},
        "Residuals, 7 ranks": {"condensed": np.ceil(7 * noisy / noisy.max()), "transform": "ordinal"},
        "Residuals, classical": {"condensed": noisy, "method": "classical"},
    }[kind], truth


def ranges_scene(kind, random):
    """80 places on a floor, 6 of them fixed, with ranges to those within 14 m."""
    truth = random.uniform(0, [50, 30], (80, 2))
    truth[:6] = [[2, 2], [25, 2], [48, 2], [2, 28], [25, 28], [48, 28]]
    exact = pdist(truth)
    ranges = np.abs(exact + random.normal(0, 0.2, len(exact)))
    if is_robust := "robust" in kind:
        ranges += (random.random(len(exact)) < 0.04) * random.uniform(5, 25, len(exact))
    distances = squareform(np.where(exact < 14, ranges, np.nan))
    return {
        "distances": distances,
        "fixed": [*truth[:6], *[None] * 74],
        "loss": "robust" if is_robust else None,
    }, truth


def coverage(kind, seed):
    """The share of free objects whose 95% ellipse holds the true position."""
    scene = {"F": features_scene, "R": residuals_scene, "S": ranges_scene}[kind[0]]
    given, truth = scene(kind, np.random.default_rng(seed))
    result = proximap.embed(**given, include=["stability"], seed=seed)
    free = slice(6 if "fixed" in given else 0, None)
    truth = truth if "fixed" in given else proximap.align(truth, result.coordinates).coordinates
    errors = (truth - result.coordinates)[free, :, None]
    return np.mean(
        errors.mT @ np.linalg.solve(result.stability.covariances[free], errors) <= chi2.ppf(0.95, 2)
    )


def sizes():
    def row(kind):
        ps = np.array([variable_ps(kind, seed) for seed in range(1000)]).T
        return kind, *("" if np.isnan(each).all() else f"{np.mean(each <= 0.05):.1%}" for each in ps)

    kinds = ("Categories", "Numbers", "Categories in `strata`", "Numbers in `strata`")
    print_table(("Rejected of 1,000", "`p`", "`permanova`", "`dispersion`"), map(row, kinds))


def shuffles(*kinds):
    def row(kind):
        return kind, f"{np.mean([significance_p(kind, seed) <= 0.05 for seed in range(1000)]):.1%}"

    print_table(
        ("Noise", "Rejected of 1,000"),
        map(row, kinds or ("Uniform", "Ratings, ordinal", "Skewed, with gaps")),
    )


def scans(*kinds):
    def row(kind):
        return kind, *(
            sum(suggestion(kind, truth, seed) == truth for seed in range(10)) for truth in (2, 3, 4)
        )

    usual = (
        "Added noise",
        "Noise in proportion",
        "Ordinal",
        "A third missing",
        "Classical",
        "20 objects",
        "200 objects",
    )
    print_table(("Right of 10", "2 dimensions", "3", "4"), map(row, kinds or usual))


def ellipses(*kinds):
    usual = (
        *("Features", "Features, counts, classical", "Features, counts, ordinal"),
        *(
            "Residuals",
            "Residuals in proportion",
            "Residuals, ordinal",
            "Residuals, 7 ranks",
            "Residuals, classical",
        ),
        *("Sparse ranges, `fixed`", "Sparse ranges, `fixed`, robust"),
    )
    rows = ((kind, f"{np.mean([coverage(kind, seed) for seed in range(20)]):.1%}") for kind in kinds or usual)
    print_table(("Resampled", "Inside the 95% ellipse"), rows)


def main():
    tables = {table.__name__: table for table in (sizes, shuffles, scans, ellipses)}
    for name in sys.argv[1:2] or tables:
        tables[name](*sys.argv[2:])


if __name__ == "__main__":
    main()
