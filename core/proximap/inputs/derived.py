"""The options that derive the pairs from the data's own.

They apply in this order: `max_distance`, `neighbours`, `shortest_paths`, `missing_distance`. `prepare` does
the first two for a matrix or a list. All that takes longer waits for `derived`, which reports its progress.
"""

from dataclasses import replace

from proximap.errors import InputError, LimitError
from proximap.inputs import limits
from proximap.inputs.data import Data
from proximap.inputs.pairwise.gaps import check_connected, notices_of_loose_objects
from proximap.inputs.problem import Problem
from proximap.inputs.tasks import pairs_of
from proximap.objectives.paths import ALL_PATHS
from proximap.options import ModelOptions, Options, solver_options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_listed
from proximap.pairs.network import Network
from proximap.pairs.selection import filled, near_pairs, nearest_points, with_values
from proximap.pairs.split import Split
from proximap.runtime.run import Run

# The parts of a result that need no matrix of paths.
WITHOUT_MATRIX = ("shepard", "quality", "variables", "features")


def selected(problem: Problem, run: Run) -> Problem:
    """Apply `max_distance` and `neighbours` to a matrix or a list of pairs, and return the new problem.

    A graph that is too large or too disconnected for one matrix of paths gets a `network` in place of
    `pairs`.
    """
    options, pairs = problem.options, problem.pairs
    if problem.cloud or pairs is None:
        return problem
    pairs = near_pairs(pairs, options.max_distance, options.neighbours, run)
    if options.shortest_paths:
        limits.refuse("`shortest_paths`", limits.LISTED_PAIRS, pairs.known, "known pairs", limits.THINNING)
    if problem.is_graph:
        network = Network.of(as_listed(pairs))
        problem = replace(problem, components=network.components)
        if options.missing_distance is None and (problem.size > ALL_PATHS or not network.is_connected):
            return replace(problem, pairs=None, network=network)
    return replace(problem, pairs=pairs)


def derived(problem: Problem, run: Run) -> Problem:
    """Return the problem with its final pairs, after the options that drop or fill in pairs.

    If there are too many objects for a matrix of shortest paths, it gets a `network` in place of `pairs`.
    """
    options = problem.options
    if not options.derives_pairs or problem.network or problem.is_derived:
        return problem
    searching = (
        0.0 if not problem.cloud else 0.3 if options.shortest_paths and problem.size <= ALL_PATHS else 1.0
    )
    if problem.cloud:
        with run.stage("neighbours", 0, searching):
            problem = _selected_points(problem, run)
    pairs = problem.pairs
    assert pairs is not None
    if options.shortest_paths and problem.size > _most_paths(problem):
        return replace(problem, pairs=None, network=Network.of(as_listed(pairs)))
    if options.fills_pairs:
        if pairs.missing and "significance" in getattr(options, "include", ()):
            problem = replace(problem, measured=pairs)
        with run.stage("paths", searching, 1):
            pairs = completed(pairs, options, run)
    return replace(problem, pairs=pairs, is_derived=True)


def check_gaps(problem: Problem) -> None:
    """Refuse missing pairs that the solve cannot do without, and warn of objects that have too few."""
    options, pairs = problem.options, problem.pairs
    if not isinstance(options, Options) or pairs is None or not pairs.missing:
        return
    is_classical = options.method == "classical"
    if options.missing_distance is not None or (problem.cloud and options.derives_pairs):
        return
    if is_classical and not options.shortest_paths:
        raise InputError(
            f"method=classical needs every pair, but {pairs.missing:,} are missing. Use method=auto, or fill "
            "them in with `shortest_paths` or `missing_distance`.",
            field="method",
        )
    try:
        check_connected(pairs, problem.labels, problem.fixed)
    except InputError as error:
        if not (name := "neighbours" if options.neighbours else options.max_distance and "max_distance"):
            raise
        raise InputError(f"{error} Or raise `{name}`, or set `missing_distance`.", field=name) from None
    if not options.shortest_paths:
        problem.notices.extend(
            notices_of_loose_objects(pairs, problem.labels, options.dimensions, problem.fixed)
        )


