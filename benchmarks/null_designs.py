"""Simulated studies in which one term has no effect while others have, and how often it is rejected."""

import numpy as np

import proximap
from benchmarks.timing import print_table


def covariates(random):
    """`x` follows `z`, which has a strong effect."""
    z = random.exponential(size=30)
    site = np.where(z + random.normal(size=30) > 1, "wet", "dry")
    return {"z": z, "x": z + 0.5 * random.normal(size=30), "site": site}, 2 * z[:, None] * random.normal(
        size=6
    )


def plots(random, effects):
    """Fourteen plots that differ, each visited in 2 to 8 of 8 weeks. `z` goes with the treatment."""
    weeks = [random.choice(8, count, replace=False) for count in random.integers(2, 9, 14)]
    plot, week = np.repeat(np.arange(14), list(map(len, weeks))), np.concatenate(weeks)
    dose = random.permutation(np.arange(14) % 2)
    z = (dose + random.normal(size=14))[plot] + 0.5 * random.normal(size=len(plot))
    means = {"dose": 2 * random.normal(size=(2, 6))[dose[plot]], "week": 2 * random.normal(size=(8, 6))[week]}
    means["z"] = 2 * z[:, None] * random.normal(size=6)
    variables = {"plot": plot, "week": week.astype(str), "dose": dose[plot].astype(str), "z": z}
    return variables, 1.5 * random.normal(size=(14, 6))[plot] + sum(means[name] for name in effects)


def between_plots(*effects):
    return lambda random: plots(random, effects)


# Each has its study, its terms, of which the last is tested, and its strata.
DESIGNS = {
    "A number, given a correlated covariate": (covariates, ["z", "x"], None),
    "Categories, given a correlated covariate": (covariates, ["z", "site"], None),
    "A treatment of whole plots": (between_plots("week"), ["week", "dose"], "plot"),
    "The same, given a correlated covariate": (between_plots("week", "z"), ["week", "z", "dose"], "plot"),
    "Time within plots": (between_plots("dose", "z"), ["dose", "z", "week"], "plot"),
    "A covariate within plots": (between_plots("dose", "week"), ["dose", "week", "z"], "plot"),
    "Treatment × time": (between_plots("dose", "week"), ["dose", "week", "dose:week"], "plot"),
}


def p_values(name, trials, permutations):
    (study, terms, strata), random, found = DESIGNS[name], np.random.default_rng(0), []
    for seed in range(trials):
        variables, means = study(random)
        points = means + random.standard_t(5, means.shape)
        options = {
            "terms": terms,
            "strata": strata,
            "permutations": permutations,
            "seed": seed,
        }
        tests = proximap.evaluate(
            points, points=points, variables=variables, include="permanova", threads=1, **options
        )
        found.append(tests.permanova.terms[-1].p)
    return np.array(found)


if __name__ == "__main__":
    rows = ((name, f"{np.mean(p_values(name, 2000, 199) <= 0.05):.1%}") for name in DESIGNS)
    print_table(("The term without effect, 2,000 trials", "p ≤ 0.05"), rows)
