"""The DISTANCES block of a NEXUS file (Maddison, Swofford and Maddison 1997)."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np

from proximap.arrays import Integers
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Rows
from proximap.inputs.data import Data
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.named.declared import declared_count
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import FileOptions
from proximap_service.formats.outlines import SQUARE, Outline
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import counts_up, is_word
from proximap_service.formats.sources.source import Source

SIGNATURE = re.compile(r"\A#nexus(?![\w,;|])", re.IGNORECASE)
PUNCTUATION = re.compile(r"[\[\]';]")
TOKEN = re.compile(r"'(?:[^']|'')*+'|[\[\];]|[^\s\[\];]+")
BRACKET = re.compile(r"[\[\]]")
SETTING = re.compile(r"(no ?)?(\w+)(?: ?= ?(\S+))?")
COMMAND_LINES = 100

Tokens = tuple[int, list[str]]  # A line's number, and those of its tokens that belong to one command.


@dataclass
class _Block:
    """What the commands before MATRIX say. The defaults are the standard's."""

    count: int = 0
    taxa: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    def has(self, name: str, default: str) -> bool:
        return self.settings.get(name, default) not in ("no", "false")


def read(text: Source, options: FileOptions) -> FileData:
    """Read the one matrix of distances, with the labels of its rows or of the TAXA block."""
    block, name, found = _Block(), "", None
    for _, group in groupby(_tokens(text), itemgetter(0)):
        lines: Iterator[Tokens] = ((number, tokens) for _, number, tokens in group)
        number, (command, *first) = next(lines)
        command = command.lower()
        lines = chain([(number, first)], lines)
        if command == "begin":
            name = _words(lines)
        elif command == "dimensions" and (stated := re.search(r"ntax ?= ?(\S+)", _words(lines))):
            block.count = declared_count(stated[1], "NTAX", number)
            text.budget.check_objects(block.count)
        elif name not in ("taxa", "distances"):
            continue
        elif command == "taxlabels":
            taxa = (_unquoted(token) for _, tokens in lines for token in tokens)
            block.taxa = list(islice(taxa, text.budget.limits.objects + 1))
        elif command == "format":
            settings = SETTING.findall(_words(lines))
            block.settings = {key: "no" if no else value or "yes" for no, key, value in settings}
        elif command == "matrix" and found:
            raise InputError(f"A second matrix of distances starts on line {number}. Send one at a time.")
        elif command == "matrix":
            found = _read_matrix(lines, block, number, text)
    if found is None:
        raise UnsupportedError(
            "This NEXUS file has no DISTANCES block with a MATRIX. Compute the distances, and export those."
        )
    return found


def _read_matrix(lines: Iterable[Tokens], block: _Block, start: int, text: Source) -> FileData:
    count, kind = block.count or len(block.taxa), block.settings.get("triangle", "lower")
    if not count or kind not in ("lower", "upper", "both"):
        raise InputError(
            f"The MATRIX on line {start} needs NTAX above it, and a TRIANGLE of LOWER, UPPER or BOTH."
        )
    text.budget.check_objects(count)
    shorter = int(not block.has("diagonal", "yes"))
    outline = SQUARE if kind == "both" else Outline("lower" if kind == "lower" else "upper", shorter)
    lengths = outline.lengths(count) - shorter * (outline == SQUARE)
    rows = _Rows(lengths.tolist(), block, NumberRun(text.budget))
    for number, tokens in lines:
        rows.add(number, tokens)
    rows.check_complete(start)
    values, order = rows.run.values(int(lengths.sum()), f"{count:,} taxa"), rows.order()
    values = values if order is None else values[order]
    # Rows may refer to the taxa by number.
    is_named = rows.labels and not (len(block.taxa) == count and counts_up(rows.labels))
    labels = rows.labels if is_named else block.taxa
    text.budget.take_labels(labels, lambda row: f"of taxon {row + 1}")
    starts, is_hollow = np.cumsum(lengths) - lengths, outline == SQUARE and shorter
    if is_hollow:
        text.budget.take(8 * count * count)
        values = np.insert(values, np.arange(count) * count, np.nan)

    def place_of(row: int, column: int) -> str:
        index = int(starts[row]) + column - bool(is_hollow and column > row)
        return rows.run.place(index if order is None else int(order[index]))

    table = values.reshape(count, count) if outline == SQUARE else Rows(values, lengths)
    found = FileData(Data(distances=table, labels=labels or None), "matrix", place_of)
    return found if outline == SQUARE or shorter else replace(found, implied={"diagonal": True})


