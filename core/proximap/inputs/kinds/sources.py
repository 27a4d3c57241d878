"""The data field `sources`. Each is read as a matrix or a list of pairs is, and then scaled."""

import re
from dataclasses import replace

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs import limits
from proximap.inputs.arrangements import Arrangement, read_rows
from proximap.inputs.data import Data
from proximap.inputs.derived import completed
from proximap.inputs.kinds.dissimilarities import DISSIMILARITIES, size_of
from proximap.inputs.matching import Objects
from proximap.inputs.names import check_labels
from proximap.inputs.pair_forms import CheckedPairs
from proximap.inputs.pairwise.listed import read_pairs
from proximap.inputs.pairwise.matrix import MatrixReader
from proximap.inputs.pairwise.suspicion import check_direction
from proximap.inputs.problem import Problem
from proximap.inputs.source_forms import PlainSources, unpack_sources
from proximap.inputs.table_forms import read_labels
from proximap.inputs.tasks import pairs_of
from proximap.inputs.values import Dissimilarities
from proximap.objectives.base import Scored
from proximap.objectives.model import Model
from proximap.objectives.sources import ThreeWay
from proximap.objectives.views import Views
from proximap.options import ModelOptions, Options, ReadingOptions, solver_options
from proximap.pairs.base import PairSet, is_sparse
from proximap.pairs.listed import Listed, as_dense, as_listed
from proximap.pairs.selection import near_pairs
from proximap.pairs.sources import Sources, pooled, standardized
from proximap.results import Notice
from proximap.runtime.run import Run
from proximap.solvers import sources
from proximap.solvers.flatness import solve_guarded
from proximap.solvers.sources.weights import views_of
from proximap.solvers.task import Task


def _unpack(data: Data) -> tuple[Data, Objects]:
    labels = read_labels(data.labels)[0]
    given, objects = unpack_sources(data.sources, data.source_labels, labels, data.weights)
    return replace(data, sources=given, source_labels=given.labels, labels=objects.labels), objects


def _size(data: Data, options: ReadingOptions) -> int:
    first = data.sources.members[0]
    return (
        first.size if isinstance(first, CheckedPairs) else size_of(Data(first, labels=data.labels), options)
    )


def _most_pairs(data: Data, size: int, options: ModelOptions) -> int:

    whole = len(data.sources.members) * size * (size - 1) // 2
    return min(
        whole if options.missing_distance is not None else data.sources.most_pairs, whole, limits.LISTED_PAIRS
    )


