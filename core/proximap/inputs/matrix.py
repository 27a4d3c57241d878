"""Checking and completing a matrix of distances and its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs import values as rules
from proximap.inputs.asymmetry import NOTABLE, asymmetric_share, notice_of_asymmetry
from proximap.inputs.containers import Rows
from proximap.inputs.shapes import Shape, read_alike
from proximap.inputs.sheet import Sheet, Survey
from proximap.inputs.tables import find_cell, name_of
from proximap.inputs.values import ROUNDING
from proximap.options import ReadingOptions
from proximap.pairs.dense import Dense
from proximap.results import Notice
from proximap.runtime.run import Run, blocks

SAMPLED_CELLS = 250_000  # Enough to estimate the share of asymmetry.


@dataclass
class MatrixReader:
    shape: Shape
    labels: Sequence[str] | None
    options: ReadingOptions
    overwrite: bool
    notices: list[Notice]
    run: Run

    def read(self, field: str, table: Floats | Rows, given_weights: Any) -> rules.Dissimilarities:
        sheet = self._sheet(field, table)
        self._recode(sheet)
        weights = None if given_weights is None else self.read_weights(given_weights, table)
        if weights is not None:
            self._leave_out_weightless(sheet, weights)
        survey, diagonal = sheet.survey(), sheet.values.diagonal().copy()
        scale = max(survey.largest, -survey.lowest)
        if np.isinf(diagonal).any():
            raise sheet.fault(index := int(np.isinf(diagonal).argmax()), index, rules.INFINITE)
        rules.check_triangle(scale, self.options)
        if self.options.reads_similarities:
            scale = max(scale, rules.largest_of(diagonal))
        else:
            self._check_distances(sheet, survey, diagonal, scale)
        if self.options.symmetrize and survey.asymmetry > ROUNDING * scale:
            self._warn_of_asymmetry(sheet, survey, diagonal)
        survey = sheet.symmetrize(survey, scale, self.options.symmetrize, self.notices)
        ceiling = None
        if self.options.reads_similarities:
            np.fill_diagonal(sheet.own(), np.nan)
            ceiling = rules.convert_similarities(sheet.values, diagonal, self.options, sheet.refuse)
            survey = sheet.survey()
        pairs = Dense.of(
            sheet.values, survey.largest, int(survey.both_known), weights.values if weights else None
        )
        return rules.Dissimilarities(pairs, ceiling, rules.is_zero(diagonal, scale))

    def read_weights(self, given: Any, model: Floats | Rows) -> Sheet:
        """Weights of our own, symmetric, with NaN where none was given and zero on the diagonal."""
        sheet = self._sheet("weights", read_alike(given, "weights", model))
        survey = sheet.survey()
        if survey.lowest < 0:
            sheet.refuse(lambda block: block < 0, rules.NEGATIVE_WEIGHT)
        sheet.symmetrize(survey, survey.largest, self.options.symmetrize, self.notices)
        np.fill_diagonal(sheet.own(), 0)
        return sheet

    def _sheet(self, field: str, table: Floats | Rows) -> Sheet:
        square = self.shape.square(table, self.run)
        owned = square is not table or (self.overwrite and square.flags.writeable)
        sheet = Sheet(field, square, owned, self.shape, self.labels, self.run)
        if self.options.triangle:
            sheet.keep_triangle(self.options.triangle)
        return sheet

    def _recode(self, sheet: Sheet) -> None:
        if self.options.missing_values or self.options.negatives:
            values, zeros = sheet.own(), np.flatnonzero(sheet.values.diagonal() == 0)
            self.run.map(
                lambda rows: rules.recode(values[slice(*rows)], self.options),
                blocks(len(values), len(values)),
            )
            values[zeros, zeros] = 0  # A zero diagonal stands, even where 0 marks a missing pair.

    def _check_distances(self, sheet: Sheet, survey: Survey, diagonal: Floats, scale: float) -> None:
        exceeds = rules.largest_of(np.abs(diagonal)) > ROUNDING * scale
        if exceeds and rules.diagonal_must_be_zero(diagonal, survey.largest, self.options):
            index = int(np.nanargmax(np.abs(diagonal)))
            raise sheet.fault(index, index, rules.NOT_ZERO if diagonal[index] > 0 else rules.NEGATIVE)
        if survey.lowest < 0:
            sheet.refuse(lambda block: block < 0, rules.NEGATIVE)

    def _warn_of_asymmetry(self, sheet: Sheet, survey: Survey, diagonal: Floats) -> None:
        if survey.blank_triangle(self.shape.size):
            return
        size = self.shape.size
        rows = np.linspace(0, size - 1, min(size, SAMPLED_CELLS // size + 1)).round().astype(int)
        ways = np.stack([sheet.values[rows], sheet.values[:, rows].T])
        ways[:, np.arange(len(rows)), rows] = np.nan
        if self.options.reads_similarities:
            ceiling = rules.ceiling_of(survey.largest, diagonal, self.options)
            rules.to_dissimilarities(ways, ceiling, self.options)
        if (share := asymmetric_share(*ways)) >= NOTABLE:
            i, j = sheet.worst_pair(survey.asymmetry)
            names = f"{name_of(i, self.labels)} and {name_of(j, self.labels)}"
            self.notices.append(notice_of_asymmetry(share, names, sheet.values[i, j], sheet.values[j, i]))

    def _leave_out_weightless(self, sheet: Sheet, weights: Sheet) -> None:
        """Before any check, so that the value of such a pair plays no part at all."""
        for first, last in blocks(self.shape.size, self.shape.size):
            weightless = ~(weights.values[first:last] > 0)
            np.fill_diagonal(weightless[:, first:], False)
            if weightless.any():
                unweighed = np.where(np.isnan(weights.values[first:last]), sheet.values[first:last], np.nan)
                if cell := find_cell(unweighed, lambda block: ~np.isnan(block)):
                    raise weights.fault(first + cell[0], cell[1], rules.NO_WEIGHT)
                np.putmask(sheet.own()[first:last], weightless, np.nan)