class _Rows:
    """Shares out the tokens of a MATRIX. An interleaved one comes in panels, with a line for each row."""

    def __init__(self, lengths: list[int], block: _Block, run: NumberRun):
        self.run, self.labels = run, list[str]()
        self._lengths, self._filled = lengths, [0] * len(lengths)
        self._missing = block.settings.get("missing", "?")
        self._has_labels, self._is_interleaved = block.has("labels", "yes"), block.has("interleave", "no")
        self._row, self._line = -1, 0
        self._rows: dict[str, int] = {}
        self._line_rows = array("q")  # The row of each addition to the run.
        if self._is_interleaved and not self._has_labels:
            raise InputError("An interleaved NEXUS matrix needs labels on its rows.")

    def add(self, number: int, tokens: list[str]) -> None:
        at = 0
        while at < len(tokens):
            if (self._is_interleaved and not at) or not self._lacking():
                self._begin_row(number, tokens[at], is_first=not at)
                at += self._has_labels
            cells = tokens[at : at + self._lacking()]
            if cells and is_word(cells[0]) and not at and cells[0].lower() != self._missing:
                raise self._wrong_length(self._row, "few")
            self.run.add(number, ["?" if cell.lower() == self._missing else cell for cell in cells], at)
            self._line_rows.extend([self._row] * bool(cells))
            self._filled[self._row] += len(cells)
            at += len(cells)
            self._line = number

    def check_complete(self, start: int) -> None:
        begun = len(self._rows) if self._has_labels else self._row + 1 + (not self._lengths[-1])
        for row in range(min(begun, len(self._lengths))):
            if self._filled[row] < self._lengths[row]:
                raise self._wrong_length(row, "few")
        if begun < len(self._lengths):
            raise InputError(
                f"The MATRIX on line {start} has {begun:,} rows for {len(self._lengths):,} taxa."
            )

    def order(self) -> Integers | None:
        """Return the values' indices row by row, if the file has them in another order."""
        if not self._is_interleaved:
            return None
        lengths = np.diff(self.run.starts, append=self.run.count)
        return np.argsort(np.repeat(self._line_rows, lengths), kind="stable")

    def _lacking(self) -> int:
        return self._lengths[self._row] - self._filled[self._row] if self._row >= 0 else 0

    def _begin_row(self, number: int, token: str, *, is_first: bool) -> None:
        label = _unquoted(token)
        if self._has_labels and not is_first and not is_word(token) and self._row >= 0:
            self._line = number
            raise self._wrong_length(self._row, "many")
        if not self._has_labels:
            self._row += 1
        elif label in self._rows and not self._is_interleaved:
            raise InputError(f"{quoted(label)} has a second row on line {number}.")
        else:
            self._row = self._rows.setdefault(label, len(self._rows))
            self.labels += [label] * (self._row == len(self.labels))
        if self._row == len(self._lengths):
            raise InputError(
                f"The file announces {self._row:,} taxa, but its MATRIX goes on at line {number}."
            )

    def _wrong_length(self, row: int, fault: str) -> InputError:
        name = quoted(self.labels[row]) if self.labels else f"Row {row + 1}"
        return InputError(
            f"{name} has too {fault} distances by line {self._line}: with this NTAX and FORMAT it should "
            f"have {self._lengths[row]:,}."
        )


def _tokens(text: Source) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the command's index, the line's number and the tokens, without [comments], which nest."""
    command = depth = 0
    for index, (number, line) in enumerate(text.raw_lines()):
        at = 0 if index else len("#nexus")
        if not (depth or at or PUNCTUATION.search(line)):
            yield command, number, line.split()
            continue
        tokens: list[str] = []
        while match := (BRACKET if depth else TOKEN).search(line, at):
            token, at = match[0], match.end()
            if token in ("[", "]"):
                depth = max(0, depth + (1 if token == "[" else -1))
            elif token != ";":
                tokens.append(token)
            else:
                yield from [(command, number, tokens)] * bool(tokens)
                command, tokens = command + 1, []
        if tokens:
            yield command, number, tokens


def _words(lines: Iterable[Tokens]) -> str:
    return " ".join(token for _, tokens in islice(lines, COMMAND_LINES) for token in tokens).lower()


def _unquoted(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] == "'"
    return token[1:-1].replace("''", "'") if is_quoted else token
