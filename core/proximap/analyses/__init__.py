"""The extra parts of a result that `include` asks for.

A new one is a module here with an `analyse`, its name in `options.Extra`, and its field of `Embedding`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from proximap.analyses.solved import Noted, Solved
from proximap.errors import TimeLimitError
from proximap.inputs.extras import check_refits
from proximap.options import REFITS, STATISTICS, AnalysisOptions, Extra
from proximap.results import Notice
from proximap.runtime.registry import registry
from proximap.runtime.run import Run

# `pairwise` is no part of its own: it adds to `variables`.
ANALYSES: dict[str, Callable[[Solved], object]] = registry(__name__, Extra, "analyse", without="pairwise")
# A refit sorts and copies its pairs in calls that cannot be interrupted, so it stops this much sooner.
SECONDS_PER_PAIR = 2.5e-7


def analysed(solved: Solved) -> Solved:
    """Return `solved` with the parts that `include` asks for added to its result.

    The quicker parts come first, in case time runs out.
    """
    options = solved.options
    wanted: dict[str, Callable[[], object]] = {
        name: partial(analyse, solved) for name, analyse in ANALYSES.items() if name in options.include
    }
    if not wanted:
        return solved
    if solved.problem.is_derived:  # Only now is it known how many pairs are left.
        check_refits(solved.problem)
    margin = SECONDS_PER_PAIR * solved.task.model.pairs.known if solved.task.model else 0
    return replace(solved, result=replace(solved.result, **in_time(wanted, options, solved.run, margin)))


def in_time(
    wanted: Mapping[str, Callable[[], object]], options: AnalysisOptions, run: Run, margin: float = 0
) -> dict[str, Any]:
    """Run the `wanted` analyses, and return the parts that finish within `time_limit`, by name.

    The entry `warnings` has their own warnings, and one for each unfinished part. Refits stop `margin`
    seconds sooner.
    """
    parts: dict[str, Any] = {"warnings": []}
    for place, (name, analyse) in enumerate(wanted.items()):
        limit = options.time_limit if name in STATISTICS else None
        if limit and name in REFITS:
            limit -= margin
        try:
            with run.cut_off_after(limit), run.stage(name, place / len(wanted), (place + 1) / len(wanted)):
                found = analyse()
                parts[name], notices = found if isinstance(found, Noted) else (found, [])
                parts["warnings"] += notices
        except TimeLimitError:
            if name not in parts:
                parts["warnings"].append(_unfinished(name))
    return parts


def _unfinished(name: str) -> Notice:
    return Notice(
        "unfinished",
        f"`time_limit` ran out before `{name}` was finished, so that part is absent. Raise the limit, send "
        "a job, or ask for fewer `permutations` or `replicates`.",
    )
