"""Random tables in every layout, with awkward labels and margins, and the numbers that they stand for."""

import csv
import io
import math
import random
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, product

import pandas as pd

from tests.service.formats.saving import workbook

AWKWARD = [
    *("Media", "Total", "Max", "IBS", "NA", "007", "10, 20", "# 1", "12", "2.5", "New York", "Smith, J."),
    *('the "one"', "O'Hara", "weight", "similarity", "Köln", "a;b"),
]
DIALECTS = {
    "comma": (",", "."),
    "tab": ("\t", "."),
    "semicolon": (";", ","),
    "pipe": ("|", "."),
    "space": (" ", "."),
}
MARGINS = ("title", "note", "total row", "total column", "index", "remarks", "blank column", "size line")


@dataclass
class Table:
    """`cells` holds what a reader must find: each number by its row and column, or by its pair."""

    header: list[str]
    rows: list[list]
    cells: dict[tuple[str, ...], float]
    options: dict = field(default_factory=dict)
    margins: tuple[str, ...] = MARGINS  # Those that people add to this layout.


def names(rng, count, stem):
    """Return distinct names: plain ones, numbers, or plain ones among which a few are awkward."""
    kind = rng.choice(["plain", "awkward", "awkward", "awkward", "numbers"])
    if kind == "numbers" and stem == "s":
        return [str(number) for number in rng.sample(range(1000, 9000), count)]
    found = [f"{stem}{chr(97 + at % 26)}{at}" for at in range(count)]
    if kind == "awkward":
        for name in rng.sample(AWKWARD, rng.randint(1, 3)):
            found[rng.choice([0, -1, rng.randrange(count)])] = name
    return found


def values(rng):
    """Return a source of whole numbers, of short decimals or of long ones."""
    digits = rng.choice([0, 2, 9])
    return lambda: round(rng.uniform(1, 9 if digits else 900), digits)


def pair(*ends):
    return tuple(sorted(ends))


def distances(rng, size):
    labels, draw = names(rng, size, "s"), values(rng)
    return labels, {pair(*ends): draw() for ends in combinations(labels, 2)}


def matrix(is_shown, rng, is_long):
    labels, cells = distances(rng, rng.randint(101, 110) if is_long else rng.randint(4, 9))
    rows = [
        [one, *(cells.get(pair(one, other), 0.0) if is_shown(i, j) else "" for j, other in enumerate(labels))]
        for i, one in enumerate(labels)
    ]
    is_square = is_shown(0, 1) and is_shown(1, 0)
    margins = tuple(each for each in MARGINS if is_square or "total" not in each)
    return Table([rng.choice(["", "name"]), *labels], rows, cells, margins=margins)


def condensed(rng, is_long):
    labels, draw = [str(at) for at in range(16 if is_long else rng.randint(4, 9))], values(rng)
    cells = {pair(*ends): draw() for ends in combinations(labels, 2)}
    return Table(["distance"], [[value] for value in cells.values()], cells, margins=("title", "note"))


def pair_list(rng, is_long):
    _, cells = distances(rng, 17 if is_long else rng.randint(4, 8))
    header = rng.choice([["from", "to", "distance"], ["Var1", "Var2", "value"], ["a", "b", "km"]])
    margins = tuple(each for each in MARGINS if each != "total column")
    return Table(header, [[*ends, value] for ends, value in cells.items()], cells, margins=margins)


def edge_list(rng, is_long):
    labels, draw = names(rng, 120 if is_long else rng.randint(5, 12), "s"), values(rng)
    links = [(label, rng.choice(labels[:at])) for at, label in enumerate(labels) if at]
    cells = {pair(*ends): draw() for ends in links + [rng.sample(labels, 2) for _ in range(4)]}
    rows = [[*ends, value] for ends, value in cells.items()]
    margins = tuple(each for each in MARGINS if each != "total column")
    return Table(["source", "target", "length"], rows, cells, {"input": "edges"}, margins)


def grid(rng, height, width, stems="sf", draw=None):
    rows, columns, draw = names(rng, height, stems[0]), names(rng, width, stems[1]), draw or values(rng)
    return rows, columns, {key: draw() for key in product(rows, columns)}


def wide(corner, rows, columns, cells, **options):
    body = [[row, *(cells[row, column] for column in columns)] for row in rows]
    return Table([corner, *columns], body, cells, options)


def height(rng, is_long):
    return rng.randint(101, 160) if is_long else rng.randint(4, 12)


def features(rng, is_long):
    found = grid(rng, height(rng, is_long), rng.randint(3, 7))
    return wide(rng.choice(["", "id", "sample"]), *found, input="points")


def features_turned(rng, is_long):
    found = grid(rng, height(rng, is_long), rng.randint(4, 7), "fs")
    table = wide(rng.choice(["", "id", "taxon"]), *found, input="points", objects_in="columns")
    table.cells = {key[::-1]: value for key, value in table.cells.items()}
    return table


