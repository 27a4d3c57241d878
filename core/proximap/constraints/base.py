"""The interface between the solvers and a constraint on the map."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.orientation import centred
from proximap.results import ConstraintFit


class Constraint(ABC):
    """The maps that are allowed, as a function of free parameters. Maps have a row for each object.

    A descent moves the parameters. The search maps the data under a weaker constraint first, and starts from
    that map. The defaults suit a constraint that has no position or unit of its own.
    """

    # Whether the constraint only pins the `held` objects, which the compiled descent can enforce.
    only_holds: ClassVar[bool] = False

    @abstractmethod
    def parameters_of(self, coordinates: Floats) -> Floats:
        """Return the parameters of an allowed map near `coordinates`."""

    @abstractmethod
    def coordinates_of(self, parameters: Floats) -> Floats:
        """Return the map that the parameters stand for."""

    @abstractmethod
    def gradient_by(self, parameters: Floats, gradient: Floats) -> Floats:
        """Convert a gradient with respect to the coordinates into one with respect to the parameters."""

    def curvatures(self, parameters: Floats, weight_sums: Floats) -> Floats:
        """Estimate how sharply stress curves along each parameter. For a free coordinate that is its Σw."""
        return weight_sums[:, None]

    def penalty(self, coordinates: Floats, weight_sums: Floats) -> tuple[float, Floats | float]:
        """Return the penalty that is added to an allowed map's stress, and half the penalty's gradient."""
        return 0.0, 0.0

    def aligned(self, coordinates: Floats, groups: Integers, resizes: bool) -> Floats:
        """Shift and turn a free map so that it comes nearest to being allowed.

        Each of its connected `groups` may move by itself. With `resizes` the map may also change its size.
        """
        return centred(coordinates)

    def in_frame(self, origin: Floats | float, length: float) -> Self:
        """Return the constraint for coordinates that start at `origin` and count in units of `length`."""
        return self

    def merged(self, places: Integers) -> Self:
        """Return the constraint for one object at each place, where some objects must share theirs."""
        return self

    def posed(self, coordinates: Floats) -> Floats:
        """Turn an allowed map into the standard pose, as far as the constraint leaves that open."""
        return coordinates

    def summary(self, coordinates: Floats) -> ConstraintFit | None:
        """Return the `ConstraintFit` that a result reports, or None if there is nothing to report."""
        return None

    @property
    def held(self) -> np.ndarray | None:
        """For each object, whether it has only one allowed place; or None if none is held."""
        return None

    @property
    def limits(self) -> Floats | None:
        """The lowest and the highest value in each column of the parameters, as two rows; or None."""
        return None

    @property
    def moves_singly(self) -> bool:
        """Whether an object that is not held may go anywhere within `limits`, whatever the others do."""
        return False

    @property
    def relaxed(self) -> "Constraint | None":
        """The weaker constraint under which the data is mapped first."""
        return None

    def images(self, coordinates: Floats) -> list[Floats]:
        """Return other starts that an aligned map suggests, and that a descent from it could not reach."""
        return []

    def nearest(self, coordinates: Floats) -> Floats:
        """Return an allowed map near `coordinates`."""
        return self.coordinates_of(self.parameters_of(coordinates))
