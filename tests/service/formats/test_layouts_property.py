"""Any table, however it is written, gives its own numbers back, or is refused, or says what is absent."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from proximap import InputError, ModelOptions, prepare
from proximap.errors import quoted
from tests.service.formats.random_tables import LAYOUTS, pair, random_file
from tests.service.formats.writing import read, square_of

SEEDS = range(40)


def pairs_of(square, labels):
    labels = labels or [str(at) for at in range(len(square))]
    rows = square.tolist()
    return {pair(labels[i], labels[j]): rows[i][j] for i, j in combinations(range(len(rows)), 2)}


def cells_of(data):
    """Return the numbers that were read, under the keys that `Table.cells` has."""
    if (listed := data.edges or data.pairs) is not None:
        ends = zip(listed.first, listed.second, listed.distance, strict=True)
        return {pair(data.labels[one], data.labels[other]): value for one, other, value in ends}
    if data.sources is not None:
        return {
            (judge, *ends): value
            for judge, square in zip(data.source_labels, data.sources, strict=True)
            for ends, value in pairs_of(square, data.labels).items()
        }
    if data.points is None and data.preferences is None:
        return pairs_of(square_of(data), data.labels)
    table, rows, columns = (
        (data.preferences, data.rater_labels, data.labels)
        if data.points is None
        else (data.points, data.labels, data.features)
    )
    return {
        (rows[i] if rows else f"row {i}", columns[j] if columns else f"column {j}"): value
        for (i, j), value in np.ndenumerate(table)
    }


def fault_of(table, found):
    """Say how a reading differs from its table in a way that `skipped_numbers` does not tell."""
    cells, wanted = cells_of(found.data), table.cells
    if extra := [key for key in cells if key not in wanted]:
        return f"It has the cells {extra[:3]}, which the table lacks."
    if wrong := [key for key in cells if not math.isclose(cells[key], wanted[key], rel_tol=1e-6)]:
        return f"It has {cells[wrong[0]]} for {wanted[wrong[0]]} at {wrong[0]}."
    if found.implied.get("similarity"):
        return "It takes the values for similarities."
    told = " ".join(found.skipped_numbers)
    named = {name for name in {name for key in wanted for name in key} if f"({quoted(name)})" in told}
    if silent := [key for key in wanted if key not in cells and named.isdisjoint(key)]:
        return f"It lacks {silent[:3]}, and tells only {told!r}."
    # A row and a column may share a name, so it is enough that one of them is absent.
    absent = {name for key in wanted if key not in cells for name in key}
    return f"It has {named - absent}, but tells {told!r}." if named - absent else None


def outcome(table, file):
    """Return `read`, `told` or `refused`, or else what is wrong."""
    try:
        found = read(file, **table.options)
    except InputError:
        return "refused"
    try:
        fault = fault_of(table, found)
    except (ValueError, IndexError):
        fault = "Its labels and its values do not fit each other."
    if fault is None:
        return "read" if len(cells_of(found.data)) == len(table.cells) else "told"
    try:
        prepare(found.data, ModelOptions.parse(found.implied), threads=1)
    except InputError:
        return "refused"
    return fault


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_is_read_as_it_was_written_or_else_it_is_told(layout):
    outcomes = {}
    for seed in SEEDS:
        table, file, description = random_file(layout, seed)
        outcomes[description] = outcome(table, file)
    assert {key: each for key, each in outcomes.items() if each not in ("read", "told", "refused")} == {}
    assert Counter(outcomes.values())["read"] > 0.6 * len(SEEDS)
