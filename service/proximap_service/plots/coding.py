"""Turns a variable's values into colours and shapes."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from proximap import Variable
from proximap.arrays import Floats, Integers
from proximap.inputs.variables import category_of
from proximap_service.plots.style import COLOURS, FAINT, counted

MARKERS = ["o", "^", "s", "D", "v", "P", "*", "<"]
OTHER_MARKER, MISSING_MARKER = "h", "X"
MISSING_COLOUR = "#e9ebee"
# Viridis is safe for colour-blind readers and in grey print. Its palest end would be lost on white paper.
RAMP = colormaps["viridis"](np.linspace(0, 0.95, 128))
ALIKE = 1e-11  # Numbers that differ by a smaller share would have the same text on a colour bar.
NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?")
# Codes that count from the end of a palette.
OTHER, MISSING = -2, -1


@dataclass(frozen=True)
class Categories:
    """The largest categories of a variable. The rest are lumped together."""

    names: list[str]
    codes: Integers  # For each object: a place in `names`, OTHER or MISSING.
    others: int

    @classmethod
    def of(cls, variable: Variable, most: int) -> Self:
        cells: Sequence[str | None] = variable.categories or ()
        if variable.numbers is not None:
            cells = list(map(category_of, variable.numbers.tolist()))
        sizes = Counter(filter(None, cells))
        # In order of name, so that a category has one colour however the rows are sorted.
        largest = [name for name, _ in sizes.most_common(most)]
        names = sorted(largest, key=natural_key)
        places = {None: MISSING, "": MISSING} | {name: place for place, name in enumerate(names)}
        codes = np.fromiter((places.get(cell, OTHER) for cell in cells), np.int64, len(cells))
        return cls(names, codes, len(sizes) - len(names))

    def entries(self) -> dict[int, str]:
        """Return the legend's text for each code that is in use."""
        entries = dict(enumerate(self.names))
        if self.others:
            entries[OTHER] = counted(self.others, "other group")
        return entries | _missing_entry(self.codes)


@dataclass(frozen=True)
class Gradient:
    """Numbers as places in `RAMP`."""

    codes: Integers
    ticks: dict[str, float]  # Round values, and how far along the ramp they are.

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        known = ~np.isnan(numbers)
        codes = np.full(len(numbers), MISSING)
        if not known.any():
            return cls(codes, {})
        halves = numbers[known] / 2  # Their range cannot overflow.
        low, span = halves.min(), np.ptp(halves)
        if span <= ALIKE * np.abs(halves).max():
            codes[known] = len(RAMP) // 2
            return cls(codes, {f"{2 * low:.12g}": 0.5})
        codes[known] = np.round((halves - low) / span * (len(RAMP) - 1))
        size = 10.0 ** np.floor(np.log10(np.abs(halves).max()))
        locator = MaxNLocator(5, steps=[1, 2, 5, 10])
        rounded = np.array(locator.tick_values(2 * (low / size), 2 * (halves.max() / size)))
        shares = (rounded / 2 - low / size) / (span / size)
        within = np.abs(shares - 0.5) <= 0.5 + 1e-9
        texts = [f"{tick * size:.12g}".replace("-", "\N{MINUS SIGN}") for tick in rounded[within]]
        return cls(codes, dict(zip(texts, shares[within], strict=True)))

    def entries(self) -> dict[int, str]:
        return _missing_entry(self.codes)


def palette_of(coding: Categories | Gradient | None) -> Floats:
    """Return the RGBA colour of each code, with those of `OTHER` and `MISSING` last."""
    own = RAMP if isinstance(coding, Gradient) else to_rgba_array(COLOURS)
    return np.concatenate([own, to_rgba_array([FAINT, MISSING_COLOUR])])


def has_few_values(variable: Variable) -> bool:
    """Tell whether a variable has categories, or numbers few enough to stand for them, as study days do."""
    numbers = variable.numbers
    return numbers is None or len(np.unique(numbers[~np.isnan(numbers)])) <= len(MARKERS)


def _missing_entry(codes: Integers) -> dict[int, str]:
    return {MISSING: "(missing)"} if (codes == MISSING).any() else {}


def natural_key(name: str) -> tuple[float, str]:
    """Return a key that sorts numbers by value, and then texts, with `day 2` before `day 10`."""
    value = float(name) if NUMBER.fullmatch(name) else math.inf
    return value, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)
