"""Pair lists and edge lists. Labels become indices batch by batch, so that a long list holds no strings."""

from dataclasses import replace

import numpy as np

from proximap.errors import InputError, quoted
from proximap.inputs.containers import Pairs, SourcePairs
from proximap.inputs.data import Data
from proximap.inputs.source_forms import check_source_count
from proximap_service.formats.errors import place
from proximap_service.formats.plan import PairsPlan
from proximap_service.formats.read.accounts import columns_of
from proximap_service.formats.read.columns import Gathered, LineNumbers, Numbering, batches_of
from proximap_service.formats.result import FileData, Role
from proximap_service.formats.similarities import stated_similarity, with_edge_values
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.table import TOO_SHORT, Table

LABEL_JOINT = "\t"
ONE_NODE = "Line {line} has only one node. If that node has no edges, name it twice."


def read(plan: PairsPlan, table: Table) -> FileData:
    """Read each row as a pair, and number the objects as they first appear."""
    budget, ends = table.budget, plan.ends
    objects, sources = Numbering("label", budget), Numbering("source", budget, str)
    budget.take((32 + 8 * (plan.source is not None)) * plan.frame.height)
    lines, (first, second, distances, source) = (
        LineNumbers(plan.frame),
        (Gathered(plan.frame.height) for _ in range(4)),
    )
    numeric, source_columns = ([] if column is None else [column] for column in (plan.value, plan.source))
    textual = [*ends[0], *ends[1], *source_columns]
    for batch in batches_of(
        plan, table, numeric, textual, too_short=ONE_NODE if plan.needed == 2 else TOO_SHORT
    ):
        texts = dict(zip(textual, batch.texts, strict=True))
        for named in source_columns:
            source.append(*sources.numbers_of([texts[named]], batch.lines, [named]))
            check_source_count(len(sources.names))

        labels = [_joined([texts[part] for part in end]) for end in ends]
        found = objects.numbers_of(
            labels if numeric else _as_loops(labels), batch.lines, [end[-1] for end in ends]
        )
        budget.check_objects(len(objects.names), points=plan.are_edges)
        first.append(found[0])
        second.append(found[1])
        distances.append(batch.values[:, 0] if numeric else np.ones(len(batch.lines)))
        lines.append(batch.lines)
    pairs, line_numbers = Pairs(first.rows, second.rows, distances.rows), lines.rows
    if plan.may_have_header:
        _question_first_line(pairs, objects.names, plan.frame.lines.start)
    implied = stated_similarity(plan.value_name, table.skipped.values(), pairs.distance)
    if implied and (pairs.distance[pairs.first == pairs.second] == 0).any():
        implied = {}
    data = Data(edges=pairs) if plan.are_edges else Data(pairs=pairs)
    if source_columns:
        data = Data(sources=SourcePairs(**vars(pairs), source=source.rows), source_labels=sources.names)
    roles: dict[int | None, Role] = {plan.value: "value", plan.source: "source"}
    roles |= dict.fromkeys(ends[1], "to") | dict.fromkeys(ends[0], "from")  # type: ignore[arg-type]
    result = FileData(
        replace(data, labels=objects.names),
        "edges" if plan.are_edges else "pairs",
        lambda row, _: place(line_numbers[row], (*numeric, *ends[1])[0]),
        implied,
        plan.frame.name(ends[0][-1]),
        columns=columns_of(plan, roles),
    )
    return with_edge_values(result, plan.value_name) if plan.are_edges else result


def _joined(texts: list[TextColumn]) -> TextColumn:
    if len(texts) == 1:
        return texts[0]
    cells = list(map(LABEL_JOINT.join, zip(*(text.cells() for text in texts), strict=True)))
    return TextColumn(cells, np.arange(len(cells)))


def _as_loops(ends: list[TextColumn]) -> list[TextColumn]:
    """Make a loop of each edge with one empty end, such as a root's parent. It only names its node."""
    if not any("" in end.words for end in ends):
        return ends
    first, second = (end.cells() for end in ends)
    return [
        TextColumn.of([own or other for own, other in zip(*each, strict=True)])
        for each in ((first, second), (second, first))
    ]


def _question_first_line(edges: Pairs, labels: list[str], number: int) -> None:
    """Refuse a first edge that may be a header: two words that form the graph's only isolated edge."""
    degrees = np.bincount(np.concatenate([edges.first, edges.second]))
    is_alone = (degrees[edges.first] == 1) & (degrees[edges.second] == 1)
    are_words = all(len(name) > 2 and not name[-1].isdigit() for name in labels[:2])
    if len(is_alone) > 3 and is_alone[0] and not is_alone[1:].any() and are_words:
        raise InputError(
            f"Line {number} may be a header: {' and '.join(map(quoted, labels[:2]))} are in no other "
            "edge. Pass header=true if it is, and header=false if it is an edge.",
            field="header",
        )
