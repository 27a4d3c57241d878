import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from benchmarks.scenes import random_tree
from proximap import Data, InputError, Options, embed, prepare, project
from proximap.inputs.phylogeny import taxon_of
from proximap.runtime.run import Run
from tests.core.plain import codes

TREE = "((a:1,b:2):3,(c:4,'d e':5)0.9:6);"
COUNTS = {"points": [[1, 0, 0, 0], [0, 3, 0, 1], [1, 1, 2, 0]], "features": ["a", "b", "c", "d e"]}


def distances(metric, **data):
    with Run(1) as run:
        return squareform(prepare(Data(**data), Options(metric=metric)).cloud.square(slice(None), run)[0])


def test_a_small_tree_by_hand():
    assert distances("unifrac", **COUNTS, tree=TREE) == pytest.approx([14 / 17, 12 / 16, 10 / 21])
    assert distances("weighted_unifrac", **COUNTS, tree=TREE)[0] == pytest.approx(1 + 1.5 + 0.75 + 1.25 + 1.5)


@pytest.mark.parametrize("tips", [5, 200])
def test_random_trees_by_a_plain_loop(random, tips):
    text, branches = random_tree(random, tips + 7)
    counts = random.poisson(0.7, (40, tips + 7)) * (np.arange(tips + 7) < tips)
    counts[:, 0] += 1
    below, lengths = (
        np.array([counts[:, own].sum(axis=1) for own, _ in branches]).T,
        np.array([each for _, each in branches]),
    )
    order = random.permutation(tips)
    data = {"points": counts[:, order], "features": [f"t{tip}" for tip in order], "tree": text}
    unweighted = pdist(below > 0, lambda a, b: lengths @ (a != b) / (lengths @ np.logical_or(a, b)))
    assert distances("unifrac", **data) == pytest.approx(unweighted)
    weighted = pdist(below / counts.sum(axis=1, keepdims=True), lambda a, b: lengths @ abs(a - b))
    assert distances("weighted_unifrac", **data) == pytest.approx(weighted)


def test_a_very_deep_tree():
    tips = 50_000
    text = "(" * (tips - 1) + "t0:1" + "".join(f",t{tip}:1):1" for tip in range(1, tips)) + ";"
    found = distances("weighted_unifrac", points=np.eye(2), features=["t0", f"t{tips - 1}"], tree=text)
    assert found == pytest.approx([tips])


@pytest.mark.parametrize(
    "text",
    [
        "[&R] ( (a : 1e0, b:2)[&x=(1,2)]:3,\r\n (c:4,d_e:5)'it''s; (a) name':6 )root;\n",
        "((a:1,b:2):3,(c:4,d e:5):6)",
        "(((a:1,unused:9):0,b:2):3,((c:4,'d e':5):2):4):0.0;",
    ],
)
def test_trees_as_programs_write_them(text):
    assert distances("unifrac", **COUNTS, tree=text) == pytest.approx(
        distances("unifrac", **COUNTS, tree=TREE)
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"tree": None}, "needs a `tree`"),
        ({"metric": "braycurtis"}, "uses no `tree`"),
        ({"features": None}, "name the columns"),
        ({"tree": TREE.replace("c:", "x:")}, "no tip for 1 of the 4 features: 'c'"),
        ({"tree": TREE.replace("c:", "a:1,c:")}, "several tips named 'a'"),
        ({"tree": "((a,b),(c,d_e));"}, "'a' has no length"),
        ({"tree": TREE.replace(":4", ":-4")}, "negative length"),
        ({"tree": TREE[1:]}, "do not pair up"),
        ({"tree": TREE[:-8]}, "`tree`"),
        ({"tree": TREE + TREE}, "more follows"),
        ({"tree": "#NEXUS\nbegin trees; tree one = (a:1,b:1);"}, "must be Newick"),
        ({"points": -np.eye(3, 4)}, "is negative"),
    ],
)
def test_faults_are_named(changes, reason):
    with pytest.raises(InputError, match=reason):
        embed(**COUNTS | {"tree": TREE, "metric": "unifrac"} | changes)


def test_a_feature_without_reads_needs_no_tip_and_a_tree_without_a_root_is_doubted():
    data = {"points": np.eye(3, 4), "features": [*"abcz"], "tree": "(a:1,b:2,c:3);"}
    assert distances("weighted_unifrac", **data) == pytest.approx([3, 4, 5])
    assert codes(embed(**data, metric="unifrac")) == ["unrooted_tree"]
    assert not codes(embed(**data, metric="weighted_unifrac"))


@pytest.mark.parametrize("metric", ["unifrac", "weighted_unifrac"])
def test_rarefying_refits_and_projections_use_the_tree(random, metric):
    counts = random.poisson(random.gamma(0.3, 20, (15, 60)))
    data = {
        "points": counts,
        "features": [f"t{tip}" for tip in range(60)],
        "tree": random_tree(random, 60)[0],
    }
    parts = ["stability", "significance", "features"]
    found = embed(
        **data, metric=metric, preprocess="rarefy", include=parts, replicates=5, taxonomy={"t3": "k__A; p__B"}
    )
    assert found.stability.covariances.any()
    assert [each.taxon for each in found.features[2:5]] == [None, "B", None]
    placed = project(found, points=counts[:3], source=Data(**data))
    assert placed.coordinates == pytest.approx(found.coordinates[:3], abs=1e-4)


@pytest.mark.parametrize(
    ("lineage", "taxon"),
    [
        ("k__Bacteria; f__Prevotellaceae; g__Prevotella; s__copri", "Prevotella copri"),
        ("k__Bacteria; f__Lachnospiraceae; g__; s__", "Lachnospiraceae"),
        ("d__Bacteria; g__Blautia; s__Blautia_obeum", "Blautia obeum"),
        ("D_0__Bacteria;D_5__Blautia;D_6__uncultured bacterium", "Blautia"),
        ("Bacteria(100);Firmicutes(99);Firmicutes_unclassified(99);", "Firmicutes"),
        ("Bacteria;Dorea;NA", "Dorea"),
        ("Unassigned", None),
    ],
)
def test_a_lineage_gives_its_lowest_named_rank(lineage, taxon):
    assert taxon_of(lineage) == taxon
