"""An edge list: two nodes on each line, and perhaps a length."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from proximap.errors import InputError
from proximap.inputs.edges import ADJACENCY
from proximap_service.formats.detect import matrix
from proximap_service.formats.detect.columns import Columns
from proximap_service.formats.detect.pairs import (
    DISTANCE_NAMES,
    END_NAMES,
    REMEDY,
    ROW_NAMES,
    PairRoles,
    named_ends_in,
)
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.outlines import SQUARE
from proximap_service.formats.plan import MatrixPlan, PairsPlan
from proximap_service.formats.similarities import TIE_NAMES
from proximap_service.formats.sources.cells import is_number, is_word, mostly_words, plain, rough
from proximap_service.formats.sources.sample import LEADING_CELLS

HEADERS = {
    *END_NAMES,
    ("src", "dst"),
    ("start", "end"),
    ("parent", "child"),
    ("origin", "destination"),
    ("u", "v"),
}
NUMBERED_HEADER = re.compile(r"(\D+)(?:1 \1[2]|a \1b)")  # "protein1 protein2", "node_a node_b"
LENGTH_NAMES = (DISTANCE_NAMES, {"length"}, TIE_NAMES)  # The first that a header has.
NO_LENGTH_NAMES = {*ROW_NAMES, "key", "label", "timestamp", "date", "year"}


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose the plan for input=edges."""
    edges, options = _Edges(survey), survey.options
    if not (options.distance_column or edges.lengths):
        yield Proposal(edges.plan(), Support.CERTAIN)
        return
    if not options.names_columns and _is_adjacency(survey):
        raise InputError(ADJACENCY, field="input")
    stated = (
        edges.lengths[0]
        if len(edges.lengths) == 1 and edges.width > 3 and not options.distance_column
        else None
    )
    yield Proposal(PairRoles(next(Columns.under_headers(survey)), stated).plan(), Support.CERTAIN)


def propose_names(survey: Survey) -> Iterator[Proposal]:
    """Propose a graph for two columns of names, which can be nothing else."""
    if len(survey.rows) > 1 and survey.rows[-1].width <= 3 and (edges := _Edges(survey)).are_only_names():
        yield Proposal(edges.plan(), Support.CERTAIN)


def _is_adjacency(survey: Survey) -> bool:
    """Tell whether the table is a square with names on both sides, a zero diagonal, or only 0 and 1."""
    for proposal in matrix.propose(survey):
        if isinstance(plan := proposal.plan, MatrixPlan) and plan.outline == SQUARE and plan.frame.height > 2:
            cells = (
                cell for row in plan.frame.rows for cell in plan.sides.split(row.cells)[1][:LEADING_CELLS]
            )
            is_binary = all(rough(str(cell)) in (0, 1) for cell in cells)
            if proposal.support is Support.NAMED or (
                proposal.support > Support.NONE and (is_binary or plan.diagonal == 0)
            ):
                return True
    return False


@dataclass(frozen=True)
class _Edges:
    """A table's lines of the usual width, taken as edges. The first may be a header."""

    survey: Survey

    @cached_property
    def _table(self) -> Columns:
        return Columns.of_any_cells(replace(self.survey, options=replace(self.survey.options, header=False)))

    @cached_property
    def width(self) -> int:
        return len(self._table.frame.names)

    @cached_property
    def _names(self) -> list[str]:
        return [plain(self._table.rows[0].cell(column)) for column in range(self.width)]

    @property
    def _has_index(self) -> bool:
        return self.width > 2 and not self._names[0]  # As R and pandas add one.

    @cached_property
    def _used(self) -> list[int]:
        ignored = set(map(plain, self.survey.options.ignore_columns))
        columns = range(self._has_index, self.width)
        return [at for at in columns if ignored.isdisjoint((self._names[at], str(at + 1)))]

    @cached_property
    def _ends(self) -> list[int]:
        return named_ends_in(self._names) or self._used[:2]

    @cached_property
    def lengths(self) -> list[int]:
        """The columns that could hold the lengths."""
        names, are_named = self._names, bool(named_ends_in(self._names))
        numeric = [at for at in self._used if at not in self._ends and any(map(is_number, self._table[at]))]
        numeric = [at for at in numeric if not (are_named and names[at] in NO_LENGTH_NAMES)]
        return next(
            filter(None, ([at for at in numeric if names[at] in usual] for usual in LENGTH_NAMES)), numeric
        )

    @cached_property
    def _pairs(self) -> list[list[str]]:
        return [[row.cell(end) for end in self._ends] for row in self._table.rows]

    def are_only_names(self) -> bool:
        rows = self._table.rows
        is_even = self._table.first == 0 and all(row.width <= self.width <= len(row.cells) for row in rows)
        if not is_even or len(self._used) != 2 or sum(map(is_number, rows[-1].text.split())) > 1:
            return False
        header, *body = self._pairs
        return _are_usual_names(header) or all(map(mostly_words, zip(*body, strict=True)))

    def plan(self) -> PairsPlan:
        """Return the plan for a list without lengths."""
        if len(self._ends) != 2 or (len(self._used) > 2 and not named_ends_in(self._names)):
            raise InputError(
                f"The edge list has {self.width} columns, and none of lengths. Leave out all but the two "
                "nodes with `ignore_columns`."
            )
        nodes, stated = {node for pair in self._pairs for node in pair}, self.survey.options.header
        for row in self._table.frame.margins:
            if (
                row.width > self.width
                and is_number(row.cells[-1])
                and row.kinds[:2] == self._table.rows[0].kinds[:2]
            ):
                raise InputError(
                    f"Line {row.number} has a length, and most edges have none. Give each edge one."
                )
            if len(nodes.intersection(row.cells)) > 1:
                raise InputError(
                    f"Line {row.number} names more nodes than the two of an edge. Give each its line."
                )
        has_header = self._has_header() if stated is None else stated
        columns = self._table.without_first_row() if has_header else self._table
        return PairsPlan(
            **columns.common(),
            skipped=columns.skipped({*self._ends}, REMEDY),
            ends=[[end] for end in self._ends],
            value=None,
            are_edges=True,
            may_have_header=stated is None and not has_header,
        )

    def _has_header(self) -> bool:
        """Tell whether the first line has usual names or the only words, which do not come again as nodes."""
        if self._has_index or (self.width > 2 and named_ends_in(self._names)):
            return True
        header, *body = self._pairs
        nodes = {node for pair in body for node in pair}
        if not nodes.isdisjoint(header):
            return False
        if _are_usual_names(header) or (nodes and all(map(is_word, header)) and not any(map(is_word, nodes))):
            return True
        numbered = NUMBERED_HEADER.fullmatch(" ".join(map(plain, header)))
        return bool(numbered and nodes and not any(plain(node).startswith(numbered[1]) for node in nodes))


def _are_usual_names(header: list[str]) -> bool:
    return any(set(map(plain, header)) == set(names) for names in HEADERS)
