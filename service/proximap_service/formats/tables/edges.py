"""Edge lists: two nodes on each line, and perhaps a length. They are read as pair lists are."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap.inputs.edges import ADJACENCY
from proximap_service.formats.matrices.names import column_names
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.block import Block, numbered_lines
from proximap_service.formats.sources.cells import joined, rough
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.tables.edge_roles import EdgeRoles, Lines, cells_of
from proximap_service.formats.tables.pair_roles import PairRoles
from proximap_service.formats.tables.pairs import collect_pairs
from proximap_service.formats.text.sheet import EXCEL_DELIMITER, HEAD_LINES, Sheet

LONGEST_LINE = 5000  # Characters. Two labels take fewer.
NUMBERS = re.compile(r"(?<![^,;|\s])[-+.]?\d[\d.e+-]*+(?![^,;|\s])")  # Numbers that stand alone.
ATTRIBUTES = re.compile(r" \{(?:.*'weight': (?:np\.\w+\()?([^,)}]+))?.*\}$")  # As networkx writes them.
KONECT_COMMENT = re.compile(r"%(\s|$)")


def read_edges(text: Text, options: FileOptions) -> FileData | None:
    """None unless input=edges is set, or the file is two columns of names."""
    is_stated = options.input == "edges"
    if not is_stated and (options.input != "distances" or options.layout or options.names_columns):
        return None
    options, head = text.settle(options), _head(text)
    if head and EXCEL_DELIMITER.fullmatch(head[0][1]):
        text, head = text.from_line(head[1][0] if head[1:] else 1), head[1:]
    if is_stated:
        head = _head(text := _without_annotations(text, head))
    elif not head or len(NUMBERS.findall(head[-1][1])) > 3:
        return None
    roles = EdgeRoles(head, options)
    if not is_stated and not roles.are_two_columns_of_names():
        return None
    options = replace(options, input="distances")
    if not roles.rows or options.distance_column or roles.lengths:
        only = str(roles.lengths[0] + 1) if len(roles.lengths) == 1 and roles.width > 3 else None
        sheet = Sheet(text, replace(options, distance_column=options.distance_column or only))
        if not options.names_columns and (_has_names_on_both_sides(sheet) or _is_bare_square(sheet)):
            raise InputError(ADJACENCY, field="input")
        return _read(PairRoles(sheet))
    roles.check_columns()
    has_header = roles.has_header() if options.header is None else options.header
    with_ones = _with_ones(text.from_line(roles.first_line), roles, has_header)
    found = _read(PairRoles(Sheet(with_ones, replace(options, delimiter=roles.delimiter, header=has_header))))
    if options.header is None and not has_header:
        _question_first_line(found.data, roles.first_line)
    return found


def _read(roles: PairRoles) -> FileData:
    column, budget = roles.distance_column(), roles.columns.sheet.text.budget
    found = collect_pairs(roles.columns, [[end] for end in roles.ends], column, budget, are_edges=True)
    return replace(found, data=Data(edges=found.data.pairs, labels=found.data.labels), format="edges")


def _has_names_on_both_sides(sheet: Sheet) -> bool:
    """Whether a header names the rows below it, as that of a matrix does."""
    is_numbered = not sheet.head[sheet.start].cells[0]  # A header of numbers, beside an empty corner.
    first = sheet.start + is_numbered
    labels = [line.cells[0] for line in sheet.head[first:]]
    choices = column_names(sheet.head[first - 1]) if first and len(labels) > 1 else []
    return any(labels == (names if sheet.is_whole else names[: len(labels)]) for names in choices)


def _is_bare_square(sheet: Sheet) -> bool:
    """Whether it has as many rows as columns, and either zeros on its diagonal or nothing but 0 and 1."""
    rows = [line.cells[: line.width] for line in sheet.head[sheet.start :]]
    width = min(map(len, rows))
    if width < max(3, len(rows)) or (sheet.is_whole and width > len(rows)):
        return False
    has_zero_diagonal = all(rough(cells[row]) == 0 for row, cells in enumerate(rows))
    return has_zero_diagonal or all(rough(cell) in (0, 1) for cells in rows for cell in cells[:HEAD_LINES])


def _head(text: Text) -> Lines:
    """The first lines; none if they are too long for an edge list."""
    head = list(islice(numbered_lines(islice(text.blocks(), 1)), HEAD_LINES))
    return head if all(len(line) <= LONGEST_LINE for _, line in head) else []


def _without_annotations(text: Text, head: Lines) -> Text:
    """KONECT's opening comments are passed over, and networkx's attributes become a length."""
    if head:
        text = text.from_line(next((number for number, line in head if not KONECT_COMMENT.match(line)), 1))
    if head and ATTRIBUTES.search(head[-1][1]):
        return text.edited(lambda _, line: ATTRIBUTES.sub(lambda found: f" {found[1] or 1}", line))
    return text


def _with_ones(text: Text, roles: EdgeRoles, has_header: bool) -> Text:
    """The same lines, with a length of 1 at the end."""
    mark, marks = roles.mark, roles.width - 1

    def extended(number: int, line: str) -> str:
        filled = line.rstrip(f"{mark} ")
        if has_header and number == roles.first_line:
            return f"{filled}{mark}distance"
        if filled.count(mark) < marks or line[0] == mark or (mark != " " and mark * 2 in filled):
            filled = _completed(number, line, roles)
        return f"{filled}{mark}1"

    def extended_blocks(blocks: Iterator[Block]) -> Iterator[Block]:
        return (Block(numbers, list(map(extended, numbers, lines))) for numbers, lines in blocks)

    return text.filtered(extended_blocks)


def _completed(number: int, line: str, roles: EdgeRoles) -> str:
    """An edge with one empty end, such as a root's parent, becomes a loop, and so only names its node."""
    try:
        cells = cells_of(line, roles.mark)
    except csv.Error:
        raise InputError(f"Line {number} cannot be split into cells. Check its quotation marks.") from None
    if len(cells) <= max(roles.ends):
        raise InputError(f"Line {number} has only one node. If that node has no edges, name it twice.")
    cells += [""] * (roles.width - len(cells))
    first, second = roles.ends
    cells[first], cells[second] = cells[first] or cells[second], cells[second] or cells[first]
    cells = cells if any(cells[roles.width :]) else cells[: roles.width]
    return joined(cells, roles.mark)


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
