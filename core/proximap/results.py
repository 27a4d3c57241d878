"""What the core returns. The names are those of the HTTP API, whose schemas take these descriptions."""

import textwrap
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

from proximap.arrays import Floats, Integers
from proximap.options import Options

# The second part is the array's form as JSON.
Matrix = Annotated[Floats, list[list[float]]]
MatrixWithGaps = Annotated[Floats, list[list[float | None]]]
Matrices = Annotated[Floats, list[list[list[float]]]]
VectorWithGaps = Annotated[Floats, list[float | None]]
Vector = Annotated[Floats, list[float]]
Indices = Annotated[Integers, list[int]]

Resampled = Literal["features", "sources", "residuals"]
Permuted = Literal["objects", "within_strata", "strata"]
StopReason = Literal["tolerance", "max_iterations", "time_limit", "exact"]
WarningCode = Literal[
    "missing_pairs",
    "zero_triangle",
    "non_euclidean",
    "degenerate_fit",
    "too_few_pairs",
    "mirror_ambiguous",
    "sampled",
    "not_converged",
    "undetermined",
    "ambiguous_map",
    "saturated",
    "empty_objects",
    "outlying_pairs",
    "asymmetric",
    "suspected_similarity",
    "suspected_order",
    "suspected_distances",
    "unmatched_features",
    "without_variables",
    "untested",
    "unfinished",
    "fixed_conflict",
    "repeats_differ",
    "indifferent_raters",
    "arbitrary_axes",
    "poor_fit",
    "far_from_map",
    "outside_box",
    "invalid_values",
    "shallow_objects",
    "unequal_totals",
    "skipped_numbers",
    "aliased_terms",
    "few_permutations",
    "unrooted_tree",
]


def part(description: str, **default: Any) -> Any:
    return field(metadata={"description": description}, **default)


@dataclass(frozen=True)
class Notice:
    """A warning: the result stands, but something about it deserves a look."""

    code: WarningCode = part("A stable name for the kind of warning.")
    message: str = part("What was found, and what to try.")


@dataclass(frozen=True)
class Stress:
    """How badly a map fits, summed over the known pairs."""

    raw: float = part("Σw(d − δ̂)².")
    normalized: float = part("raw / Σwδ².")
    stress1: float = part("Kruskal's Stress-1, as R's smacof and vegan print it.")
    sampled_pairs: int | None = part("How many pairs were sampled; null if all were visited.", default=None)


@dataclass(frozen=True)
class TraceEntry:
    """The map's stress at one moment of the solve."""

    iteration: int = part("Iterations done so far.")
    phase: str = part("What the solver was doing.")
    stress: float = part("Raw stress.")
    seconds: float = part("Time since the solve began.")


@dataclass(frozen=True)
class Starts:
    """How the search went. Whether to trust its map is told by the warnings."""

    tried: int = part("Starts that were tried.")
    reached_best: int = part("Those that ended at the lowest stress.")


@dataclass(frozen=True)
class Spectrum:
    """All eigenvalues of a classical map."""

    eigenvalues: Vector = part("All of them, largest first.")
    explained: Vector = part("The leading ones over the sum of the positive ones.")
    gof: Vector = part("The two goodness-of-fit values of R's `cmdscale`.")


@dataclass(frozen=True)
class Shepard:
    """Up to 5,000 pairs, as parallel arrays in order of dissimilarity."""

    i: Indices = part("The pair's first object, 0-based.")
    j: Indices = part("Its second object; for `preferences`, its rater.")
    dissimilarity: Vector = part("δ, from the data.")
    distance: Vector = part("d, on the map.")
    disparity: Vector = part("δ̂, the transformed dissimilarity.")
    source: Indices | None = part(
        "For `sources`: the pair's, 0-based. δ is then scaled, and d is as that source sees it.", default=None
    )


@dataclass(frozen=True)
class Quality:
    """How well the map's distances follow the data. What is not defined is null."""

    spearman: float | None = part("The rank correlation of d with δ.")
    r2: float | None = part("The squared correlation of d with δ̂, or 0 if they run against each other.")
    neighbours: int | None = part("How many nearest objects count below: 10, or fewer on a small map.")
    recall: float | None = part("The mean share of an object's nearest that are also nearest on the map.")
    trustworthiness: float | None = part(
        "Venna and Kaski's: 1 if an object's nearest on the map are its nearest in the data, 0.5 by chance."
    )


@dataclass(frozen=True)
class FittedTransform:
    """Disparity against dissimilarity: at most 600 points, joined by straight lines. Neither list falls."""

    dissimilarity: Vector = part("δ. Tied pairs that got a range of disparities appear twice, for its ends.")
    disparity: Vector = part("δ̂ at each.")


