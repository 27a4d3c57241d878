"""Ordinal fits of counts where most pairs have nothing in common."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from benchmarks import scenes
from proximap import embed, evaluate
from tests.core.plain import stress_of

ORDINAL = {"metric": "braycurtis", "transform": "ordinal"}


@pytest.mark.parametrize("seed", range(10))
def test_taxa_match_metamds(shared, seed):
    case = json.loads((shared / "reference" / "models" / "tied_taxa.json").read_text())
    found = embed(points=case["points"], seed=seed, **ORDINAL)
    square = squareform(pdist(case["points"], "braycurtis"))
    assert stress_of(found.coordinates, square, transform="ordinal")[2] <= 1.001 * case["metamds"]["stress1"]
    assert found.converged


# The Stress-1 is that of vegan's `metaMDS(vegdist(counts))`, with its defaults.
@pytest.mark.parametrize(
    ("table", "metamds"),
    [
        ((200, 1, 0.7, 0), 0.039885),
        ((300, 3, 0.75, 0), 0.098532),
        ((70, 1, 0.7, 7), 0.028989),
        ((170, 3, 0.7, 7), 0.100239),
        ((220, 4, 0.55, 7), 0.169728),
    ],
)
def test_sparse_counts_match_metamds(table, metamds):
    counts = scenes.sparse_counts(*table)
    for seed in range(3):
        assert embed(points=counts, seed=seed, **ORDINAL).stress.stress1 <= 1.001 * metamds


def test_the_search_depends_on_neither_threads_nor_resent_options():
    counts = scenes.sparse_counts(170, 3, 0.6, 1)
    first = embed(points=counts, threads=1, **ORDINAL)
    again = embed(points=counts, threads=4, **vars(first.options))
    np.testing.assert_array_equal(again.coordinates, first.coordinates)
    assert evaluate(first.coordinates, points=counts, **ORDINAL).stress == first.stress
