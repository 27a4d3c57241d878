"""The operation `align`: turning a map to match known positions, by Procrustes analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.declaring import Declared, option
from proximap.doubts import warning_of_doubts
from proximap.errors import InputError
from proximap.inputs.fields import DataField
from proximap.inputs.labelled import Labelled, labelled
from proximap.inputs.matching import Objects
from proximap.inputs.memory import text_bytes
from proximap.inputs.names import check_count, check_labels, read_names
from proximap.inputs.positions import read_positions
from proximap.inputs.tables import read_map
from proximap.operations.declaration import Arguments, Cost, Operation
from proximap.options import MOST_PERMUTATIONS, MOST_SEED
from proximap.orientation import spans
from proximap.results import Alignment, Notice
from proximap.runtime.run import Listener, Run
from proximap.statistics.permuting import Permutations, permutation_bytes
from proximap.statistics.procrustes import ProcrustesFit, protest


@dataclass(frozen=True, kw_only=True)
class AlignmentOptions(Declared):
    scaling: bool = option(True, "Whether the map may change size.")
    reflection: bool = option(True, "Whether the map may be mirrored.")
    permutations: int | None = option(
        None, "How many orders of the rows to try, for the p of `correlation`.", ge=0, le=MOST_PERMUTATIONS
    )
    seed: int = option(0, "For `permutations`: one seed gives one answer.", ge=0, le=MOST_SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed and self.permutations is None:
            raise InputError("`seed` applies only with `permutations`.", field="seed")


@warning_of_doubts
def align(
    coordinates: Any,
    target: Any,
    *,
    labels: Any = None,
    target_labels: Any = None,
    threads: int | None = None,
    progress: Listener | None = None,
    **given: Any,
) -> Alignment:
    """Fit a map to `target` by least squares, as scale · coordinates · rotation + translation.

    Args:
        coordinates: The map to move, or a result. What is returned has its order.
        target: The true positions. A row is None or all NaN where one is not known. If both arguments carry
            labels, rows are matched by them, and `target` may lack some.
        labels: Names for the rows of `coordinates`, in place of any that it carries.
        target_labels: Likewise for `target`.
        threads: The most cores to use for `permutations`.
        progress: Called often with a `Progress`. It cancels the call by raising.
        given: The options `scaling` and `reflection`, both true by default, `permutations` and `seed`.
    """
    options = AlignmentOptions.parse(given)
    points, objects = _read_source(coordinates, labels)
    wanted = _read_target(_matched(target, target_labels, objects, len(points)), points.shape)
    known = ~np.isnan(wanted[:, 0])
    source, truth = points[known], wanted[known]
    motion = ProcrustesFit.onto(truth, source, scaling=options.scaling, reflection=options.reflection)
    if not motion.scale * float(np.abs(points).max()) < 1e150:
        raise InputError("The map would grow too large to compute with.", field="coordinates")
    moved = motion(points)
    residuals = np.linalg.norm(moved - wanted, axis=1)
    with Run(threads, progress) as run:
        permutations = Permutations(options.permutations or 0, options.seed, np.zeros(len(source), np.int64))
        correlation, p = protest(source, truth, permutations, run)
    return Alignment(
        coordinates=moved,
        labels=objects.index if isinstance(objects.index, list) else None,
        **vars(motion),
        rmse=float(np.sqrt(np.mean(residuals[known] ** 2))),
        residuals=residuals,
        correlation=correlation,
        p=p,
        warnings=[] if spans(source) and spans(truth) else [_mirror_notice(*source.shape)],
    )


def _mirror_notice(count: int, dimensions: int) -> Notice:
    message = (
        f"The {count} known positions do not span {dimensions} dimensions, so a mirror image "
        "fits as well. Give more, and not all in a line or plane."
    )
    return Notice("mirror_ambiguous", message)


def _read_source(coordinates: Any, labels: Any) -> tuple[Floats, Objects]:
    found = labelled(coordinates, "coordinates")
    points = read_map(found.values if found else coordinates, "coordinates")
    if labels is None:
        return points, Objects(index=found.rows if found else None)
    check_labels(names := read_names(labels, "labels") or [], len(points))
    return points, Objects(index=names)


def _matched(target: Any, labels: Any, objects: Objects, size: int) -> Any:
    if labels is not None:
        if not isinstance(objects.index, list):
            raise InputError("`target_labels` are matched with `labels`. Give those too.", field="labels")
        found = labelled(target, "target")
        rows = read_positions(found.values if found else target, "target")
        check_count(names := read_names(labels, "target_labels") or [], "target_labels", len(rows))
        target = Labelled(rows, names)
    return objects.rows(target, "target", gaps=size)


def _read_target(target: Any, shape: tuple[int, ...]) -> Floats:
    if np.isnan(wanted := read_positions(target, "target")).all():
        raise InputError("`target` has no known position.", field="target")
    if wanted.shape != shape:
        raise InputError(
            f"`target` is {len(wanted)} × {wanted.shape[1]}, but `coordinates` is {shape[0]} × {shape[1]}. "
            "Give null for each row that is not known, or give `labels` and `target_labels`.",
            field="target",
        )
    return wanted


def _cost(arguments: Arguments[AlignmentOptions]) -> Cost:
    coordinates = arguments.values["coordinates"]
    size, count = getattr(coordinates, "size", 0), arguments.options.permutations or 0
    # Working copies, and the result as JSON.
    memory = 112 * size + text_bytes(arguments.values.get("labels")) + permutation_bytes(size, count)
    return Cost(memory, work=size + 10 * count * (size + 100))


ALIGN = Operation(
    name="align",
    noun="alignment",
    summary="Turn, move and scale a map onto known positions (Procrustes).",
    request_summary="A map, and where its objects belong.",
    fields={
        "coordinates": DataField("table", "The map to move, one row per object.", required=True),
        "target": DataField(
            "partial_table", "The true positions; a row is null if it is not known.", required=True
        ),
        "labels": DataField("strings", "A unique name for each row of `coordinates`."),
        "target_labels": DataField(
            "strings",
            "Names for the rows of `target`, which are then matched with `labels`, and may be fewer.",
        ),
    },
    unnamed=("coordinates",),
    options=AlignmentOptions,
    result=Alignment,
    cost=_cost,
    run=lambda arguments, threads, progress: align(
        **arguments.values, **vars(arguments.options), threads=threads, progress=progress
    ),
)
