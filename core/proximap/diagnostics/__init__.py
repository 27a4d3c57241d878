"""Warnings about a finished map. Each kind is one file, and one entry of `CHECKS`.

The absence of warnings does not prove that a map is right: the checks look at samples, and at the maps that
the search happened to meet.
"""

from collections.abc import Callable

from proximap.analyses.solved import Solved
from proximap.diagnostics import (
    ambiguity,
    bending,
    degeneracy,
    eigenvalues,
    fixed_points,
    mirrors,
    misreading,
    networks,
    outliers,
    poor_fit,
    rigidity,
    saturation,
    sources,
    stopping,
)
from proximap.diagnostics.evidence import with_links, without_outliers
from proximap.inputs.kinds import kind_of
from proximap.results import Notice

Check = Callable[[Solved], Notice | None]

CHECKS: tuple[Check, ...] = (
    eigenvalues.check,
    eigenvalues.check_lost_axes,
    fixed_points.check_mirror,
    fixed_points.check_conflict,
    rigidity.check,
    mirrors.check,
    bending.check,
    degeneracy.check,
    misreading.check,
    outliers.check,
    outliers.check_coded_object,
    saturation.check,
    ambiguity.check,
    stopping.check_sampling,
    stopping.check_convergence,
)
# These checks assume the map of least stress, which `constraint`, `fixed_weight` and `keep_neighbours` forgo.
FOR_PLAIN_FITS = (
    eigenvalues.check_lost_axes,
    fixed_points.check_conflict,
    mirrors.check,
    bending.check,
    outliers.check,
)
# The other checks need the pairs, which a large graph, or one of several components, never has at once.
NETWORK_CHECKS = (
    eigenvalues.check,
    networks.check_mirror,
    networks.check_sampling,
    stopping.check_convergence,
)
# The other checks would judge the pooled pairs, which are not what the map was fitted to.
SOURCE_CHECKS = (
    sources.check_pairs,
    sources.check_axes,
    sources.check_directions,
    degeneracy.check,
    misreading.check,
    ambiguity.check,
    stopping.check_convergence,
)
PREFERENCE_CHECKS = (ambiguity.check, stopping.check_convergence)
CHECKS_BY_KIND = {
    "distances": CHECKS,
    "edges": NETWORK_CHECKS,
    "sources": SOURCE_CHECKS,
    "preferences": PREFERENCE_CHECKS,
}


def notices_of(solved: Solved) -> list[Notice]:
    """Run the checks for this kind of data, and then `poor_fit`. Return the first warning of each code."""
    notices: dict[str, Notice] = {}
    solved = with_links(without_outliers(solved))
    for check in (*CHECKS_BY_KIND[kind_of(solved.problem).field], poor_fit.check):
        if (solved.options.is_plain_fit or check not in FOR_PLAIN_FITS) and (notice := check(solved)):
            notices.setdefault(notice.code, notice)
    return list(notices.values())
