"""The keywords of `embed` and `evaluate`, for editors and type checkers.

`make derived` writes this file.
"""

from collections.abc import Collection
from typing import Any, Literal, TypedDict

# fmt: off


class EvaluateKeywords(TypedDict, total=False):
    condensed: Any
    """One triangle, in the order of scipy's `pdist` and R's `dist`."""
    pairs: Any
    """Known pairs by label. Pairs that are not listed are missing."""
    points: Any
    """One row of features per object, compared by `metric`."""
    edges: Any
    """A graph's edges by label. They imply `shortest_paths` and weighting=elastic."""
    sources: Any
    """Several square matrices over the same objects, such as one for each judge. Null is missing."""
    preferences: Any
    """A row for each rater and a column for each object. Lower means liked more."""
    rater_labels: Any
    """A name for each row of `preferences`."""
    labels: Any
    """A unique name for each object."""
    groups: Any
    """A group for each object, for colouring."""
    weights: Any
    """Rows of numbers like `distances`; flat for `condensed` and `pairs`; square for `points`. For `sources`,
    one square for all, or one for each."""
    fixed: Any
    """A position for each object that must stay there, and null for each that is free."""
    features: Any
    """A unique name for each column of `points`. Projections match columns by it."""
    column_scales: Any
    """The column statistics to use in place of those of `points`: a row of maxima for each `wisconsin` step,
    then a row of means and one of standard deviations for `standardize`, or a row of ranges for `gower`. Null
    is the table's own."""
    variables: Any
    """What else is known of the objects, such as pH or site, in their order. Null is missing."""
    source_labels: Any
    """A unique name for each of the `sources`."""
    tree: Any
    """For UniFrac: a rooted phylogeny in the Newick format, whose tips are the `features`."""
    compare_to: Any
    """For include=mantel: a second square of dissimilarities over the same objects."""
    diagonal: bool | None
    """Whether the rows of a triangle include the diagonal. By default they do if it is all zero."""
    symmetrize: bool | None
    """Average the two triangles, however far apart they are."""
    triangle: Literal["lower", "upper"] | None
    """Read only this triangle of a square matrix, or of a list that has its pairs both ways round."""
    ignore_diagonal: bool | None
    """Do not read the diagonal, whatever it holds."""
    missing_values: float | Collection[float] | None
    """Numbers, such as -1 or 9999, that mean missing."""
    negatives: Literal["zero"] | None
    """`zero` reads negative estimates as 0."""
    similarity: Literal["complement", "correlation", "none"] | None
    """The values are similarities s: `complement` maps `similarity_max` − s, `correlation` √(1 − s). With
    `none` they are distances, whatever they look like."""
    similarity_max: float | None
    """For `complement`: by default the largest value. Required when no diagonal is given."""
    edge_values: Literal["length", "strength"] | None
    """What the values of `edges` are: a `length`, by default, or a `strength`, whose inverse is one. A
    projection onto a map of strengths must say which its `distances` are."""
    metric: (
        Literal["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation", "braycurtis",
        "jaccard", "hamming", "haversine", "gower", "canberra", "sqeuclidean", "cityblock", "unifrac",
        "weighted_unifrac"] | None
    )
    """The distance between rows of `points`, as in scipy's `pdist`. `haversine` gives kilometres between rows
    of latitude and longitude in degrees. `gower` takes numbers, categories and gaps, as R's `daisy` does.
    `hamming` takes categories too. `unifrac` and `weighted_unifrac` need a `tree`."""
    p: float | None
    """The exponent of the `minkowski` metric; 2 by default."""
    categorical: str | Collection[str] | None
    """The features and variables that hold categories, even if written as numbers. Features without names go
    by their column's number, from 1."""
    gaps: Literal["zero", "skip"] | None
    """For missing cells of `points`: `zero` reads them as 0, and `skip` compares two rows on the columns that
    both have, as R's `dist` does."""
    exact_names: bool | None
    """Keep apart a file's names and categories that differ only by case or trailing punctuation."""
    preprocess: (
        Literal["none", "rarefy", "relative", "sqrt", "log1p", "presence", "hellinger", "wisconsin",
        "clr"] | Collection[str] | None
    )
    """Steps for counts in `points`, applied in order and before `standardize`: `rarefy` (to `depth`),
    `relative` (rows sum to 1), `sqrt`, `log1p`, `presence`, `hellinger`, `wisconsin`, `clr`. Counts from
    BIOM, QIIME 2 and mothur get `rarefy` by default, and `none` leaves them as they are."""
    depth: int | None
    """The reads that `rarefy` draws from each row. By default the smallest row sum that is at least a tenth
    of the median. A row with fewer is scaled up, and takes no part in tests."""
    pseudocount: float | None
    """What `clr` adds. By default 1 for whole numbers, and otherwise half the smallest positive value."""
    standardize: bool | None
    """Give each column of `points` mean 0 and standard deviation 1."""
    max_distance: float | None
    """Dissimilarities at or above it are missing."""
    neighbours: int | None
    """Keep a pair only if one of the two is among so many nearest of the other."""
    shortest_paths: bool | None
    """Give each pair the length of the shortest path through the known ones. After `max_distance` this is
    vegan's `stepacross`; after `neighbours`, Isomap."""
    missing_distance: float | None
    """The dissimilarity of every pair that is still not known after the options above."""
    transform: Literal["ratio", "interval", "ordinal", "spline"] | None
    """Fit distances to δ (`ratio`), to a + b·δ (`interval`), to its order (`ordinal`, non-metric) or to a
    smooth rising curve of it (`spline`)."""
    ties: Literal["primary", "secondary"] | None
    """For `ordinal`: `primary` lets tied values differ, `secondary` keeps them equal."""
    weighting: Literal["sammon", "elastic"] | None
    """Weigh each pair by 1/δ (`sammon`) or 1/δ² (`elastic`), times any `weights`."""
    differences: Literal["indscal", "idioscal", "none"] | None
    """How `sources` may differ: each stretches the map along its axes (`indscal`), along any directions
    (`idioscal`), or not at all (`none`)."""
    include: (
        Literal["shepard", "spectrum", "quality", "drift", "features", "variables", "pairwise",
        "permanova", "mantel", "dimension_scan", "stability", "significance"] | Collection[str] | None
    )
    """Extra parts of the result. `spectrum` is for `classical`, and `pairwise` implies `variables`. An
    evaluation takes `quality` and the permutation tests."""
    terms: str | Collection[str] | None
    """Variables, and interactions such as `dose:week`: the model of include=permanova, and what a `linear` or
    `diagonal` map is made of."""
    term_tests: Literal["marginal", "sequential"] | None
    """Test each of `terms` after all others that do not contain it, or after those before it."""
    compare_to_variables: str | Collection[str] | None
    """In place of `compare_to`: variables of numbers, whose Euclidean distances are used. Two that are named
    as latitude and longitude give great circles."""
    permutations: int | None
    """How many each test takes; with 0 there are no p-values."""
    strata: str | None
    """The variable within whose categories objects are permuted. A variable that is constant within each is
    permuted between them."""
    dispersion_centre: Literal["median", "centroid"] | None
    """What the test of `dispersion` measures from: each category's spatial median, or its centroid."""
    seed: int | None
    """One seed gives one answer on a machine."""
    time_limit: float | None
    """Seconds, after which the best map so far is returned, without the parts that are unfinished."""


