"""A map's details as JSON, for a client that draws the map itself."""

from dataclasses import dataclass

import numpy as np

from proximap import Data, Embedding
from proximap.inputs.data import SOURCES
from proximap.results import Indices, VectorWithGaps, part
from proximap_service.plots.describing import axis_name, description_of
from proximap_service.plots.details import Details


@dataclass(frozen=True)
class VariableValues:
    """A variable's value for each object. Null is missing."""

    name: str = part("The variable's.")
    numbers: VectorWithGaps | None = part("Null for a variable of categories.")
    categories: list[str | None] | None = part("Null for a variable of numbers.")


@dataclass(frozen=True)
class EdgeEnds:
    """A graph's edges, as parallel arrays. Loops and edges without a length are left out."""

    first: Indices = part("One end, as a 0-based object.")
    second: Indices = part("The other end.")


@dataclass(frozen=True)
class MapDetails:
    """What the map plot takes from a job's data, beside its result."""

    data_field: str = part("The field that held the data, such as `distances`, `points` or `edges`.")
    variables: list[VariableValues] = part("In the objects' order.")
    edges: EdgeEnds | None = part("For `edges`.")
    fixed: Indices = part("The objects that were held in place, 0-based.")
    axes: list[str] = part("Each dimension's name, such as `PCoA 1 (36.37%)`.")
    description: list[str] = part("The facts of the subtitle: method, preprocessing, size and fit.")


def listed(embedding: Embedding, details: Details, data: Data) -> MapDetails:
    dimensions = range(embedding.coordinates.shape[1])
    return MapDetails(
        data_field=next(name for name in SOURCES if getattr(data, name) is not None),
        variables=[VariableValues(each.name, each.numbers, each.categories) for each in details.variables],
        edges=EdgeEnds(*details.edge_ends()) if details.edges else None,
        fixed=np.flatnonzero([] if details.is_fixed is None else details.is_fixed),
        axes=[axis_name(embedding, details.shares, column) for column in dimensions],
        description=description_of(embedding, details.has_points),
    )