@dataclass(frozen=True)
class Outliers:
    """The pairs that a robust fit set aside, as parallel arrays: those off by over 2c, worst first."""

    scale: float = part("The loss's c, in the data's unit.")
    i: Indices = part("The pair's first object, 0-based. At most 5,000 pairs are listed.")
    j: Indices = part("Its second object.")
    residual: Vector = part("d − δ̂, which is negative if the value was too long.")


@dataclass(frozen=True, kw_only=True)
class ConstraintFit:
    """How a constrained map is made. What does not belong to its `constraint` is null."""

    radius: float | None = part("Of the sphere.", default=None)
    columns: list[str] | None = part(
        "What `terms` became: numbers, and a column such as `site=bog` of ones and zeros.", default=None
    )
    coefficients: Matrix | None = part(
        "A row for each of `columns`. The map is the centred columns times this.", default=None
    )
    share: float | None = part("db-RDA: the share of the sum of squares that `terms` explain.", default=None)


@dataclass(frozen=True)
class Drift:
    """The asymmetry of a square Δ, whose skew part is N = (Δ − Δᵀ) / 2."""

    vectors: Matrix = part("For each object i, the mean over j of N_ij times the unit vector from i to j.")
    skew_share: float = part("ΣN² / ΣΔ², off the diagonal.")


@dataclass(frozen=True)
class SourceFit:
    """How one source sees the common map X: as X · `weights`."""

    label: str = part("Its name, else its number from 1.")
    weights: Matrix = part(
        "Diagonal for `indscal`, symmetric for `idioscal`. Their mean square is the identity."
    )
    stress1: float = part("Its own Stress-1. A high one marks a source that the model does not suit.")


@dataclass(frozen=True)
class Centroid:
    """The objects of one category, on the map."""

    category: str = part("Its name.")
    size: int = part("How many objects it has.")
    position: Vector = part("Their mean position.")
    covariance: Matrix | None = part("The sample covariance of their positions; null for one object.")


@dataclass(frozen=True)
class Permanova:
    """How much of the dissimilarities a variable explains, as vegan's `adonis2` with that one term."""

    f: float | None = part("The pseudo-F; null if the variable explains everything.")
    r2: float = part("The share of the sum of squares that it explains.")
    p: float | None = part("From `permutations`.")


@dataclass(frozen=True)
class Dispersion:
    """Whether categories differ in spread, as vegan's `betadisper`."""

    f: float | None = part("The F of the objects' distances to their `dispersion_centre`.")
    p: float | None = part("From `permutations`.")


@dataclass(frozen=True)
class PairwiseTest:
    """The PERMANOVA of two categories, on their objects alone."""

    a: str = part("One category.")
    b: str = part("The other.")
    f: float | None = part("The pseudo-F; null if nothing is left unexplained.")
    r2: float | None = part("The share of these objects' sum of squares that lies between the two.")
    p: float | None = part("From `permutations`.")
    adjusted_p: float | None = part("`p`, adjusted by Holm's method for all pairs of this variable.")


@dataclass(frozen=True)
class TermTest:
    """One term of a model, given the others that `term_tests` says."""

    term: str = part("As it was given.")
    df: int = part("Its degrees of freedom. It has none if the other terms already determine it.")
    r2: float = part("The share of the sum of squares that it adds.")
    f: float | None = part("The pseudo-F, against the residual of the whole model.")
    p: float | None = part("From `permutations` of the residuals of the terms that it is tested after.")
    permuted: Permuted | None = part("What was exchanged: `objects`, those `within_strata`, or `strata`.")


@dataclass(frozen=True)
class ModelTest:
    """The PERMANOVA of all `terms` in one model, as vegan's `adonis2`."""

    terms: list[TermTest] = part("In the order of the option.")
    residual_df: int = part("The degrees of freedom that the model leaves.")
    objects: int = part("How many objects have a value of every variable in it, and so count.")


@dataclass(frozen=True)
class Mantel:
    """How the dissimilarities correlate with `compare_to`. All is null if either is constant."""

    pearson: float | None = part("The correlation over the pairs.")
    spearman: float | None = part("That of their ranks.")
    p: float | None = part("How often a permutation of the objects gives a `pearson` at least as high.")
    objects: int = part("How many objects count.")


