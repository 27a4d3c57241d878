"""Data and options that have been checked against each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.fixed import Fixed
from proximap.errors import InputError
from proximap.inputs.containers import Variable
from proximap.inputs.matching import Objects
from proximap.inputs.tables import read_map
from proximap.options import ModelOptions, Options, solver_options
from proximap.pairs.base import PairSet
from proximap.pairs.cloud import Cloud
from proximap.pairs.network import Network
from proximap.pairs.preferences import Panel
from proximap.pairs.sources import Sources
from proximap.results import Notice, Reading


@dataclass(frozen=True)
class Problem:
    """Checked data with its options, as `prepare` returns it and `solve` and `score` take it."""

    size: int
    pairs: PairSet | None  # For points it is None, or holds only their `weights` and which are missing.
    cloud: Cloud | None
    options: ModelOptions
    notices: list[Notice]
    reading: Reading | None
    objects: Objects  # What other arguments are matched to, if they carry labels.
    checked: Mapping[str, Any] = field(default_factory=dict)  # The given fields that have a `read` function.
    is_graph: bool = False  # Whether the data is `edges`.
    components: Integers | None = None  # For `edges`: each node's connected component.
    sources: Sources | None = None  # If there are several, `pairs` are their pooled ones.
    skew: Floats | None = None  # For include=drift: (Δ − Δᵀ) / 2, and NaN where a way is missing.
    # These are set where options derive the pairs from the data's own:
    network: Network | None = None  # In place of `pairs`, if its paths have no single matrix.
    table: Cloud | None = None  # The points, once their distances are no longer the dissimilarities.
    measured: PairSet | None = None  # The pairs before their gaps were filled, kept for `significance`.
    is_derived: bool = False  # Whether `pairs` are final.
    panel: Panel | None = None  # In place of `pairs`, for `preferences`.

    def __post_init__(self) -> None:
        """Refuse parts whose sizes disagree, even in a hand-made problem: the kernels do not check bounds."""
        sizes = {part.size for part in (self.pairs, self.cloud, self.network) if part is not None}
        sizes |= {member.size for member in self.sources.members} if self.sources else set()
        sizes |= {self.panel.preferences.objects} if self.panel else set()
        # Only a solve starts from `initial`, and options that are not for one have no `dimensions`.
        initial = self.initial if isinstance(self.options, Options) else None
        shape = (self.size, solver_options(self.options).dimensions)
        if sizes != {self.size} or (initial is not None and np.shape(initial) != shape):
            raise InputError("The parts of this problem do not fit each other. Make it with `prepare`.")

    @property
    def labels(self) -> list[str] | None:
        return self.objects.labels

    @property
    def features(self) -> list[str] | None:
        """The names of the columns of `cloud.points`, which is the table as it was given."""
        return self.objects.features if isinstance(self.objects.features, list) else None

    @property
    def groups(self) -> list[str] | None:
        return self.checked.get("groups")

    @property
    def variables(self) -> list[Variable]:
        """The given variables, and `groups` as one more unless a variable has that name."""
        variables: list[Variable] = self.checked.get("variables", [])
        if self.groups is None or any(variable.name == "groups" for variable in variables):
            return variables
        return [*variables, Variable("groups", categories=[group or None for group in self.groups])]

    @property
    def initial(self) -> Floats | None:
        return self.checked.get("initial")

    @property
    def fixed(self) -> Fixed | None:
        return self.checked.get("fixed")

    @property
    def length(self) -> float:
        """Roughly the largest dissimilarity."""
        if self.panel:
            return self.panel.preferences.pairs.length
        return self.cloud.extent if self.cloud else cast(PairSet, self.network or self.pairs).length


def read_coordinates(given: Any, field: str, problem: Problem) -> Floats:
    coordinates = read_map(problem.objects.rows(given, field), field, problem.labels)
    if len(coordinates) != problem.size:
        raise InputError(f"`{field}` has {len(coordinates)} rows for {problem.size} objects.", field=field)
    if np.ptp(coordinates, axis=0).max() > 1e120 * problem.length:
        raise InputError(f"`{field}` is over 1e120 times the size of the data. Use one unit.", field=field)
    return coordinates
