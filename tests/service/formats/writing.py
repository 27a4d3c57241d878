"""Writes a known matrix in the many ways that people do, and reads files back as the core would."""

import csv
import io
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from proximap import Rows
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from proximap_service.limits import Limits, reserve_nothing

LIMITS = Limits(objects=500, points=50_000, bytes=1 << 26)
TRICKY = ["Köln", "NA", "007", "New York", "a,b;c", 'the "one"']
NAMES = {
    "words": lambda size: [f"s{chr(97 + index % 26)}{index}" for index in range(size)],
    "tricky": lambda size: [*TRICKY, *NAMES["words"](size)][:size],
    "from zero": lambda size: [str(index) for index in range(size)],
    "from one": lambda size: [str(index + 1) for index in range(size)],
    "codes": lambda size: [f"{7 + 3 * index:04}" for index in range(size)],
}


def read(body, limits=LIMITS, reserve=reserve_nothing, **options):
    body = body.encode() if isinstance(body, str) else body
    return read_file(io.BytesIO(body), FileOptions(**options), limits, reserve=reserve)


def square_of(data):
    """The full matrix that the data stands for, by the contract's rules, worked out without the core."""
    if data.pairs is not None:
        square = np.full((len(data.labels),) * 2, np.nan)
        square[data.pairs.first, data.pairs.second] = data.pairs.distance
    elif data.condensed is not None:
        size = round((1 + (1 + 8 * len(data.condensed)) ** 0.5) / 2)
        square = np.full((size, size), np.nan)
        square[np.triu_indices(size, 1)] = data.condensed
    elif isinstance(data.distances, Rows):
        lengths, values = data.distances.lengths, data.distances.values
        lower = lengths[0] <= lengths[-1]
        edge = values[(np.cumsum(lengths) - (1 if lower else lengths))[lengths > 0]]
        if not lengths.all():  # A triangle may keep its empty row.
            lengths = lengths[lengths > 0]
            edge = np.ones(1)
        size = len(data.labels) if data.labels else len(lengths) + bool(np.nan_to_num(edge).any())
        square, off = np.full((size, size), np.nan), size - len(lengths)
        square[np.tril_indices(size, -off) if lower else np.triu_indices(size, off)] = values
    else:
        square = data.distances.copy()
    square = np.where(np.isnan(square), square.T, square)
    np.fill_diagonal(square, np.nan_to_num(square.diagonal()))
    return square


@dataclass(frozen=True)
class Style:
    form: str
    diagonal: bool
    padded: bool
    header: bool
    row_labels: bool
    corner: str | None
    names: str
    delimiter: str
    decimal: str
    quote_names: bool
    title: str
    line_end: str
    trailing: bool
    encoding: str

    @classmethod
    def random(cls, rng):
        form, delimiter = rng.choice(["square", "lower", "upper"]), rng.choice(",;\t| ")
        return cls(
            form=form,
            diagonal=form == "square" or rng.random() < 0.5,
            padded=delimiter != " " and rng.random() < 0.5,
            header=rng.random() < 0.6,
            row_labels=rng.random() < 0.6,
            corner=rng.choice([None, "id"] if delimiter == " " else [None, "", "id"]),
            names=rng.choice(list(NAMES)),
            delimiter=delimiter,
            decimal=rng.choice("..,"),
            quote_names=rng.random() < 0.3,
            title=rng.choice(["", "", "Road distances\n\n", "# made by hand\n", "Table 1\n\n"]),
            line_end=rng.choice(["\n", "\r\n", "\r"]),
            trailing=rng.random() < 0.2,
            encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        )

    def write(self, square):
        size, labels = len(square), NAMES[self.names](len(square))
        rows = []
        if self.header:
            corner = [self.corner] if self.row_labels and self.corner is not None else []
            rows.append([self._cell(name, self.quote_names) for name in corner + labels])
        for i in range(size):
            shown = [
                self.form == "square"
                or (i == j and self.diagonal)
                or (j < i if self.form == "lower" else j > i)
                for j in range(size)
            ]
            cells = [
                self._number(value) if show else "" for value, show in zip(square[i], shown, strict=True)
            ]
            cells = cells if self.padded else [cell for cell in cells if cell]
            rows.append([self._cell(labels[i], self.quote_names)] * self.row_labels + cells)
        lines = [self.delimiter.join(row + [""] * self.trailing) + "\n" for row in rows]
        return (self.title + "".join(lines)).replace("\n", self.line_end).encode(self.encoding)

    def _number(self, value):
        return self._cell(repr(float(value)).removesuffix(".0").replace(".", self.decimal), False)

    def _cell(self, text, always):
        out = io.StringIO()
        quoting = csv.QUOTE_ALL if always else csv.QUOTE_MINIMAL
        csv.writer(out, delimiter=self.delimiter, quoting=quoting).writerow([text])
        return out.getvalue().removesuffix("\r\n") if text or always else ""


def random_square(rng, size):
    """Whole numbers, short decimals or full precision: each invites other mistakes."""
    draw = rng.choice([lambda: rng.randint(1, 900), lambda: round(rng.uniform(0.1, 9), 2), rng.random])
    square = np.triu(np.array([[draw() for _ in range(size)] for _ in range(size)], float), 1)
    return square + square.T


TREES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir"]
GROVE = squareform([13.0, 42, 63, 77, 96, 29, 55, 75, 86, 43, 76, 66, 37, 36, 58])
SPANS = {
    "square": lambda row: slice(None),
    "lower": lambda row: slice(row),
    "lower with diagonal": lambda row: slice(row + 1),
    "upper": lambda row: slice(row + 1, None),
    "upper with diagonal": lambda row: slice(row, None),
}


def cells_of(square, form="square"):
    """The rows of a matrix or of one of its triangles, as text."""
    return [[f"{value:.17g}" for value in row[SPANS[form](index)]] for index, row in enumerate(square)]
