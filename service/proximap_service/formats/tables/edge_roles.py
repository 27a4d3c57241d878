"""What the first lines of an edge list say: its delimiter, its header, and which columns hold what."""

import csv
import re
from collections import Counter

from proximap.errors import InputError
from proximap_service.formats.options import Delimiter, FileOptions
from proximap_service.formats.sources.cells import filled_width, is_number, is_word, mostly_words, plain
from proximap_service.formats.tables.pair_roles import DISTANCE_NAMES, END_NAMES, ROW_NAMES, named_ends_in
from proximap_service.formats.text.sheet import DELIMITERS

PREFERRED: tuple[Delimiter, ...] = ("tab", "semicolon", "pipe", "comma", "space")
HEADERS = {
    *END_NAMES,
    ("src", "dst"),
    ("start", "end"),
    ("parent", "child"),
    ("origin", "destination"),
    ("u", "v"),
}
NUMBERED_HEADER = re.compile(r"(\D+)(?:1 \1[2]|a \1b)")  # "protein1 protein2", "node_a node_b"
LENGTH_NAMES = (DISTANCE_NAMES, {"length"}, {"weight"})  # The first that a header has.
NO_LENGTH_NAMES = {*ROW_NAMES, "key", "label", "timestamp", "date", "year"}

Lines = list[tuple[int, str]]


class EdgeRoles:
    """`ends` are the columns of the two nodes, and `lengths` those that could hold the length."""

    def __init__(self, head: Lines, options: FileOptions):
        self.delimiter, table = _split(head, options.delimiter)
        self.mark, self.rows = DELIMITERS[self.delimiter], list(table.values())
        self.first_line = min(table, default=1)
        self._misfits = [(number, line) for number, line in head if number not in table]
        self._names = names = list(map(plain, self.rows[0])) if self.rows else []
        self._has_index = len(names) > 2 and not names[0]  # As R and pandas add one.
        ignored = set(map(plain, options.ignore_columns))
        used = [
            at for at in range(self._has_index, len(names)) if ignored.isdisjoint((names[at], str(at + 1)))
        ]
        named = named_ends_in(names)
        self._are_ends_named, self.ends = bool(named), named or used[:2]
        self._others = [column for column in used if column not in self.ends]
        numeric = [at for at in self._others if any(is_number(row[at]) for row in self.rows)]
        numeric = [at for at in numeric if not (named and names[at] in NO_LENGTH_NAMES)]
        by_name = ([at for at in numeric if names[at] in usual] for usual in LENGTH_NAMES)
        self.lengths = next(filter(None, by_name), numeric)

    @property
    def width(self) -> int:
        return len(self._names)

    def are_two_columns_of_names(self) -> bool:
        if self._misfits or len(self.rows) < 2 or self._others or len(self.ends) != 2:
            return False
        if any(map(_holds_numbers, self.rows[-1])):
            return False
        header, *body = self._edges()
        return _are_usual_names(header) or all(map(mostly_words, zip(*body, strict=True)))

    def check_columns(self) -> None:
        """For a list without lengths."""
        if len(self.ends) != 2 or (self._others and not self._are_ends_named):
            raise InputError(
                f"The edge list has {self.width} columns, and none of lengths. Leave out all but the two "
                "nodes with `ignore_columns`, or add a header that names their columns `from` and `to`."
            )
        nodes = {node for edge in self._edges() for node in edge}
        for number, line in self._misfits:
            if number < self.first_line and len(nodes.intersection(cells_of(line, self.mark))) > 1:
                raise InputError(
                    f"Line {number} names more nodes than the two of an edge. Give each its line."
                )

    def has_header(self) -> bool:
        """Its names are usual ones, or the only words; and they do not come again as nodes."""
        if self._has_index or (self.width > 2 and self._are_ends_named):
            return True
        header, *body = self._edges()
        nodes = {node for edge in body for node in edge}
        if not nodes.isdisjoint(header):
            return False
        if _are_usual_names(header) or (nodes and all(map(is_word, header)) and not any(map(is_word, nodes))):
            return True
        numbered = NUMBERED_HEADER.fullmatch(" ".join(map(plain, header)))
        return bool(numbered and nodes and not any(plain(node).startswith(numbered[1]) for node in nodes))

    def _edges(self) -> list[list[str]]:
        return [[row[end] for end in self.ends] for row in self.rows]


def cells_of(line: str, mark: str) -> list[str]:
    line = " ".join(line.split()) if mark == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))]


def _split(head: Lines, given: Delimiter | None) -> tuple[Delimiter, dict[int, list[str]]]:
    """The first delimiter that gives most lines as many cells, two or more; and those lines, by number."""
    for name in [given] if given else PREFERRED:
        try:
            rows = {number: cells_of(line, DELIMITERS[name]) for number, line in head}
        except csv.Error:
            continue
        filled = Counter(filled_width(row) for row in rows.values() if len(row) > 1)
        width = max((width for width in filled if width > 1), key=filled.__getitem__, default=0)
        table = {
            number: row[:width] for number, row in rows.items() if filled_width(row) <= width <= len(row)
        }
        if width and 2 * len(table) > len(head):
            return name, table
    return "space", {}


def _are_usual_names(header: list[str]) -> bool:
    return any(set(map(plain, header)) == set(names) for names in HEADERS)


def _holds_numbers(cell: str) -> bool:
    """As does a row of a matrix that was split at its decimal comma."""
    return sum(map(is_number, cell.split())) > 1