@dataclass(frozen=True, kw_only=True)
class VariableFit:
    """A variable on the map, as in vegan's `envfit`, and in the data. What is not defined is null."""

    name: str = part("The variable's.")
    objects: int = part("How many objects have a value, and so count here.")
    r2: float | None = part(
        "The share of a number that the map explains, or of the map that categories do.", default=None
    )
    p: float | None = part(
        "Of `r2`, from `permutations`. Null if the axes are made of `terms`.", default=None
    )
    direction: Vector | None = part("For numbers: the unit vector along which they rise.", default=None)
    permuted: Permuted | None = part(
        "What the tests exchange: all `objects`, the objects `within_strata`, or whole `strata` for a "
        "variable that is constant within each.",
        default=None,
    )
    centroids: list[Centroid] | None = part("For categories, in order of their names.", default=None)
    permanova: Permanova | None = part("On the dissimilarities.", default=None)
    dispersion: Dispersion | None = part("For categories, on the dissimilarities.", default=None)
    pairwise: list[PairwiseTest] | None = part("For categories, with include=pairwise.", default=None)

    @property
    def freedom(self) -> tuple[int, int]:
        """The degrees of freedom of an F: the variable's, and the residual ones."""
        own = len(self.centroids) - 1 if self.centroids else 1
        return own, self.objects - 1 - own


@dataclass(frozen=True)
class FeatureFit:
    """A column of `points`, after `preprocess`, on the map."""

    name: str = part("Its name, else its number from 1.")
    r2: float | None = part("The share of it that the map explains; null if constant or categorical.")
    direction: Vector | None = part("The unit vector along which it rises.")
    position: Vector | None = part("The objects' mean, weighted by it; null if the table has negatives.")
    taxon: str | None = part("The lowest rank that `taxonomy` names for it.", default=None)


@dataclass(frozen=True)
class DimensionScan:
    """The fit in each number of dimensions, as parallel arrays."""

    dimensions: Indices = part("From 1 to 6, or to the map's if it has more.")
    stress1: Vector = part("Of the fit to all pairs. More dimensions lower it even on noise.")
    held_out_stress1: Vector = part("On pairs that were left out of the fit.")
    suggested: int = part("The fewest dimensions within one standard error of the best `held_out_stress1`.")


@dataclass(frozen=True)
class Stability:
    """How firmly the data fixes each position, by the bootstrap."""

    resampled: Resampled = part("What the replicates drew with replacement.")
    replicates: int = part("How many were fitted.")
    covariances: Matrices = part("For each object, the covariance of its position over them.")


@dataclass(frozen=True)
class Significance:
    """The fit beside those to shuffled dissimilarities, or to `points` shuffled within each column."""

    p: float = part("(1 + the replicates that fit as well) / (1 + `replicates`).")
    median_stress1: float = part("The replicates' median.")


@dataclass(frozen=True)
class Raters:
    """The raters of `preferences`, each nearest the objects that it likes best."""

    labels: list[str] | None = part("Their names.")
    coordinates: Matrix = part("One row per rater, on the objects' map.")
    stress1: Vector = part("Each one's own Stress-1, which says who fits badly.")


@dataclass(frozen=True)
class Reading:
    """How a file was understood."""

    format: str = part("The kind of file, such as `matrix`, `phylip` or `npy`.")
    encoding: str | None = part("The text's encoding; null for a binary file.")
    objects: int = part("How many objects it holds.")
    label_column: str | None = part("The column that gave the labels: its name, else its number from 1.")
    ignored_columns: list[str] = part("The columns that were passed over, named likewise.")
    skipped_lines: list[int] = part("The lines with text that were passed over, counted from 1.")
    delimiter: str | None = part("What parts the cells of a text, as that option names it.", default=None)
    decimal: str | None = part("`point` or `comma`; null if no number in a text has a mark.", default=None)
    header_line: int | None = part("The line that names the columns, counted from 1.", default=None)
    skipped_numbers: list[str] = part(
        "Each row or column of numbers that was passed over unasked, and the option that keeps it.",
        default_factory=list,
    )
    given_options: list[str] = part(
        "The file options that the request set, other than `input`, each as `name=value`.",
        default_factory=list,
    )


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """A map, with its score and the story of its solve."""

    coordinates: Matrix = part("One row per object, in input order and input units.")
    labels: list[str] | None = part("The objects' names.")
    groups: list[str] | None = part("The objects' groups.")
    components: Indices | None = part(
        "For `edges`: each object's component, numbered from 0, largest first.", default=None
    )
    stress: Stress = part("Computed in float64 from `coordinates`.")
    point_stress: Vector = part("Each object's share of raw stress, in percent.")
    sources: list[SourceFit] | None = part("For `sources`: each one's weights and fit.", default=None)
    trace: list[TraceEntry] = part("The winning start's course. It ends at `stress.raw`.")
    iterations: int = part("Iterations of the winning start.")
    converged: bool = part("False if `max_iterations` or `time_limit` stopped the solve.")
    stop_reason: StopReason = part("Why the solve ended.")
    starts: Starts | None = part("Null for `classical`, and for a graph of several components.")
    eigenvalues: Vector | None = part("`classical`: the leading eigenvalues.", default=None)
    trace_share: Vector | None = part("`classical`: each over the sum of all eigenvalues.", default=None)
    additive_constant: float | None = part("`classical`: the constant of `correction`.", default=None)
    gower_offset: Vector | None = part(
        "`classical`: the constant term of Gower's formula, for projections.", default=None
    )
    fitted_transform: FittedTransform | None = part(
        "Null for transform=ratio, and for `sources`. Projections follow it.", default=None
    )
    raters: Raters | None = part("For `preferences`.", default=None)
    outliers: Outliers | None = part("With loss=robust.", default=None)
    constraint: ConstraintFit | None = part("With the option `constraint`.", default=None)
    drift: Drift | None = part("With include=drift.", default=None)
    spectrum: Spectrum | None = part("With include=spectrum.", default=None)
    shepard: Shepard | None = part("With include=shepard.", default=None)
    quality: Quality | None = part("With include=quality.", default=None)
    features: list[FeatureFit] | None = part("With include=features.", default=None)
    variables: list[VariableFit] | None = part("With include=variables.", default=None)
    permanova: ModelTest | None = part("With include=permanova.", default=None)
    mantel: Mantel | None = part("With include=mantel.", default=None)
    dimension_scan: DimensionScan | None = part("With include=dimension_scan.", default=None)
    stability: Stability | None = part("With include=stability.", default=None)
    significance: Significance | None = part("With include=significance.", default=None)
    reading: Reading | None = part("For a file: how it was understood.", default=None)
    options: Options = part("Every option as resolved. Sent again with the data, it repeats the run.")
    seconds: float = part("Time spent solving.")
    warnings: list[Notice] = part("What deserves a look.")

    def __repr__(self) -> str:
        """Summarise the map in a few lines, since its arrays and its trace would fill a screen."""
        (size, dimensions), options = self.coordinates.shape, self.options
        parts = [each.name for each in fields(self) if getattr(self, each.name) is not None]
        lines = [
            f"Embedding of {size:,} objects in {dimensions}-D, by {options.method} ({options.transform})",
            f"Stress-1 {self.stress.stress1:.4g}, after {self.seconds:.2g} s "
            f"(stop_reason={self.stop_reason})",
            textwrap.fill(f"Fields: {', '.join(parts)}", 100, subsequent_indent="  "),
            *(textwrap.shorten(f"Warning {each.code}: {each.message}", 100) for each in self.warnings),
        ]
        return "\n".join(lines)


