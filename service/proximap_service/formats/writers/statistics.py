"""A result's tests as one CSV table, with a row for each test."""

from collections.abc import Iterator, Sequence
from typing import Any

from proximap.errors import InputError
from proximap.results import Embedding, Evaluation, VariableFit
from proximap_service.formats.writers.map_csv import text_cell

COLUMNS = (
    "test",
    "term",
    "a",
    "b",
    "objects",
    "df",
    "residual_df",
    "f",
    "r2",
    "r",
    "p",
    "adjusted_p",
    "permuted",
)
Row = dict[str, Any]


def statistics_csv(result: Embedding | Evaluation, names: Sequence[str] | None = None) -> list[bytes]:
    """Return the table. A cell that does not belong to its row's `test` is empty."""
    if result.variables is None and not (result.permanova or result.mantel):
        message = (
            "This result has no tests. Ask for them with include=permanova, variables, pairwise or mantel."
        )
        raise InputError(message, field="format")
    rows = [COLUMNS, *([row.get(name) for name in COLUMNS] for row in _rows(result))]
    return ["".join(",".join(map(_cell, row)) + "\n" for row in rows).encode()]


def _rows(result: Embedding | Evaluation) -> Iterator[Row]:
    if model := result.permanova:
        for term in model.terms:
            yield {
                "test": "permanova",
                "objects": model.objects,
                "residual_df": model.residual_df,
                **vars(term),
            }
    for fit in result.variables or ():
        for row in _rows_of_variable(fit):
            yield {"term": fit.name, "objects": fit.objects, "permuted": fit.permuted, **row}
    if mantel := result.mantel:
        yield {"test": "mantel_pearson", "objects": mantel.objects, "r": mantel.pearson, "p": mantel.p}
        yield {"test": "mantel_spearman", "objects": mantel.objects, "r": mantel.spearman}


def _rows_of_variable(fit: VariableFit) -> Iterator[Row]:
    df, residual_df = fit.freedom
    for name, test in (("permanova_alone", fit.permanova), ("dispersion", fit.dispersion)):
        if test:
            yield {"test": name, "df": df, "residual_df": residual_df, **vars(test)}
    if fit.r2 is not None:
        yield {"test": "envfit", "r2": fit.r2, "p": fit.p}
    sizes = {each.category: each.size for each in fit.centroids or ()}
    for pair in fit.pairwise or ():
        size = sizes[pair.a] + sizes[pair.b]
        yield {"test": "pairwise", "objects": size, "df": 1, "residual_df": size - 2, **vars(pair)}


def _cell(value: object) -> str:
    return text_cell(value) if isinstance(value, str) else "" if value is None else str(value)
