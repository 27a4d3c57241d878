"""The plots that tell how far to trust a map."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from proximap import DimensionScan, Embedding, Shepard
from proximap.arrays import Floats, Integers
from proximap_service.plots.parts import shows_scan
from proximap_service.plots.sources import sources_figure
from proximap_service.plots.style import BLUE, COLOURS, FAINT, RED, add_title, counted, figure_with_axes

WIDTH, HEIGHT = 310, 210
FITS = {"ratio": "d = δ", "interval": "d = a + b·δ", "ordinal": "d rises with δ", "spline": "d = f(δ)"}
MOST_BARS = 60
FEW_CURVES = 12  # More are drawn fainter, so that the dots still show.
ROUNDING = 1e-10  # Of the largest eigenvalue: a negative one this small is zero.


def shepard_figure(embedding: Embedding) -> Figure:
    pairs, transform = embedding.shepard, embedding.options.transform
    assert pairs is not None
    figure, axes = figure_with_axes(WIDTH, HEIGHT)
    count, raters = len(pairs.distance), embedding.raters
    by_rater = bool(raters) and transform != "ratio"
    owners = pairs.j if by_rater else pairs.source
    curves = 1 if owners is None else len(np.unique(owners))
    axes.plot(
        pairs.dissimilarity,
        pairs.distance,
        "o",
        color=BLUE,
        markersize=5 if count <= 200 else 2.5,
        markeredgewidth=0,
        alpha=0.8 if count <= 1000 else 0.3,
        rasterized=count > 1000,
        label="A rater and an object" if raters else "A pair of objects",
    )
    axes.plot(
        *_fitted_lines(pairs, owners),
        color=RED,
        linewidth=1.5 if owners is None else 0.7,
        alpha=max(min(1, (FEW_CURVES / curves) ** 0.5), 0.15),
        drawstyle="steps-post" if transform == "ordinal" else "default",
        label=("Each rater's" if by_rater else "The") + f" {transform} fit: {FITS[transform]}",
    )
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="Dissimilarity δ", ylabel="Distance on the map d")
    for handle in axes.legend(loc="upper left").legend_handles:
        assert handle is not None
        handle.set(alpha=1, rasterized=False)
    size = len(embedding.coordinates)
    total = size * len(raters.coordinates) if raters else size * (size - 1) // 2
    add_title(
        figure,
        "Shepard diagram",
        f"Stress-1 {embedding.stress.stress1:.4f}",
        f"{counted(count, 'pair')} of {counted(len(embedding.sources), 'source')}, each scaled"
        if embedding.sources
        else f"{count:,} of {counted(total, 'pair')}",
    )
    return figure


def _fitted_lines(pairs: Shepard, owners: Integers | None) -> tuple[Floats, Floats]:
    """Return the transform's curve. If each source or rater has its own, NaN parts their curves."""
    if owners is None:
        return pairs.dissimilarity, pairs.disparity
    order = np.argsort(owners, kind="stable")
    breaks = np.flatnonzero(np.diff(owners[order])) + 1
    return np.insert(pairs.dissimilarity[order], breaks, np.nan), np.insert(
        pairs.disparity[order], breaks, np.nan
    )


def trace_figure(embedding: Embedding) -> Figure:
    figure, axes = figure_with_axes(WIDTH, HEIGHT)
    iterations, stress = np.array([(entry.iteration, entry.stress) for entry in embedding.trace]).T
    phases = np.array([entry.phase for entry in embedding.trace])
    for phase, colour in zip(dict.fromkeys(phases), COLOURS, strict=False):
        # A phase's line begins where the one before it ended.
        own = phases == phase
        axes.plot(
            iterations,
            np.where(own | np.append(own[1:], False), stress, np.nan),
            color=colour,
            marker="o",
            markersize=4,
            markevery=own if own.sum() <= 60 else own & ~np.append(own[1:], False),
            zorder=3 - own.argmax() / len(own),
            label=phase,
        )
    if stress.max() > 30 * stress.min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")  # The default writes formulas.
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Iteration", ylabel="Raw stress")
    axes.legend(loc="upper right")
    add_title(
        figure,
        "Stress during the solve",
        counted(embedding.iterations, "iteration"),
        f"stop reason: {embedding.stop_reason}",
    )
    return figure


def scree_figure(embedding: Embedding) -> Figure:
    if embedding.dimension_scan and shows_scan(embedding):
        return _scan_figure(embedding.dimension_scan, embedding.options.dimensions)
    return _eigenvalue_figure(embedding)


def _scan_figure(scan: DimensionScan, mapped: int) -> Figure:
    figure, axes = figure_with_axes(WIDTH, HEIGHT, below=14)
    axes.plot(scan.dimensions, scan.stress1, "o-", color=BLUE, markersize=4, label="All pairs")
    axes.plot(scan.dimensions, scan.held_out_stress1, "s--", color=RED, markersize=4, label="Held-out pairs")
    axes.axvline(scan.suggested, color=FAINT, linewidth=5, alpha=0.6, zorder=0, label="Suggested")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.set(xlabel="Dimensions", ylabel="Stress-1", ylim=(0, None))
    figure.legend(loc="lower center", ncols=3, borderaxespad=0.2)
    suggested = f"{scan.suggested}{' or more' * (scan.suggested == int(scan.dimensions[-1]))} suggested"
    add_title(figure, "Stress by number of dimensions", suggested, f"the map has {mapped}")
    return figure


def _eigenvalue_figure(embedding: Embedding) -> Figure:
    values = embedding.spectrum.eigenvalues if embedding.spectrum else embedding.eigenvalues
    assert values is not None
    figure, axes = figure_with_axes(WIDTH, HEIGHT)
    ranks = np.arange(1, len(values) + 1)
    negative = values < -ROUNDING * values[0]
    # Rounding aside, a table of features has no more eigenvalues than columns.
    drawn = (np.abs(values) > ROUNDING * values[0]) | (ranks <= 10)
    leading = (ranks <= embedding.options.dimensions) & ~negative
    last = ranks[drawn][-1]
    for chosen, colour, name in (
        (leading, BLUE, f"The leading {leading.sum()}"),
        (drawn & ~leading & ~negative, FAINT, "Further ones"),
        (negative, RED, "Negative: not Euclidean"),
    ):
        if not chosen.any():
            continue
        if last <= MOST_BARS:
            axes.bar(ranks[chosen], values[chosen], color=colour, edgecolor=colour, label=name)
        else:
            axes.plot(ranks[chosen], values[chosen], "o", markersize=3, color=colour, label=name)
    axes.axhline(0, color=FAINT, linewidth=0.8, zorder=0)
    if last <= MOST_BARS:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axes.set_xlim(0.4, last + 0.6)
    else:
        axes.set_xscale("log")  # Or the few that matter would stand in one column.
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="Rank", ylabel="Eigenvalue")
    axes.legend(loc="upper right")
    if not embedding.spectrum:
        fact = "Too many objects to compute the rest, or the negative ones"
    elif negative.any():
        share = values[negative].sum() / -np.abs(values).sum()
        fact = (
            f"{negative.sum():,} of {len(values):,} negative, with {100 * share:.2g}% of the total magnitude"
        )
    else:
        fact = f"None of {len(values):,} is negative: the data is Euclidean"
    correction = embedding.options.correction
    add_title(figure, "Eigenvalues of classical scaling" + f", after {correction}" * bool(correction), fact)
    return figure


FIGURES = {"shepard": shepard_figure, "trace": trace_figure, "scree": scree_figure, "sources": sources_figure}
