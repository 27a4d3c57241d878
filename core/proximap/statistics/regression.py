"""The least-squares fit of columns of numbers on a map's axes, as in vegan's `envfit`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats

FLAT = 1e-12  # An axis shorter than this share of the longest holds only rounding.


def standardized(values: Floats, axis: int | None = 0) -> Floats:
    """Centre the columns, and scale their squares to sum to 1: each one's, or with `axis=None` all.

    A constant becomes zero.
    """
    moved = values / 2 - values[0] / 2  # This cannot overflow, and a far-off origin costs no digits.
    largest = np.abs(moved).max(axis=axis)
    moved /= np.where(largest, largest, 1)
    moved -= moved.mean(axis=0)
    moved /= np.where(largest, np.linalg.norm(moved, axis=axis), 1)
    return np.asarray(moved)


@dataclass(frozen=True)
class Axes:
    basis: Floats  # Orthonormal columns that span the centred map.
    inverse: Floats  # From coefficients on the basis to those on the map's own axes, up to a factor.

    @classmethod
    def of(cls, coordinates: Floats) -> Self:
        left, lengths, right = np.linalg.svd(standardized(coordinates, None), full_matrices=False)
        kept = lengths > FLAT * lengths[0]
        return cls(np.ascontiguousarray(left[:, kept]), right[kept] / lengths[kept, None])

    def explained(self, rows: Floats) -> Floats:
        """Return R² of the regression of each row of standardized values on the map's axes."""
        return np.asarray(np.minimum(np.square(rows @ self.basis).sum(axis=1), 1))

    def directions(self, rows: Floats) -> list[Floats | None]:
        """Return for each row the unit vector along which it rises fastest; None if it rises along none."""
        coefficients = rows @ self.basis
        slopes = coefficients @ self.inverse
        rises = np.linalg.norm(coefficients, axis=1) > FLAT
        slopes /= np.where(rises, np.linalg.norm(slopes, axis=1), 1)[:, None]
        return [slope if is_rising else None for slope, is_rising in zip(slopes, rises, strict=True)]
