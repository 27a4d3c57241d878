"""The field `fixed_from_job`: an earlier job's map gives the `fixed` positions."""

from dataclasses import replace

from proximap.errors import InputError
from proximap.inputs.fields import DataField
from proximap.inputs.labelled import Labelled
from proximap.inputs.unpacking import unpacked
from proximap.operations.declaration import Arguments, EarlierJob
from proximap.options import Options

NAME = "fixed_from_job"
FIXED_FROM_JOB = DataField(
    "job_id", "A succeeded job's id: each object whose label is in its result is fixed at its place there."
)


def fix_as_in(arguments: Arguments[Options], job: EarlierJob) -> Arguments[Options]:
    """The positions are copied, so the new job does not need the earlier one."""
    result, objects = job.result(), unpacked(replace(arguments.data, weights=None))[1]
    for labels, whose in ((result.labels, "That job's"), (objects.labels, "These")):
        if not labels:
            raise InputError(f"`{NAME}` matches objects by label. {whose} objects have none.", field=NAME)
    if (dimensions := result.coordinates.shape[1]) != arguments.options.dimensions:
        raise InputError(
            f"The map of `{NAME}` has {dimensions} dimensions. Set `dimensions` to that.", field=NAME
        )
    positions = Labelled(result.coordinates, result.labels or [])
    rows = objects.rows(positions, NAME, gaps=len(objects.labels or []))
    return replace(arguments, values={**arguments.values, "fixed": rows})
