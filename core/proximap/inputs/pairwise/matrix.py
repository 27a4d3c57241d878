"""Checking and completing a matrix of distances and its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs import values as rules
from proximap.inputs.arrangements import Arrangement, read_alike
from proximap.inputs.containers import Rows
from proximap.inputs.pairwise.asymmetry import NOTABLE, asymmetric_share, notice_of_asymmetry
from proximap.inputs.pairwise.gaps import notices_of_blanks
from proximap.inputs.pairwise.square import SquareMatrix, Summary
from proximap.inputs.tables import find_cell, name_of
from proximap.inputs.values import ROUNDING
from proximap.options import ReadingOptions
from proximap.pairs.dense import Dense
from proximap.results import Notice
from proximap.runtime.run import Run, blocks

SAMPLED_CELLS = 250_000  # Enough to estimate the share of asymmetry.


@dataclass
class MatrixReader:
    arrangement: Arrangement
    labels: Sequence[str] | None
    options: ReadingOptions
    overwrite: bool
    notices: list[Notice]
    run: Run

    def read(self, field: str, table: Floats | Rows, given_weights: Any) -> rules.Dissimilarities:
        matrix = self._matrix(field, table)
        self._recode(matrix)
        if self.options.ignore_diagonal:
            np.fill_diagonal(matrix.own(), np.nan)
        weights = None if given_weights is None else self.read_weights(given_weights, table)
        if weights is not None:
            self._leave_out_weightless(matrix, weights)
        summary, diagonal = matrix.summarize(), matrix.values.diagonal().copy()
        scale = max(summary.largest, -summary.lowest)
        if np.isinf(diagonal).any():
            raise matrix.fault(index := int(np.isinf(diagonal).argmax()), index, rules.INFINITE)
        rules.check_triangle(scale, self.options)
        if self.options.reads_similarities:
            scale = max(scale, rules.largest_of(diagonal))
        else:
            self._check_distances(matrix, summary, diagonal, scale)
        skew = None
        if "drift" in getattr(self.options, "include", ()):
            skew = self._skew(matrix, summary, diagonal)
        elif self.options.symmetrize and summary.asymmetry > ROUNDING * scale:
            self._warn_of_asymmetry(matrix, summary, diagonal)
        summary = matrix.symmetrize(summary, scale, self.options.symmetrize, self.notices)
        ceiling = None
        if self.options.reads_similarities:
            if (is_wrong := rules.is_no_self_correlation(diagonal, self.options)).any():
                raise matrix.fault(index := int(is_wrong.argmax()), index, rules.NOT_ONE)
            np.fill_diagonal(matrix.own(), np.nan)
            ceiling = rules.convert_similarities(matrix.values, diagonal, self.options, matrix.refuse)
            summary = matrix.summarize()
        self._warn_of_blanks(matrix, weights, int(summary.both_known))
        pairs = Dense.of(
            matrix.values, summary.largest, int(summary.both_known), weights.values if weights else None
        )
        return rules.Dissimilarities(pairs, ceiling, rules.is_zero(diagonal, scale), skew)

    def read_weights(self, given: Any, model: Floats | Rows) -> SquareMatrix:
        """Return a symmetric copy of the weights, with NaN where none was given and zero on the diagonal."""
        matrix = self._matrix("weights", read_alike(given, "weights", model))
        summary = matrix.summarize()
        if summary.lowest < 0:
            matrix.refuse(lambda block: block < 0, rules.NEGATIVE_WEIGHT)
        matrix.symmetrize(summary, summary.largest, self.options.symmetrize, self.notices)
        np.fill_diagonal(matrix.own(), 0)
        return matrix

    def _matrix(self, field: str, table: Floats | Rows) -> SquareMatrix:
        values = self.arrangement.square(table, self.run)
        owned = values is not table or (self.overwrite and values.flags.writeable)
        matrix = SquareMatrix(field, values, owned, self.arrangement, self.labels, self.run)
        if self.options.triangle:
            matrix.keep_triangle(self.options.triangle)
        return matrix

    def _recode(self, matrix: SquareMatrix) -> None:
        if self.options.missing_values or self.options.negatives:
            values, zeros = matrix.own(), np.flatnonzero(matrix.values.diagonal() == 0)
            self.run.map(
                lambda rows: rules.recode(values[slice(*rows)], self.options),
                blocks(len(values), len(values)),
            )
            values[zeros, zeros] = 0  # Keep a zero diagonal, even if 0 is in `missing_values`.

    def _check_distances(
        self, matrix: SquareMatrix, summary: Summary, diagonal: Floats, scale: float
    ) -> None:
        exceeds = rules.largest_of(np.abs(diagonal)) > ROUNDING * scale
        if exceeds and rules.diagonal_must_be_zero(diagonal, summary.largest, self.options):
            index = int(np.nanargmax(np.abs(diagonal)))
            raise matrix.fault(index, index, rules.NOT_ZERO if diagonal[index] > 0 else rules.NEGATIVE)
        if summary.lowest < 0:
            matrix.refuse(lambda block: block < 0, rules.NEGATIVE)

    def _warn_of_blanks(self, matrix: SquareMatrix, weights: SquareMatrix | None, known: int) -> None:
        """Warn of missing pairs, but not of those that were given no weight."""
        wanted = total = len(matrix.values) * (len(matrix.values) - 1) // 2
        if weights and known < total:
            parts = (weights.values[slice(*rows)] for rows in blocks(*weights.values.shape))
            wanted = sum(int(np.count_nonzero(part > 0)) for part in parts) // 2
        self.notices.extend(notices_of_blanks(wanted - known, total, self.options))

    def _warn_of_asymmetry(self, matrix: SquareMatrix, summary: Summary, diagonal: Floats) -> None:
        if summary.blank_triangle(self.arrangement.size):
            return
        size = self.arrangement.size
        rows = np.linspace(0, size - 1, min(size, SAMPLED_CELLS // size + 1)).round().astype(int)
        ways = np.stack([matrix.values[rows], matrix.values[:, rows].T])
        ways[:, np.arange(len(rows)), rows] = np.nan
        if (share := asymmetric_share(*self._converted(ways, summary, diagonal))) >= NOTABLE:
            i, j = matrix.worst_pair(summary.asymmetry)
            names = f"{name_of(i, self.labels)} and {name_of(j, self.labels)}"
            self.notices.append(notice_of_asymmetry(share, names, matrix.values[i, j], matrix.values[j, i]))

    def _skew(self, matrix: SquareMatrix, summary: Summary, diagonal: Floats) -> Floats | None:
        """Return half the difference between the two ways round, or None if only one way was given."""
        is_whole = self.arrangement.form == "square" and summary.both_known
        if not is_whole or summary.blank_triangle(self.arrangement.size):
            return None
        halves = self._converted(matrix.values.copy(), summary, diagonal)
        halves /= 2
        np.fill_diagonal(halves, np.nan)
        return halves - halves.T

    def _converted(self, values: Floats, summary: Summary, diagonal: Floats) -> Floats:
        """Turn some of the matrix's values into dissimilarities, in place."""
        if self.options.reads_similarities:
            ceiling = rules.ceiling_of(summary.largest, diagonal, self.options)
            rules.to_dissimilarities(values, ceiling, self.options)
        return values

    def _leave_out_weightless(self, matrix: SquareMatrix, weights: SquareMatrix) -> None:
        """Make pairs of weight 0 missing. This comes before any check, so that their values are ignored."""
        for first, last in blocks(self.arrangement.size, self.arrangement.size):
            weightless = ~(weights.values[first:last] > 0)
            np.fill_diagonal(weightless[:, first:], False)
            if weightless.any():
                unweighed = np.where(np.isnan(weights.values[first:last]), matrix.values[first:last], np.nan)
                if cell := find_cell(unweighed, lambda block: ~np.isnan(block)):
                    raise weights.fault(first + cell[0], cell[1], rules.NO_WEIGHT)
                np.putmask(matrix.own()[first:last], weightless, np.nan)