def preferences(rng, is_long):
    found = grid(rng, height(rng, is_long), rng.randint(4, 7), draw=lambda: float(rng.randint(1, 9)))
    return wide(rng.choice(["", "id", "consumer"]), *found, input="preferences")


def long_table(rng, is_long):
    _, _, cells = grid(rng, 30 if is_long else rng.randint(4, 8), rng.randint(4, 6))
    kind, header = rng.choice(
        [("points", ["site", "species", "count"]), ("preferences", ["taster", "drink", "liking"])]
    )
    rows = [[*key, value] for key, value in cells.items()]
    if rng.random() < 0.3:
        rng.shuffle(rows)
    return Table(
        header, rows, cells, {"input": kind}, tuple(each for each in MARGINS if each != "total column")
    )


def napping(rng, is_long):
    labels, draw, judges = names(rng, 102 if is_long else rng.randint(4, 9), "s"), values(rng), "123"
    places = {key: (draw(), draw()) for key in product(labels, judges)}
    cells = {
        (judge, *pair(one, other)): math.dist(places[one, judge], places[other, judge])
        for judge, (one, other) in product(judges, combinations(labels, 2))
    }
    header = [rng.choice(["", "id"]), *(axis + judge for judge in judges for axis in "XY")]
    rows = [[label, *(value for judge in judges for value in places[label, judge])] for label in labels]
    margins = tuple(each for each in MARGINS if "total" not in each)
    return Table(header, rows, cells, {"input": "sources"}, margins)


LAYOUTS = {
    "square": partial(matrix, lambda i, j: True),
    "lower": partial(matrix, lambda i, j: j < i),
    "lower with diagonal": partial(matrix, lambda i, j: j <= i),
    "upper": partial(matrix, lambda i, j: j > i),
    "upper with diagonal": partial(matrix, lambda i, j: j >= i),
    "condensed": condensed,
    "pair list": pair_list,
    "edge list": edge_list,
    "features": features,
    "features turned": features_turned,
    "preferences": preferences,
    "long table": long_table,
    "napping": napping,
}


def total(cells):
    numbers = [cell for cell in cells if isinstance(cell, float)]
    return round(sum(numbers), 9) if numbers else ""


def with_margins(table, margins, rng):
    """Return the lines above the table, its header and rows, and the lines below."""
    header, rows = table.header, table.rows
    if "total column" in margins:
        header, rows = [*header, "Sum"], [[*row, total(row)] for row in rows]
    if "total row" in margins:
        rows = [*rows, ["Sum", *map(total, list(zip(*rows, strict=True))[1:])]]
    if "remarks" in margins:
        remarks = [rng.choice(["", "", "checked twice", "see the field book"]) for _ in rows]
        header, rows = [*header, "remarks"], [[*row, text] for row, text in zip(rows, remarks, strict=True)]
    if "index" in margins:
        start = rng.randint(0, 1)
        header, rows = (
            ["", header[0] or "id", *header[1:]],
            [[at, *row] for at, row in enumerate(rows, start)],
        )
    if "blank column" in margins:
        at = rng.choice([0, len(header)])
        header, *rows = ([*row[:at], "", *row[at:]] for row in [header, *rows])
    above = [[rng.choice(["Survey of 2019", "Table 1", "# made by hand"])], []] * ("title" in margins)
    above += [[len(table.rows)]] * ("size line" in margins)
    return above, [header, *rows], [[], ["Source: field notes of May 2019"]] * ("note" in margins)


def as_text(lines, dialect, rng):
    delimiter, mark = DIALECTS[dialect]
    quotes_all, end = rng.random() < 0.3, rng.choice(["\n", "\r\n"])

    def written(cell):
        if not isinstance(cell, str):
            return f"{cell:.15g}".replace(".", mark)
        if not cell:
            return '""' if delimiter == " " else ""
        quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
        csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow([cell])
        return out.getvalue().removesuffix("\r\n")

    text = "".join(delimiter.join(map(written, line)) + end for line in lines)
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def as_parquet(header, *rows):
    frame = pd.DataFrame([[None if cell == "" else cell for cell in row] for row in rows])
    frame.columns = [name or "id" for name in header]
    return frame.to_parquet(index=False)


def random_file(layout, seed):
    """Return a table, a file that holds it, and a description of how it was written."""
    rng = random.Random(f"{layout} {seed}")
    is_long = seed % 8 == 7
    table = LAYOUTS[layout](rng, is_long)
    form = rng.choice([*DIALECTS, "comma", "workbook", "parquet"])
    allowed = sorted(
        {*table.margins} & {"total row", "total column", "remarks"} if form == "parquet" else table.margins
    )
    margins = rng.sample(allowed, min(len(allowed), rng.choice([0, 1, 1, 2])))
    above, body, below = with_margins(table, margins, rng)
    if form == "parquet":
        file = as_parquet(*body)
    elif form == "workbook":
        file = workbook(above + body + below)
    else:
        file = as_text(above + body + below, form, rng)
    return table, file, f"{layout}, seed {seed}: {len(table.rows)} rows, {form}, {margins}"
