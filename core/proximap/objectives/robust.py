"""The robust (Cauchy) loss, Σw·c²·log(1 + (e/c)²): its scale, and the pairs that it sets aside.

The loss is about Σw·e² for small errors, and hardly grows for large ones. Unless it is given, c is a multiple
of the median absolute residual.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.constraints.fixed import free_coordinates
from proximap.objectives.model import Model
from proximap.objectives.stress import in_map_units
from proximap.objectives.transformed import Transformed
from proximap.pairs.listed import in_best_form
from proximap.results import Outliers
from proximap.runtime.layout import by_object
from proximap.runtime.run import Run, blocks

TUNING = 2.385 / 0.6745  # c over the median residual, for 95% efficiency under normal noise.
FINEST = 1e-7  # The smallest estimate of c, over the typical dissimilarity. Exact data would give zero.
SAMPLE, MOST_LISTED = 10_000, 5000


@dataclass(frozen=True)
class RobustFit:
    scale: float  # c, in map units.
    transformed: Transformed | None  # The transform, on pairs that weigh as much as they are trusted.


def losses(errors: Floats, scale: float) -> Floats:
    """Return the Cauchy loss of each error. An infinite `scale` gives the squared errors."""
    return np.square(errors) if np.isinf(scale) else scale**2 * np.log1p(np.square(errors / scale))


def trust_in(errors: Floats, scale: float) -> Floats:
    """Return the weights 1 / (1 + (e/c)²), under which least squares has the robust loss's gradient."""
    return np.asarray(1 / (1 + np.square(errors / scale)))


def under_loss(model: Model, scale: float, last: Model, points: Floats) -> Model:
    """Return the model to minimise in the next round of a robust fit at this `scale`.

    A transform is a least-squares fit, so its pairs are reweighted by their errors under `last`.
    """
    if not (model.transformed and last.transformed):
        return replace(model, pairs=replace(model.pairs, loss_scale=scale))  # type: ignore[type-var]
    pairs = model.transformed.pairs
    trusted = replace(pairs, weights=pairs.weigh(trust_in(_errors_under(last.transformed, points), scale)))
    return replace(model, pairs=in_best_form(trusted), transformed=replace(model.transformed, pairs=trusted))


def estimated_scale(model: Model, points: Floats, run: Run) -> float:
    """Estimate the robust loss's scale c from the median residual.

    As many of the smallest residuals as the map could fit exactly are left out.
    """
    pairs, size = model.pairs, model.transformed.fit(points).size if model.transformed else 1.0
    first, second, values, disparities = model.objective.sample(points, SAMPLE, run)
    distances = np.linalg.norm(points[:, first] - points[:, second], axis=0)
    errors = np.abs(distances - disparities / pairs.length) * size
    freedom = free_coordinates(pairs.size, len(points), model.fixed)
    middle = np.quantile(errors, 0.5 + 0.5 * np.clip(freedom / pairs.known, 0, 0.8))
    typical = np.median(values[values > 0]) / pairs.length if values.any() else 1.0
    return float(max(TUNING * middle, FINEST * typical))


def errors_of(model: Model, points: Floats) -> Floats:
    """Return each pair's residual d − δ̂, in the order of `model.listed`."""
    if model.transformed:
        return _errors_under(model.transformed, points)
    pairs = model.listed
    return np.asarray(np.linalg.norm(points[:, pairs.first] - points[:, pairs.second], axis=0) - pairs.scaled)


def _errors_under(transformed: Transformed, points: Floats) -> Floats:
    distances, disparities, size = transformed.fit(points)
    return (distances - disparities) * size


def outliers_of(model: Model, scale: float, coordinates: Floats, run: Run) -> Outliers:
    """Return the pairs whose residual exceeds twice `scale`, worst first.

    `scale` is in map units. `coordinates` and the result are in the input's units.
    """
    points = in_map_units(coordinates, length := model.pairs.length)
    ends, errors = np.empty((2, 0), np.int64), np.empty(0)
    for first, second, found in _beyond(2 * scale, model, points):
        run.report()
        ends, errors = np.hstack([ends, np.sort([first, second], axis=0)]), np.append(errors, found)
        worst = np.argsort(-np.abs(errors), kind="stable")[:MOST_LISTED]
        ends, errors = ends[:, worst], errors[worst]
    return Outliers(scale * length, ends[0].copy(), ends[1].copy(), errors * length)


def _beyond(bound: float, model: Model, points: Floats) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Yield the pairs whose error exceeds `bound`, with that error.

    A matrix is read in blocks, not listed.
    """
    if model.transformed or model.pairs.is_sparse:
        listed, errors = model.listed, errors_of(model, points)
        large = np.abs(errors) > bound
        yield listed.first[large].astype(np.int64), listed.second[large].astype(np.int64), errors[large]
        return
    coordinates = by_object(points, model.pairs.size)
    for top, bottom in blocks(len(coordinates), len(coordinates), 2e6):
        errors = scipy.spatial.distance.cdist(coordinates[top:bottom], coordinates[:bottom])
        errors -= model.pairs.rows(np.arange(top, bottom))[:, :bottom]
        rows, columns = np.nonzero(np.tril(np.abs(errors) > bound, top - 1))
        yield rows + top, columns, errors[rows, columns]
