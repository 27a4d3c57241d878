"""A result as one map plot sees it: the plotted axes, and the variables that the options name."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import cast

import numpy as np

from proximap import Embedding, InputError, Variable
from proximap.arrays import Floats, Integers
from proximap.errors import quoted
from proximap.inputs.design import strata_of, without_objects
from proximap.inputs.variables import category_of
from proximap.results import VariableFit
from proximap_service.plots.coding import MARKERS, Categories, Gradient, has_few_values
from proximap_service.plots.details import Details
from proximap_service.plots.options import NONE, MapOptions
from proximap_service.plots.style import COLOURS

GROUPS = "groups"


@dataclass(frozen=True)
class Scene:
    embedding: Embedding
    options: MapOptions
    details: Details

    @property
    def size(self) -> int:
        return len(self.embedding.coordinates)

    @cached_property
    def columns(self) -> list[int]:
        return self.options.axes(self.embedding.coordinates.shape[1])

    @cached_property
    def points(self) -> Floats:
        return self.on_axes(self.embedding.coordinates)

    def on_axes(self, coordinates: Floats) -> Floats:
        """Positions on the plotted axes. A map of one dimension lies at height 0."""
        points = np.zeros((2, len(coordinates)))
        points[: len(self.columns)] = coordinates.T[self.columns]
        return points.T

    def name_of(self, index: int) -> str:
        """Return an object's label, or else its number from 1."""
        return self.embedding.labels[index] if self.embedding.labels else f"Object {index + 1}"

    @property
    def radius(self) -> float:
        """Of a dot, in points."""
        return float(np.clip(20 / self.size ** (1 / 3), 1, 3.5))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        named = {variable.name: variable for variable in self.details.variables}
        return named if self.groups is None else {GROUPS: self.groups} | named

    def variable(self, name: str, option: str) -> Variable | None:
        """None if the option says `none`."""
        if name in self.variables or name == NONE:
            return self.variables.get(name)
        near = get_close_matches(name[:60], self.variables, 1)
        advice = f"Did you mean {quoted(near[0])}?" if near else "Send it in `variables`, with the data."
        raise InputError(f"`{option}` names {quoted(name)}, which is no variable. {advice}", field=option)

    def tested(self, variable: Variable) -> Variable:
        """Return a variable without the objects that take no part in tests."""
        is_shallow = self.details.is_shallow
        return variable if is_shallow is None else without_objects(variable, is_shallow)

    @cached_property
    def strata(self) -> Integers:
        return strata_of(self.variables.values(), self.embedding.options.strata, self.size)

    @cached_property
    def colour_variable(self) -> Variable | None:
        if self.options.colour is not None:
            return self.variable(self.options.colour, "colour")
        # `group_column` copies a variable into `groups`. The original has the name, and the numbers.
        return next(filter(self._is_groups, self.details.variables), self.groups)

    @cached_property
    def colour_fit(self) -> VariableFit | None:
        """The result's tests of the variable that gives the colours."""
        variable = self.colour_variable
        if variable is None or self.variables[variable.name] is not variable:
            return None  # There is none, or another variable has taken the name `groups`.
        fits = {fit.name: fit for fit in self.embedding.variables or ()}
        fit = fits.get(variable.name)
        if fit and fit.direction is not None and isinstance(self.colouring, Categories):
            # Earlier releases fitted a numeric `group_column` as a line, and its categories as `groups`.
            return fits.get(GROUPS) if self.variables[GROUPS] is self.groups else None
        return fit

    @cached_property
    def colouring(self) -> Categories | Gradient | None:
        if (variable := self.colour_variable) is None:
            return None
        are_groups = self.options.colour is None and has_few_values(variable)
        kind = self.options.colour_as or ("categories" if are_groups else "numbers")
        if variable.numbers is None or kind == "categories":
            return Categories.of(variable, len(COLOURS))
        return Gradient.of(variable.numbers)

    @cached_property
    def shape_variable(self) -> Variable | None:
        variable = None if self.options.shape is None else self.variable(self.options.shape, "shape")
        if variable and not has_few_values(variable):
            raise InputError(
                f"{quoted(variable.name)} has over {len(MARKERS)} different numbers, too many for `shape`. "
                "Use it as `colour`.",
                field="shape",
            )
        return variable

    @cached_property
    def shaping(self) -> Categories | None:
        return Categories.of(self.shape_variable, len(MARKERS)) if self.shape_variable else None

    def has_plane(self, option: str) -> bool:
        """Whether two axes are plotted. If not, an option that asks for what needs two is refused."""
        if len(self.columns) < 2 and getattr(self.options, option) not in (None, 0, (), (NONE,)):
            raise InputError(f"`{option}` needs a map of two dimensions or more.", field=option)
        return len(self.columns) == 2

    @cached_property
    def groups(self) -> Variable | None:
        groups = cast("list[str | None] | None", self.embedding.groups)
        return Variable(GROUPS, categories=groups) if groups else None

    def _is_groups(self, variable: Variable) -> bool:
        cells = variable.categories if variable.numbers is None else map(category_of, variable.numbers)
        groups = self.embedding.groups
        return bool(groups) and all(
            (cell or "") == group for cell, group in zip(cells or (), groups or (), strict=True)
        )
