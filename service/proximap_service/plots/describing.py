"""A map's method and data in the words of a paper."""

from proximap import Embedding, Options
from proximap_service.plots.shares import Shares

METRICS = {
    "braycurtis": "Bray-Curtis dissimilarities",
    "unifrac": "unweighted UniFrac distances",
    "weighted_unifrac": "weighted UniFrac distances",
    "haversine": "great-circle distances",
    "sqeuclidean": "squared Euclidean distances",
    "cosine": "cosine distances",
    "correlation": "correlation distances",
}
STEPS = {
    "rarefy": "rarefied to {depth:,} reads",
    "relative": "relative abundances",
    "sqrt": "square roots",
    "log1p": "log(1 + x)",
    "presence": "presence-absence",
    "hellinger": "Hellinger transformation",
    "wisconsin": "Wisconsin standardization",
    "clr": "centred log-ratios",
}
TRANSFORMS = {"ratio": "Metric MDS", "interval": "Interval MDS", "spline": "Spline MDS", "ordinal": "NMDS"}
CONSTRAINTS = {"sphere": "on a sphere", "linear": "linear in {terms}", "diagonal": "along {terms}"}


def description_of(embedding: Embedding, has_points: bool) -> list[str]:
    """Return the facts of a subtitle: the method, the preprocessing, the size and the fit."""
    options, (size, dimensions) = embedding.options, embedding.coordinates.shape
    facts = [method_of(embedding)]
    if has_points or options.metric != "euclidean":
        facts[0] += f" of {METRICS.get(options.metric, f'{options.metric.title()} distances')}"
    elif options.shortest_paths:
        facts[0] += " of shortest paths"
    steps = [STEPS[step].format(depth=options.depth or 0) for step in options.count_steps]
    facts.append(", ".join(steps + ["standardized"] * options.standardize))
    if options.constraint:
        facts.append(CONSTRAINTS[options.constraint].format(terms=", ".join(options.terms)))
    facts += [f"{options.correction.title()} correction"] if options.correction else []
    facts += [f"{options.keep_neighbours} neighbours kept"] if options.keep_neighbours else []
    facts += ["robust loss"] * (options.loss == "robust")
    facts.append(f"{size:,} {noun_of(options)}{'s' * (size != 1)}")
    if options.method != "classical":  # Its axes give its fit, and its stress would read as a failed NMDS.
        facts.append(
            f"Stress-1 {embedding.stress.stress1:.4f}" + f" in {dimensions} dimensions" * (dimensions > 2)
        )
    elif embedding.constraint and embedding.constraint.share is not None:
        facts.append(f"{embedding.constraint.share:.1%} explained")
    return list(filter(None, facts))


def method_of(embedding: Embedding) -> str:
    options = embedding.options
    if options.method == "classical":
        return "db-RDA" if options.constraint else "PCoA"
    if embedding.raters:
        return f"Unfolding ({options.transform})"
    if embedding.sources and options.differences != "none":
        return f"{options.differences.upper()} ({options.transform})"
    if (options.weighting, options.transform) == ("sammon", "ratio"):
        return "Sammon mapping"
    return TRANSFORMS[options.transform] + f" ({options.weighting} weights)" * bool(options.weighting)


def noun_of(options: Options) -> str:
    """Return what one of the objects is called."""
    return "sample" if options.measure.is_for_counts or options.count_steps else "object"


def axis_name(embedding: Embedding, shares: Shares | None, column: int) -> str:
    """Return the name of a dimension, with its share of the variation if it has one."""
    options = embedding.options
    if options.constraint == "diagonal":
        return f"{options.terms[column]}, scaled"
    if options.method == "classical":
        kind = "db-RDA" if options.constraint else "PCoA"
    else:
        kind = "NMDS" if method_of(embedding).startswith("NMDS") else "Dimension"
    name = f"{kind} {column + 1}"
    if shares is None:
        return name
    return f"{name} ({max(shares.values[column], 0):.2%}{' of the trace' * shares.of_trace})"
