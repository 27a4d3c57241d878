"""Pair lists: two labels and a distance on each line, as mothur, Mash, snp-dists and `melt` write them."""

import unicodedata
from array import array
from dataclasses import replace
from functools import partial

import numpy as np

from proximap.errors import InputError
from proximap.inputs.containers import Pairs, SourcePairs
from proximap.inputs.data import Data
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.tables.columns import Batch, Columns
from proximap_service.formats.tables.pair_roles import PairRoles

LABEL_JOINT = "\t"


def read_pairs(roles: PairRoles, budget: Budget) -> FileData:
    column = roles.distance_column()
    return collect_pairs(roles.columns, [[end] for end in roles.ends], column, budget)


def collect_pairs(
    columns: Columns, ends: list[list[int]], column: int, budget: Budget, *, are_edges: bool = False
) -> FileData:
    """Each of the two `ends` lists the columns that together make a label.

    Labels become indices batch by batch, so that a long list holds no strings.
    """
    index: dict[str, int] = {}
    labels: dict[str, str] = {}  # By composed form, since an accent can be written in two ways.
    lines, first, second, distances = array("q"), bytearray(), bytearray(), bytearray()
    texts, sources = ends[0] + ends[1], None
    if columns.source is not None:
        texts, sources = [*texts, columns.source], _SourceColumn(columns.source, budget)
    for batch in columns.batches([column], texts):
        if sources:
            sources.add(batch.texts.pop(), batch.lines)
        names = [""] * (2 * len(batch.lines))
        names[0::2], names[1::2] = _joined(batch.texts[: len(ends[0])]), _joined(batch.texts[len(ends[0]) :])
        new = [name for name in dict.fromkeys(names) if name not in index]
        where = partial(_place_of_new, new, names, batch, ends)
        if "" in new:
            raise InputError(f"The label {where(new.index(''))} is empty.")
        budget.take_labels(new, where)
        budget.take(32 * len(batch.lines))
        for name in new:
            known = labels.setdefault(unicodedata.normalize("NFC", name), name)
            index[name] = index.get(known, len(labels) - 1)
        budget.check_objects(len(labels), points=are_edges)
        objects = np.fromiter(map(index.__getitem__, names), np.int64, len(names))
        first += objects[0::2].tobytes()
        second += objects[1::2].tobytes()
        distances += batch.values.tobytes()
        lines.fromlist(batch.lines)
    pairs = Pairs(np.frombuffer(first, np.int64), np.frombuffer(second, np.int64), np.frombuffer(distances))
    implied = stated_similarity(columns.names[column], columns.sheet.text.skipped.values(), pairs.distance)
    if implied and (pairs.distance[pairs.first == pairs.second] == 0).any():
        implied = {}
    data = sources.data_of(pairs) if sources else Data(pairs=pairs)
    return FileData(
        replace(data, labels=list(labels.values())),
        "pairs",
        lambda row, _: place(lines[row], column),
        implied,
        columns.name(ends[0][-1]),
        columns.others([column, *texts]),
    )


class _SourceColumn:
    """The names in `source_column`, as indices."""

    def __init__(self, column: int, budget: Budget):
        self._column, self._budget = column, budget
        self._index: dict[str, int] = {}
        self._codes = array("q")

    def add(self, names: list[str], lines: list[int]) -> None:
        def where(name: str) -> str:
            return f"at {place(lines[names.index(name)], self._column)}"

        new = [name for name in dict.fromkeys(names) if name not in self._index]
        if "" in new:
            raise InputError(f"The source {where('')} is empty.")
        self._budget.take_labels(new, lambda at: where(new[at]))
        self._budget.take(8 * len(names))
        self._index |= {name: code for code, name in enumerate(new, len(self._index))}
        check_source_count(len(self._index))
        self._codes.extend(map(self._index.__getitem__, names))

    def data_of(self, pairs: Pairs) -> Data:
        listed = SourcePairs(**vars(pairs), source=np.frombuffer(self._codes, np.int64))
        return Data(sources=listed, source_labels=list(self._index))


def _joined(texts: list[list[str]]) -> list[str]:
    return texts[0] if len(texts) == 1 else list(map(LABEL_JOINT.join, zip(*texts, strict=True)))


def _place_of_new(new: list[str], names: list[str], batch: Batch, ends: list[list[int]], at: int) -> str:
    row, end = divmod(names.index(new[at]), 2)
    return f"at {place(batch.lines[row], ends[end][-1])}"