def _memory(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate the bytes of a solve of several sources.

    It holds their lists, the pooled pairs and their search, and the weights in each descent and as JSON.
    """
    count, known = len(data.sources.members), _most_pairs(data, size, options)
    pooled, dimensions = min(known, size * (size - 1) // 2), solver_options(options).dimensions
    matrices = 0 if is_sparse(size, pooled) else 48 * size**2
    per_source = 20_000 + 40 * size + 100 * dimensions**2
    parameters = size + count * (dimensions if options.differences == "idioscal" else 1)
    per_pair = 100 if options.transform == "ratio" else 200
    return per_pair * known + 200 * pooled + matrices + count * per_source + 2000 * parameters * dimensions


def _work(data: Data, size: int, options: ModelOptions) -> int:
    """Estimate one iteration's work, in visits to a pair of a matrix. A pair in a list costs ten."""
    listed = _most_pairs(data, size, options) + 100 * len(data.sources.members)
    return DISSIMILARITIES.work(data, size, options) + 10 * listed


def _read(data: Data, objects: Objects, options: ModelOptions, overwrite: bool, run: Run) -> Problem:
    """Check and scale each source, and return a problem whose `pairs` are the pooled ones."""
    given: PlainSources = data.sources
    _refuse_what_cannot_apply(data, options)
    check_labels(objects.labels, size := _size(data, options))
    if options.missing_distance is not None:
        limits.check_source_pairs(len(given.members) * (size * (size - 1) // 2))
    members, ceilings, has_zero_diagonal, known = [], set(), False, 0
    notices: dict[str, Notice] = {}
    for index in range(len(given.members)):
        own: list[Notice] = []
        try:
            found = _read_one(given, index, size, objects.labels, options, own, run)
            members.append(_standardized(_derived(found.pairs, options, run)))
        except InputError as error:
            raise _in_source(error, given, index) from None
        limits.check_source_pairs(known := known + members[-1].known)
        ceilings.add(found.ceiling)
        has_zero_diagonal |= found.has_zero_diagonal
        for notice in own:
            notices.setdefault(notice.code, replace(notice, message=_about(notice.message, given, index)))
    listed, ceiling = pooled(members), ceilings.pop() if len(ceilings) == 1 else None
    whole = Dissimilarities(listed if listed.is_sparse else as_dense(listed), ceiling, has_zero_diagonal)
    # One source's noise can look like the wrong direction, so all are tested together.
    warnings = [
        *notices.values(),
        *check_direction(whole, Arrangement("condensed", size), options, data),
    ]
    problem = Problem(size, whole.pairs, None, whole.resolving(options), warnings, data.reading, objects)
    return replace(problem, is_derived=True, sources=Sources(given.labels, members))


def _refuse_what_cannot_apply(data: Data, options: ModelOptions) -> None:
    solving = solver_options(options)
    for field, is_given, reason in (
        (
            "method",
            solving.method != "auto",
            "which only method=auto fits. Leave it out, or send their mean as `distances`",
        ),
        (
            "fixed",
            data.fixed is not None,
            "whose map has no unit, as each is scaled. Align the map afterwards",
        ),
        ("loss", solving.loss != "squared", "whose own `stress1` says which of them fit badly. Leave it out"),
        ("shortest_paths", options.shortest_paths, "which fill in each other's gaps. Leave it out"),
    ):
        if is_given:
            what = f"{field}={getattr(solving, field)}" if field in ("method", "loss") else f"`{field}`"
            raise InputError(f"{what} does not apply to `sources`, {reason}.", field=field)


def _read_one(
    given: PlainSources,
    index: int,
    size: int,
    labels: list[str] | None,
    options: ModelOptions,
    notices: list[Notice],
    run: Run,
) -> Dissimilarities:
    member, weights = given.members[index], given.weights[index]
    if isinstance(member, CheckedPairs):
        return read_pairs(member, size, labels, weights, options, notices)
    table, arrangement = read_rows(member, None if labels is None else len(labels), options)
    if arrangement.size != size:
        raise InputError(
            f"It has {arrangement.size:,} objects, and the first has {size:,}. Give each source all objects, "
            "with null for those that it lacks."
        )
    return MatrixReader(arrangement, labels, options, False, notices, run).read("distances", table, weights)


def _derived(pairs: PairSet, options: ModelOptions, run: Run) -> Listed:
    near = near_pairs(pairs, options.max_distance, options.neighbours, run)
    return as_listed(completed(near, options, run) if options.fills_pairs else near)


def _standardized(pairs: Listed) -> Listed:
    if not pairs.norm:
        fault = (
            "All its dissimilarities are zero, so it cannot be scaled"
            if pairs.known
            else "It has no known pair"
        )
        raise InputError(f"{fault}. Leave it out.")
    return standardized(pairs)


def _in_source(error: InputError, given: PlainSources, index: int) -> InputError:
    is_about_values = error.field in (None, "distances", "pairs")
    cell = (int(given.entries[index][error.cell[0]]), 2) if given.entries and error.cell else None
    return type(error)(
        _about(str(error), given, index), field="sources" if is_about_values else error.field, cell=cell
    )


def _about(message: str, given: PlainSources, index: int) -> str:
    """Reword a message about one matrix or list, so that it names the source and its cells in `sources`."""

    def entry(found: re.Match[str]) -> str:
        return f"`{'weights' if found[1] == 'weights' else 'sources'}`[{given.entries[index][int(found[2])]}]"

    if given.entries:
        message = re.sub(r"^`(pairs\.distance|weights)`\[(\d+)\]", entry, message)
    message = message.replace("`distances`", f"`sources`[{index}]", 1)
    return f"In the source {quoted(given.labels[index])}: {message}"


def _objective(problem: Problem, dimensions: int) -> ThreeWay:
    assert problem.sources is not None
    return ThreeWay.of(problem.sources, problem.options, dimensions)


def _task(problem: Problem, options: Options, run: Run) -> Task:
    objective = _objective(problem, options.dimensions)
    views, model = Views(objective, objective.identities), Model(pairs_of(problem, run))
    return Task(problem.size, options, model, views, None, problem.initial, sources=objective)


def _scored(problem: Problem, coordinates: Floats, run: Run) -> Scored:
    """Return what `coordinates` are scored against, with the source weights that suit them best."""
    return views_of(_objective(problem, coordinates.shape[1]), coordinates, run)


SOURCES = replace(
    DISSIMILARITIES,
    field="sources",
    part="sources",
    unpack=_unpack,
    size=_size,
    memory=_memory,
    work=_work,
    read=_read,
    task=_task,
    solve=lambda solver, task, run: solve_guarded(sources.solve, task, run),
    scored=_scored,
)
