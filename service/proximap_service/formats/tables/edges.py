"""Edge lists: two nodes on each line, and perhaps a length. They are read as pair lists are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap_service.formats.options import Delimiter, FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.tables.pair_roles import END_NAMES, PairRoles
from proximap_service.formats.tables.pairs import collect_pairs
from proximap_service.formats.text.cells import is_number, is_word, mostly_words, plain
from proximap_service.formats.text.lines import Block, Text
from proximap_service.formats.text.sheet import DELIMITERS, EXCEL_DELIMITER, HEAD_LINES, Sheet

LONGEST_LINE = 5000  # Characters. Two labels take fewer.
PREFERRED: tuple[Delimiter, ...] = ("tab", "semicolon", "pipe", "comma", "space")
HEADERS = {*END_NAMES, ("src", "dst"), ("start", "end"), ("parent", "child"), ("origin", "destination")}
NUMBERED_HEADER = re.compile(r"(\D+)(?:1 \1[2]|a \1b)")  # "protein1 protein2", "node_a node_b"
NUMBERS = re.compile(r"(?<![^,;|\s])[-+.]?\d[\d.e+-]*+(?![^,;|\s])")  # Numbers that stand alone.
ATTRIBUTES = re.compile(r" \{(?:.*'weight': (?:np\.\w+\()?([^,)}]+))?.*\}$")  # As networkx writes them.


def read_edges(text: Text, options: FileOptions) -> FileData | None:
    """None unless input=edges is set, or the file is two columns of names."""
    is_stated = options.input == "edges"
    if not is_stated and (options.input != "distances" or options.layout or options.names_columns):
        return None
    options, head = text.settle(options), _head(text)
    if head and EXCEL_DELIMITER.fullmatch(head[0][1]):
        text, head = text.from_line(head[1][0] if head[1:] else 1), head[1:]
    if is_stated and head and ATTRIBUTES.search(head[-1][1]):
        text = text.edited(lambda _, line: ATTRIBUTES.sub(lambda found: f" {found[1] or 1}", line))
        head = _head(text)
    if not is_stated and (not head or len(NUMBERS.findall(head[-1][1])) > 2):
        return None
    delimiter, table = _split(head, options.delimiter)
    rows = list(table.values())
    if not is_stated and not (len(rows) == len(head) and _are_two_columns_of_names(rows)):
        return None
    options = replace(options, input="distances")
    if not rows or options.distance_column or _has_lengths(rows):
        return _read(PairRoles(Sheet(text, options)))
    has_header, first = _is_header(rows) if options.header is None else options.header, min(table)
    with_ones = _with_ones(text.from_line(first), DELIMITERS[delimiter], first if has_header else None)
    found = _read(PairRoles(Sheet(with_ones, replace(options, delimiter=delimiter, header=has_header))))
    if options.header is None and not has_header:
        _question_first_line(found.data, first)
    return found


def _read(roles: PairRoles) -> FileData:
    column, budget = roles.distance_column(), roles.columns.sheet.text.budget
    found = collect_pairs(roles.columns, [[end] for end in roles.ends], column, budget, are_edges=True)
    return replace(found, data=Data(edges=found.data.pairs, labels=found.data.labels), format="edges")


def _head(text: Text) -> list[tuple[int, str]]:
    """The first lines; none if they are too long for an edge list."""
    block = next(text.blocks(), Block([], []))
    head = list(islice(zip(*block, strict=True), HEAD_LINES))
    return head if all(len(line) <= LONGEST_LINE for _, line in head) else []


def _split(head: list[tuple[int, str]], given: Delimiter | None) -> tuple[Delimiter, dict[int, list[str]]]:
    """The first delimiter that gives most lines as many cells, two or more; and those lines, by number."""
    for name in [given] if given else PREFERRED:
        mark = DELIMITERS[name]
        tidy = {at: " ".join(line.split()) if mark == " " else line.rstrip(f"{mark} ") for at, line in head}
        try:
            rows = {
                number: [
                    cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))
                ]
                for number, line in tidy.items()
                if mark in line
            }
        except csv.Error:
            continue
        width, count = next(iter(Counter(map(len, rows.values())).most_common()), (0, 0))
        if width > 1 and 2 * count > len(head):
            return name, {number: row for number, row in rows.items() if len(row) == width}
    return "space", {}


def _are_two_columns_of_names(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or len(rows[0]) != 2 or any(" " in cell and _holds_number(cell) for cell in rows[-1]):
        return False
    body = rows[1:]
    return _are_usual_names(rows[0]) or all(mostly_words(column) for column in zip(*body, strict=True))


def _are_usual_names(header: list[str]) -> bool:
    return any(set(map(plain, header)) == set(names) for names in HEADERS)


def _holds_number(cell: str) -> bool:
    """As does a row of a matrix that was split at its decimal comma."""
    return sum(map(is_number, cell.split())) > 1


def _has_lengths(rows: list[list[str]]) -> bool:
    names = list(map(plain, rows[0]))
    first = int(len(names) > 2 and not names[0])  # The index that R and pandas add.
    ends = next((list(map(names.index, ends)) for ends in END_NAMES if set(ends) <= set(names)), None)
    others = [column for column in range(first, len(names)) if column not in (ends or (first, first + 1))]
    if any(is_number(row[column]) for row in rows for column in others):
        return True
    if others and not ends:
        raise InputError(
            f"The edge list has {len(names)} columns, and none of lengths. Keep only the two nodes, or add a "
            "header that names their columns `from` and `to`."
        )
    return False


def _is_header(rows: list[list[str]]) -> bool:
    """Its names are usual ones, or the only words; and they do not come again as nodes."""
    header, nodes = rows[0], {cell for row in rows[1:] for cell in row}
    if len(header) > 2:
        return True
    if not nodes.isdisjoint(header):
        return False
    if _are_usual_names(header):
        return True
    if nodes and all(map(is_word, header)) and not any(map(is_word, nodes)):
        return True
    numbered = NUMBERED_HEADER.fullmatch(" ".join(map(plain, header)))
    return bool(numbered and nodes and not any(plain(node).startswith(numbered[1]) for node in nodes))


def _with_ones(text: Text, mark: str, header: int | None) -> Text:
    """The same lines, with a length of 1 at the end."""

    def extended(blocks: Iterator[Block]) -> Iterator[Block]:
        for numbers, lines in blocks:
            longer = [f"{line.rstrip(mark + ' ')}{mark}1" for line in lines]
            if numbers and numbers[0] == header:
                longer[0] = f"{longer[0][:-1]}distance"
            yield Block(numbers, longer)

    return text.filtered(extended)


def _question_first_line(data: Data, number: int) -> None:
    """Two words that no other edge has, where no other edge is alone so, may well be a header."""
    assert data.edges is not None
    assert data.labels is not None
    first, second, names = data.edges.first, data.edges.second, data.labels[:2]
    degrees = np.bincount(np.concatenate([first, second]))
    is_alone = (degrees[first] == 1) & (degrees[second] == 1)
    are_words = all(len(name) > 2 and not name[-1].isdigit() for name in names)
    if len(first) > 3 and is_alone[0] and not is_alone[1:].any() and are_words:
        raise InputError(
            f"Line {number} may be a header: {' and '.join(map(quoted, names))} are in no other edge. Pass "
            "header=true if it is, and header=false if it is an edge.",
            field="header",
        )
