"""The data fields `tree` and `taxonomy`, which describe the columns of `points`."""

import re
from collections import Counter
from typing import Any

import numpy as np

from proximap.arrays import Reals
from proximap.errors import InputError, quoted
from proximap.inputs.labelled import Keys, labelled
from proximap.inputs.matching import ABSENT, places_of
from proximap.inputs.newick import FIELD, read_newick
from proximap.inputs.problem import Problem
from proximap.inputs.tables import names_of
from proximap.options import ReadingOptions
from proximap.pairs.branches import Branches
from proximap.results import Notice

RANK = re.compile(r"^(?:D_\d+|[a-z]{1,2})__|\(\d+\)$")  # Also mothur's confidence, in brackets.
NO_NAME = re.compile(
    r"$|NA$|un(?:cultured|identified|classified|assigned|known)|.*(?:metagenome|_unclassified)$|incertae",
    re.IGNORECASE,
)
UNROOTED = (
    "The root of `tree` has three branches, as programs write a tree that has no root. Unweighted UniFrac "
    "depends on the root, so root the tree first, for example at its midpoint."
)


def read_branches(
    given: Any, points: Reals, features: Keys | None, options: ReadingOptions
) -> tuple[Branches | None, list[Notice]]:
    """Match the tree's tips to the features. Other tips, and features without reads, need no partner."""
    if options.measure.needs_tree != (given is not None):
        fault = (
            "needs a `tree`" if given is None else "uses no `tree`. Set metric=unifrac or weighted_unifrac"
        )
        raise InputError(f"metric={options.metric} {fault}.", field=FIELD)
    if given is None:
        return None, []
    if not isinstance(features, list):
        raise InputError("The tips of `tree` are matched to `features`, so name the columns.", field=FIELD)
    tree = read_newick(str(given))  # scikit-bio's and DendroPy's trees print as Newick.
    # Newick writes a space as an underscore.
    names, wanted = ([name.replace(" ", "_") for name in each] for each in (tree.tips, features))
    places, counts = {name: place for place, name in enumerate(names)}, Counter(names)
    tips = np.array([places.get(name, ABSENT) for name in wanted])
    if repeated := [name for name in wanted if counts[name] > 1]:
        raise InputError(f"`tree` has several tips named {quoted(repeated[0])}. Keep one.", field=FIELD)
    if len(absent := np.flatnonzero((tips == ABSENT) & points.any(axis=0))):
        raise InputError(
            f"`tree` has no tip for {len(absent):,} of the {len(features):,} features: "
            f"{names_of(absent, features)}. Its tips have names such as {quoted(tree.tips[0])}. Leave those "
            "features out, or send the tree that was made from this table.",
            field=FIELD,
        )
    is_unrooted = tree.root_children == 3 and options.measure.form == "branches"
    branches = Branches.pruned(tips, tree.starts, tree.ends, tree.lengths)
    return branches, [Notice("unrooted_tree", UNROOTED)] * is_unrooted


def read_taxonomy(given: Any, problem: Problem) -> list[str]:
    """Return a lineage for each feature, which is empty if it has none."""
    assert problem.cloud is not None  # The field `describes` points.
    count, lineages = problem.cloud.points.shape[1], given
    if found := labelled(given, "taxonomy"):
        places = places_of(found.rows, problem.objects.features, "taxonomy", gaps=True)
        lineages = (
            found.values if places is None else ["" if at == ABSENT else found.values[at] for at in places]
        )
    if np.ndim(lineages := np.asarray(lineages, object)) != 1 or len(lineages) != count:
        raise InputError(
            f"`taxonomy` must have one text for each of the {count:,} features.", field="taxonomy"
        )
    return [lineage if isinstance(lineage, str) else "" for lineage in lineages]


def taxon_of(lineage: str) -> str | None:
    """Return the lowest named rank of a lineage such as `k__Bacteria; …; g__Prevotella; s__copri`."""
    names = [RANK.sub("", rank.strip()).strip() for rank in lineage.split(";")]
    if not (names := [name.replace("_", " ") for name in names if not NO_NAME.match(name)]):
        return None
    is_epithet = names[-1][0].islower() and " " not in names[-1]  # A species, without its genus.
    return " ".join(names[-1 - is_epithet :])
