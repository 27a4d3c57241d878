"""Pair lists: two labels and a distance on each line, as mothur, Mash, snp-dists and `melt` write them."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from itertools import repeat

import numpy as np

from proximap.arrays import Integers
from proximap.errors import InputError
from proximap.inputs.containers import Pairs, SourcePairs
from proximap.inputs.data import Data
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.tables.columns import Columns
from proximap_service.formats.tables.growing import GrowingArray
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
    objects = _Numbering("label", budget, _as_it_looks)
    sources = _Numbering("source", budget, str)
    lines, first, second, distances, source = (GrowingArray() for _ in range(5))
    source_columns = [] if columns.source is None else [columns.source]
    textual = [*ends[0], *ends[1], *source_columns]
    for batch in columns.batches([column], textual):
        texts = dict(zip(textual, batch.texts, strict=True))
        for named in source_columns:
            budget.take(8 * len(batch.lines))
            source.append(*sources.numbers_of([texts[named]], batch.lines, [named]))
            check_source_count(len(sources.names))
        budget.take(32 * len(batch.lines))
        labels = [_joined([texts[part] for part in end]) for end in ends]
        found = objects.numbers_of(labels, batch.lines, [end[-1] for end in ends])
        budget.check_objects(len(objects.names), points=are_edges)
        first.append(found[0])
        second.append(found[1])
        distances.append(batch.values[:, 0])
        lines.append(batch.lines)
    pairs, line_numbers = Pairs(first.whole(), second.whole(), distances.whole()), lines.whole()
    implied = stated_similarity(columns.names[column], columns.sheet.text.skipped.values(), pairs.distance)
    if implied and (pairs.distance[pairs.first == pairs.second] == 0).any():
        implied = {}
    data = Data(pairs=pairs)
    if source_columns:
        data = Data(sources=SourcePairs(**vars(pairs), source=source.whole()), source_labels=sources.names)
    return FileData(
        replace(data, labels=objects.names),
        "pairs",
        lambda row, _: place(line_numbers[row], column),
        implied,
        columns.name(ends[0][-1]),
        columns.others([column, *textual]),
    )


class _Numbering:
    """Numbers names in the order in which they first appear. Those with the same `key` share a number."""

    def __init__(self, noun: str, budget: Budget, key: Callable[[str], str]):
        self.names: list[str] = []
        self._noun, self._budget, self._key = noun, budget, key
        self._by_name: dict[str, int] = {}
        self._by_key: dict[str, int] = {}

    def numbers_of(self, texts: list[TextColumn], lines: Integers, columns: list[int]) -> list[Integers]:
        """The number in each cell. `lines` and `columns` are where the cells stand."""
        known = [self._known(text.words) for text in texts]
        if any((numbers < 0).any() for numbers in known):
            self._add(texts, known, lines, columns)
            known = [self._known(text.words) for text in texts]
        return [numbers[text.codes] for numbers, text in zip(known, texts, strict=True)]

    def _known(self, words: list[str]) -> Integers:
        return np.fromiter(map(self._by_name.get, words, repeat(-1)), np.int64, len(words))

    def _add(
        self, texts: list[TextColumn], known: list[Integers], lines: Integers, columns: list[int]
    ) -> None:
        first_cells: list[tuple[int, int, str]] = []
        for side, (text, numbers) in enumerate(zip(texts, known, strict=True)):
            rows = np.full(len(numbers), len(lines))
            np.minimum.at(rows, text.codes, np.arange(len(lines)))
            unknown = np.flatnonzero((numbers < 0) & (rows < len(lines)))
            first_cells += zip(
                rows[unknown].tolist(), repeat(side), map(text.words.__getitem__, unknown.tolist())
            )
        first_cells.sort()
        new = list(dict.fromkeys(name for _, _, name in first_cells))

        def where(index: int) -> str:
            row, side = next((row, side) for row, side, name in first_cells if name == new[index])
            return f"at {place(lines[row], columns[side])}"

        if "" in new:
            raise InputError(f"The {self._noun} {where(new.index(''))} is empty.")
        self._budget.take_labels(new, where)
        for name in new:
            self._by_name[name] = number = self._by_key.setdefault(self._key(name), len(self.names))
            if number == len(self.names):
                self.names.append(name)


def _as_it_looks(label: str) -> str:
    """An accent has two spellings, and a pasted name may have a no-break space."""
    return unicodedata.normalize("NFC", label).replace("\xa0", " ")


def _joined(texts: list[TextColumn]) -> TextColumn:
    if len(texts) == 1:
        return texts[0]
    cells = list(map(LABEL_JOINT.join, zip(*(text.cells() for text in texts), strict=True)))
    return TextColumn(cells, np.arange(len(cells)))