@dataclass(frozen=True)
class Evaluation:
    """The score of given coordinates."""

    stress: Stress = part("How badly they fit the data.")
    point_stress: Vector = part("Each object's share of raw stress, in percent.")
    quality: Quality | None = part("With include=quality.", default=None)
    variables: list[VariableFit] | None = part("With include=variables.", default=None)
    warnings: list[Notice] = part("What deserves a look.", default_factory=list)
    permanova: ModelTest | None = part("With include=permanova.", default=None)
    mantel: Mantel | None = part("With include=mantel.", default=None)


@dataclass(frozen=True)
class Alignment:
    """A map turned onto known positions: scale · X · rotation + translation."""

    coordinates: Matrix = part("The whole map, moved.")
    labels: list[str] | None = part("The names of its rows.")
    rotation: Matrix = part("An orthogonal matrix.")
    scale: float = part("1 without `scaling`.")
    translation: Vector = part("Added last.")
    rmse: float = part("Root mean squared distance to the known rows of `target`.")
    residuals: VectorWithGaps = part(
        "Each row's distance to its target; null (NaN in Python) if it has none."
    )
    correlation: float | None = part(
        "The symmetric one of vegan's `protest`, which allows any size and mirroring. Null for a single dot."
    )
    p: float | None = part("Of `correlation`, with `permutations`.")
    warnings: list[Notice] = part("What deserves a look.")


@dataclass(frozen=True)
class Doubt:
    """A reason not to trust a new object's position."""

    object: int = part("The new object's row, 0-based.")
    code: WarningCode = part(
        "`invalid_values`, `too_few_pairs`, `mirror_ambiguous`, `undetermined`, `outside_box` or "
        "`far_from_map`. The warning with this code says more."
    )


@dataclass(frozen=True)
class Projection:
    """New objects on a map that stayed still."""

    coordinates: MatrixWithGaps = part(
        "One row per new object. They are null (NaN in Python) for one that has no distance."
    )
    local_stress: VectorWithGaps = part("Each new object's own raw stress; null if it has no distance.")
    warnings: list[Notice] = part("What deserves a look.")
    labels: list[str] | None = part("The new objects' names.", default=None)
    doubtful: list[Doubt] = part(
        "The positions not to trust, by object. One may appear with several codes.", default_factory=list
    )


@dataclass(frozen=True)
class Progress:
    """Where a running solve stands."""

    fraction: float = part("An estimate from 0 to 1 that never falls.")
    phase: str = part("What the solver is doing.")
    iteration: int = part("Iterations done so far.")
    stress: float | None = part("The latest raw stress, once there is one.")
