"""Study designs on 1,000 samples with 999 permutations, beside scikit-bio and, if R has vegan, `adonis2`."""

import io
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import orjson
from scipy.spatial.distance import pdist, squareform
from skbio import DistanceMatrix, TreeNode
from skbio.diversity import beta_diversity
from skbio.stats.distance import mantel, permanova

import proximap
from benchmarks.analyses import community
from benchmarks.constraints import as_job, at_once
from benchmarks.scenes import random_tree
from benchmarks.timing import duration, print_table, seconds, timed
from tests.service.live import Server

SIZE, TIPS = 1000, 10_000
ADONIS = """
d <- as.dist(read.table("square")); v <- read.table("variables", col.names = c("x", "y", "a", "b"))
cat(system.time(fit <- vegan::adonis2(d ~ x + y + a + b, v, by = "margin"))[["elapsed"]], fit$F[1:4])
"""


def adonis(square, variables):
    """Its seconds and its four values of F."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "square"), square)
        np.savetxt(Path(folder, "variables"), np.column_stack(list(variables.values())), "%s")
        printed = subprocess.check_output(["Rscript", "-e", ADONIS], cwd=folder, text=True)
    taken, *values = map(float, printed.split())
    return taken, values


def fastest(call, *engines):
    """The time and the result of scikit-bio's fastest engine, once it is compiled."""
    return min((timed(partial(call, engine=engine), 3) for engine in engines), key=lambda each: each[0])


def cases():
    """Yield a name, a request, a peer, its time, and a check of our result against its."""
    (sites, counts), random = community(SIZE), np.random.default_rng(0)
    square, places = squareform(pdist(counts, "braycurtis")), squareform(pdist(sites))
    variables = {
        "x": sites[:, 0],
        "y": random.normal(size=SIZE),
        "a": random.choice([*"pqrs"], SIZE),
        "b": random.choice([*"uvw"], SIZE),
    }
    listed = [
        {"name": name, "numbers" if name in "xy" else "categories": own.tolist()}
        for name, own in variables.items()
    ]
    data = {"distances": square, "variables": listed, "method": "classical"}
    if shutil.which("Rscript"):
        taken, values = adonis(square, variables)
        request = data | {"include": ["permanova"], "terms": [*variables]}
        yield (
            "Four terms",
            request,
            "`adonis2`",
            taken,
            lambda found: np.allclose([each.f for each in found.permanova.terms], values),
        )
    taken, one = fastest(partial(permanova, DistanceMatrix(square), variables["a"]), "cython", "numba")
    request = data | {"include": ["permanova"], "terms": ["a"]}
    yield (
        "One term",
        request,
        "scikit-bio",
        taken,
        lambda found: np.isclose(found.permanova.terms[0].f, one["test statistic"]),
    )
    taken, (r, *_) = fastest(
        partial(mantel, DistanceMatrix(square), DistanceMatrix(places)), "cython", "numba"
    )
    request = data | {"include": ["mantel"], "compare_to": places}
    yield "Mantel", request, "scikit-bio", taken, lambda found: np.isclose(found.mantel.pearson, r)

    reads = random.poisson(20 * (random.random((SIZE, TIPS)) < random.beta(0.2, 4, TIPS))).astype(float)
    tree, tips = random_tree(random, TIPS)[0], [f"t{tip}" for tip in range(TIPS)]
    for ours, theirs in (("unifrac", "unweighted_unifrac"), ("weighted_unifrac", "weighted_unifrac")):
        peer = partial(
            beta_diversity, theirs, reads.astype(int), taxa=tips, tree=TreeNode.read(io.StringIO(tree))
        )
        taken, matrix = fastest(peer, "numba")
        expected = proximap.embed(matrix.data, method="classical").eigenvalues
        request = {"points": reads, "features": tips, "tree": tree, "metric": ours, "method": "classical"}
        yield (
            f"`{ours}`, {TIPS:,} tips",
            request,
            "scikit-bio",
            taken,
            lambda found, expected=expected: np.allclose(found.eigenvalues, expected),
        )


def rows(client):
    for name, request, peer, theirs, agrees in cases():
        own, found = timed(partial(proximap.embed, **request), 5)
        assert agrees(found), name
        body = orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)
        served = (duration(seconds(partial(way, client, body), 3)) for way in (at_once, as_job))
        yield name, duration(own), *served, f"{peer}, {duration(theirs)}", f"{theirs / own:.1f}"


def main():
    proximap.warm_up()
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=1) as server:
        print_table(("With its PCoA", "Python", "JSON", "Job", "Peer", "Python × peer"), rows(server.client))


if __name__ == "__main__":
    main()