class EmbedKeywords(EvaluateKeywords, total=False):
    initial: Any
    """Coordinates to start from, n × `dimensions`. They override `init`."""
    taxonomy: Any
    """A lineage for each column of `points`, with semicolons between its ranks. It names them in figures."""
    dimensions: int | None
    """Columns of the map; axes with nothing to show are zero."""
    method: Literal["auto", "classical", "geometric", "smacof"] | None
    """`auto` finds the lowest stress soonest. The others follow their published algorithms."""
    init: Literal["classical", "random"] | None
    """The first start. `initial` coordinates override it."""
    starts: int | None
    """Starts to try; the best is returned. Those after the first are random. The default is 1, except that
    method=auto chooses the number."""
    max_iterations: int | None
    """The most iterations of a start; for `auto`, of its last phase."""
    tolerance: float | None
    """Stop when an iteration lowers stress by less than this fraction of it. 0 runs all `max_iterations`."""
    steps: int | None
    """Steps that a point takes before the next one moves."""
    update: Literal["sequential", "simultaneous"] | None
    """Move the points in input order, or all at once."""
    search: Literal["local", "global"] | None
    """`global` also restarts each point elsewhere and keeps its best."""
    origin: int | None
    """The 0-based index of the object to put at zero, not the centroid."""
    correction: Literal["lingoes", "cailliez"] | None
    """Add the constant that makes the data Euclidean."""
    replicates: int | None
    """How many sets of resampled or shuffled data are fitted."""
    box_min: float | Collection[float | None] | None
    """With `fixed`: for each axis the lowest coordinate of a free object, or null for no limit."""
    box_max: float | Collection[float | None] | None
    """With `fixed`: for each axis the highest coordinate of a free object, or null for no limit."""
    fixed_weight: float | None
    """`fixed` positions pull instead of holding. Each such object adds a penalty: this number × its pairs'
    total weight × its squared distance from the given place. About 0.15 keeps an animation calm."""
    constraint: Literal["sphere", "linear", "diagonal"] | None
    """`sphere` puts all objects equally far from the origin. Under `linear` each axis is a combination of
    `terms`, which with method=classical is db-RDA. Under `diagonal` each is a multiple of one term."""
    keep_neighbours: int | None
    """Also keep each object together with about so many of its nearest, as t-SNE does, for about 5% more
    Stress-1. 10 to 15 suits most data."""
    loss: Literal["squared", "robust"] | None
    """`robust` minimises Σw·c²·log(1 + (e/c)²), so that a few bad values cannot bend the map."""
    loss_scale: float | None
    """The c of loss=robust, in the data's unit. By default it is estimated."""
