"""The search loop: reduce, start, improve, polish.

Stress has many local minima. So an easier problem is searched first, and starts run until enough of them
agree. Moves then vary the best maps until that gains nothing, and L-BFGS takes the winner to the tolerance.
"""

from collections.abc import Callable
from functools import partial

from proximap.results import Starts
from proximap.runtime.run import MAX_THREADS, Run
from proximap.solvers.lbfgs import NEGLIGIBLE_STRESS
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Found, Outcome
from proximap.solvers.search.polish import polish
from proximap.solvers.search.state import Recipe, Search

SHARED_FROM = 1000  # Pairs. A start on fewer is over before a second thread has begun.


def minimise(search: Search, recipe: Recipe | None = None) -> Found:
    """Return the best map that a recipe finds, polished. By default it is the one for the kind of data."""
    with search.run.stage("search", 0, 0.8):
        minima = explore(search, recipe)
    best = minima.best()
    if not minima.is_final:
        with search.run.stage("polish", 0.8, 1):
            best = polish(search, best)
    return Found(best, Starts(minima.tried, min(best.starts, minima.tried)))


def explore(search: Search, recipe: Recipe | None = None) -> Minima:
    """Return the lowest minima that a recipe's reductions, starts and moves reach."""
    recipe, run = recipe or search.recipe_for(search), search.run
    minima = search.minima(precision=recipe.precision)
    with run.stage(None, 0, 0.6):
        for reduction in recipe.reductions:
            if _is_over(search, minima) or (recipe.starts and run.out_of_time()):  # One start is quicker.
                break
            if found := reduction(search):
                minima.join(found)
        if recipe.starts and not (minima and (_is_over(search, minima) or _is_sure(search, recipe, minima))):
            _start(search, recipe, minima)
    if recipe.moves:
        with run.stage(None, 0.6, 1):
            _improve(search, recipe, minima)
    return minima


def run_starts(
    minima: Minima,
    attempt: Callable[[int], list[Outcome]],
    count: int,
    width: int,
    run: Run,
    shares: bool = True,
) -> None:
    """Add starts to `minima` until it has had `count`, or time is up. The very first runs even then.

    `attempt` is given the number of a call, and makes `width` starts. The calls' maps are added in order, so
    the answer depends neither on the threads nor on the steps in which `count` is reached.
    """

    def in_time(call: int) -> list[Outcome] | None:
        return None if (call or minima) and run.out_of_time() else attempt(call)[: count - call * width]

    calls = range(minima.tried // width, -(-count // width))
    for first in range(0, len(calls), MAX_THREADS):
        some = calls[first : first + MAX_THREADS]
        with run.stage(None, first / len(calls), (first + len(some)) / len(calls)):
            made = run.map(in_time, some, counts=True) if shares else run.in_turn(in_time, some)
        for outcomes in made:
            if outcomes is None:
                return
            minima.add(outcomes)
            minima.tried = min(minima.tried + width, count)


def _start(search: Search, recipe: Recipe, minima: Minima) -> None:
    """Run starts, doubling their number until enough of them agree on the best map.

    The option `starts` sets the number instead, unless a reduction has already used that option.
    """

    def attempt(call: int) -> list[Outcome]:
        return recipe.starts[call % len(recipe.starts)](search, search.random(call))

    (fewest, most), reported, width = recipe.effort.starts, minima.tried, recipe.width
    most = (
        max(search.scaled(int(min(most, recipe.effort.budget / search.known))) // width, not minima) * width
    )
    if search.options.starts and not reported:
        fewest = most = search.options.starts
    minima.tried, count = 0, min(fewest, most)
    while count:
        run_starts(minima, attempt, count, width, search.run, search.known >= SHARED_FROM)
        if count >= most or _is_over(search, minima) or _is_sure(search, recipe, minima):
            break
        count = min(2 * count, most)
    minima.tried = reported or minima.tried


def _improve(search: Search, recipe: Recipe, minima: Minima) -> None:
    """Try the moves in rounds, until too many in a row have failed."""

    def attempt(turn: int, index: int) -> list[Outcome]:
        return recipe.moves[index](search, minima, turn, search.random(turn, index))

    effort, failures = recipe.effort, 0
    for turn in range(int(min(effort.rounds, effort.budget / search.known))):
        if failures >= effort.patience[not _is_sure(search, recipe, minima)] or _is_over(search, minima):
            break
        before = minima.lowest
        with search.run.stage(None, turn / (turn + 2), (turn + 1) / (turn + 3)):
            for outcomes in search.run.map(partial(attempt, turn), range(len(recipe.moves))):
                minima.add(outcomes)
        failures = 0 if minima.lowest < before * (1 - effort.gain) else failures + 1


def _is_sure(search: Search, recipe: Recipe, minima: Minima) -> bool:
    """Say whether enough starts agree on the best map."""
    needed = max(recipe.effort.agreeing, recipe.effort.majority * minima.tried)
    return minima.reached(recipe.effort.near) >= needed and not recipe.has_doubts(search, minima)


def _is_over(search: Search, minima: Minima) -> bool:
    """Say whether there is a map, and either none could be visibly better or time is up."""
    if not minima:
        return False
    is_lowest = minima.is_final or minima.lowest <= minima.floor + NEGLIGIBLE_STRESS * minima.norm
    return is_lowest or search.run.out_of_time()