def check_limits(data: Data, problem: Problem) -> None:
    """Refuse data that will pass a size limit once its pairs are selected and its gaps filled."""
    options, size = problem.options, problem.size
    if problem.cloud and not options.neighbours:
        advice = " With `neighbours` it takes more."
        name = (
            "shortest_paths" if options.shortest_paths else "max_distance" if options.max_distance else None
        )
        limits.refuse(f"`{name}`", ALL_PATHS, size if name else 0, "points", advice)
    if problem.cloud and data.weights is not None:
        limits.refuse("`weights`", ALL_PATHS, size, "points")
    if options.missing_distance is not None:
        limits.refuse("`missing_distance`", _most_paths(problem), size)
    known = size * (size - 1) // 2
    if problem.cloud and options.neighbours:
        near = min(size * options.neighbours, known)
        limits.refuse("`neighbours`", limits.LISTED_PAIRS, near, "pairs (points times `neighbours`)")
        known = known if options.fills_pairs else near
    elif problem.pairs and not (problem.cloud or options.fills_pairs):
        known = problem.pairs.known
    if problem.network:
        _check_without_matrix(data, options, int(Split.of(problem.network).sizes[0]))
    elif needs_pivots(problem, options):
        _check_without_matrix(data, options, size)
    else:
        limits.check_limits(replace(data, points=None), size, known, options)


def needs_pivots(problem: Problem, options: ModelOptions) -> bool:
    """Tell whether the shortest paths are too many for a matrix."""
    return options.shortest_paths and problem.size > _most_paths(problem)


def _most_paths(problem: Problem) -> int:
    return limits.most_paths(problem.is_graph or bool(problem.cloud or problem.table))


def _check_without_matrix(data: Data, options: ModelOptions, largest: int) -> None:
    solving = solver_options(options)
    whole = {f"include={name}": name not in WITHOUT_MATRIX for name in solving.include} | {
        "loss=robust": solving.loss == "robust",
        "`correction`": bool(solving.correction),
        "`origin`": solving.origin is not None,
    }
    if largest > ALL_PATHS:
        whole |= {
            f"method={solving.method}": solving.method not in ("auto", "classical"),
            f"transform={options.transform}": options.transform != "ratio",
            "`weights`": data.weights is not None,
        }
    if not (feature := next(filter(whole.get, whole), None)):
        return
    if largest > ALL_PATHS:
        raise LimitError(
            f"{feature} needs all shortest paths, and {largest:,} connected objects are too many for that. "
            "They are mapped by their paths to some pivots. Leave it out."
        )
    raise InputError(
        f"{feature} needs a connected graph, and this one falls apart. Leave it out, send one component, or "
        "join them with `missing_distance`.",
        field=feature.strip("`").partition("=")[0],
    )


def _selected_points(problem: Problem, run: Run) -> Problem:
    cloud, options = problem.cloud, problem.options
    assert cloud is not None
    neighbours = options.neighbours
    if neighbours and problem.size > ALL_PATHS:
        pairs: PairSet = nearest_points(cloud, neighbours, run)
        neighbours = None
    else:
        pairs = pairs_of(problem, run)
    pairs = near_pairs(pairs, options.max_distance, neighbours, run)
    problem = replace(problem, pairs=pairs, cloud=None, table=cloud, notices=list(problem.notices))
    check_gaps(problem)
    return problem


def completed(pairs: PairSet, options: ModelOptions, run: Run) -> PairSet:
    """Return `pairs` with the missing ones filled in by `shortest_paths` and `missing_distance`."""
    complete = pairs
    if options.shortest_paths:
        complete = Network.of(as_listed(pairs)).all_paths(run, run.require_time)
    if options.missing_distance is not None:
        complete = filled(complete, options.missing_distance, in_place=options.shortest_paths)
    return with_values(pairs, complete)
