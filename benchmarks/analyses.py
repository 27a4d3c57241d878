"""PERMANOVA beside scikit-bio, `significance` beside R's smacof, and the time of each other part."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
from skbio import DistanceMatrix
from skbio.stats.distance import permanova

import proximap
from benchmarks.calibration import counts_on
from benchmarks.timing import duration, print_table, seconds, timed

R_SMACOF_SECONDS = 2.1  # `permtest` of smacof 2.1-7, on the machine of docs/benchmarks.md.


def community(size):
    random = np.random.default_rng(size)
    sites = random.uniform(-1.5, 1.5, (size, 3))
    return sites, random.poisson(counts_on(sites, 100, random)).astype(float)


def permanovas():
    """Ours is a whole evaluation, which also checks the matrix, scores the map and runs the other tests."""
    for size in (1000, 5000):
        sites, counts = community(size)
        square = squareform(pdist(counts, "braycurtis"))
        for categories in (2, 5, 50):
            groups = list(map(str, np.random.default_rng(0).integers(categories, size=size)))
            ours = partial(
                proximap.evaluate,
                sites[:, :2],
                square,
                groups=groups,
                include=["variables"],
                dispersion_centre="centroid",
            )
            peer = partial(permanova, DistanceMatrix(square), groups, permutations=999, engine="numba")
            repeats = 21 if size == 1000 else 3
            (own, found), (theirs, expected) = timed(ours, repeats), timed(peer, repeats)
            assert np.isclose(found.variables[0].permanova.f, expected["test statistic"], rtol=1e-8)
            yield f"{size:,}", categories, duration(own), duration(theirs), f"{theirs / own:.1f}"


def significances():
    random = np.random.default_rng(0)
    kinds = {
        "Bray-Curtis": pdist(community(50)[1], "braycurtis"),
        "5 normal axes": pdist(random.normal(size=(50, 5))),
    }
    for name, condensed in kinds.items():
        own = seconds(partial(proximap.embed, condensed=condensed, include=["significance"]), 5)
        yield name, duration(own), f"{R_SMACOF_SECONDS / own:.1f}"


def parts():
    for size in (50, 500):
        sites, counts = community(size)
        variables = {"x": sites[:, 0], "side": np.where(sites[:, 1] > 0, "north", "south")}
        solve = partial(proximap.embed, points=counts, metric="braycurtis", variables=variables)
        names = ([], ["features"], ["variables"], ["dimension_scan"], ["stability"], ["significance"])
        yield size, *(duration(seconds(partial(solve, include=name))) for name in names)


def main():
    proximap.warm_up()
    print_table(("Objects", "Categories", "proximap", "scikit-bio", "× scikit-bio"), permanovas())
    print_table(("50 objects", "proximap", "× R smacof"), significances())
    header = (
        "Objects",
        "Map alone",
        "`features`",
        "`variables`",
        "`dimension_scan`",
        "`stability`",
        "`significance`",
    )
    print_table(header, parts())


if __name__ == "__main__":
    main()
