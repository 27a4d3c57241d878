"""Every option, declared once for the Python call, the JSON body, the query string and OpenAPI."""

from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from proximap.declaring import Declared, option
from proximap.errors import InputError, listed
from proximap.metrics import METRICS, Metric

Method = Literal["auto", "classical", "geometric", "smacof"]
if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal[tuple(METRICS)]
Step = Literal["none", "rarefy", "relative", "sqrt", "log1p", "presence", "hellinger", "wisconsin", "clr"]
Transform = Literal["ratio", "interval", "ordinal", "spline"]
Differences = Literal["indscal", "idioscal", "none"]
Extra = Literal[
    "shepard",
    "spectrum",
    "quality",
    "drift",
    "features",
    "variables",
    "pairwise",
    "permanova",
    "mantel",
    "dimension_scan",
    "stability",
    "significance",
]

MAX_DIMENSIONS = 100
MAX_STEPS = 8
BY_CELL = ("sqrt", "log1p", "presence")  # The steps that need no other cell of a row or a column.
BY_TOTAL = ("relative", "hellinger", "wisconsin")  # The steps that divide each row by its sum.
STEP_OF = {"depth": "rarefy", "pseudocount": "clr"}  # The options that belong to one step.
ITERATIVE = ("auto", "geometric", "smacof")
# The extra parts that solve the problem again, permute the objects, draw random numbers, and can be cut off.
REFITS = ("dimension_scan", "stability", "significance")
TESTS = ("variables", "permanova", "mantel")
RANDOM = (*TESTS, *REFITS)
STATISTICS = ("features", *RANDOM)
SCANNED = 6  # The dimensions that a scan reaches at the least.
MOST_PERMUTATIONS, MOST_SEED = 10**6, 2**53 - 1
# What was done before an option existed, where that is not its default. Stored jobs that lack it get this.
FORMERLY = {"dispersion_centre": "centroid", "pseudocount": 1.0}


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Declared):
    """How the data becomes dissimilarities. A job's data is reused together with these."""

    diagonal: bool | None = option(
        None, "Whether the rows of a triangle include the diagonal. By default they do if it is all zero."
    )
    symmetrize: bool = option(False, "Average the two triangles, however far apart they are.")
    triangle: Literal["lower", "upper"] | None = option(
        None, "Read only this triangle of a square matrix, or of a list that has its pairs both ways round."
    )
    ignore_diagonal: bool = option(False, "Do not read the diagonal, whatever it holds.")
    missing_values: tuple[float, ...] = option((), "Numbers, such as -1 or 9999, that mean missing.")
    negatives: Literal["zero"] | None = option(None, "`zero` reads negative estimates as 0.")
    similarity: Literal["complement", "correlation", "none"] | None = option(
        None,
        "The values are similarities s: `complement` maps `similarity_max` − s, `correlation` √(1 − s). "
        "With `none` they are distances, whatever they look like.",
    )
    similarity_max: float | None = option(
        None, "For `complement`: by default the largest value. Required when no diagonal is given."
    )
    edge_values: Literal["length", "strength"] | None = option(
        None,
        "What the values of `edges` are: a `length`, by default, or a `strength`, whose inverse is one. A "
        "projection onto a map of strengths must say which its `distances` are.",
    )
    metric: MetricName = option(
        "euclidean",
        "The distance between rows of `points`, as in scipy's `pdist`. `haversine` gives kilometres between "
        "rows of latitude and longitude in degrees. `gower` takes numbers, categories and gaps, as R's "
        "`daisy` does. `hamming` takes categories too. `unifrac` and `weighted_unifrac` need a `tree`.",
    )
    p: float | None = option(None, "The exponent of the `minkowski` metric; 2 by default.", ge=0.1, le=100)
    categorical: tuple[str, ...] = option(
        (),
        "The features and variables that hold categories, even if written as numbers. Features without "
        "names go by their column's number, from 1.",
    )
    gaps: Literal["zero", "skip"] | None = option(
        None,
        "For missing cells of `points`: `zero` reads them as 0, and `skip` compares two rows on the columns "
        "that both have, as R's `dist` does.",
    )
    exact_names: bool = option(
        False, "Keep apart a file's names and categories that differ only by case or trailing punctuation."
    )
    preprocess: tuple[Step, ...] = option(
        (),
        "Steps for counts in `points`, applied in order and before `standardize`: `rarefy` (to `depth`), "
        "`relative` (rows sum to 1), `sqrt`, `log1p`, `presence`, `hellinger`, `wisconsin`, `clr`. Counts "
        "from BIOM, QIIME 2 and mothur get `rarefy` by default, and `none` leaves them as they are.",
        ordered=True,
    )
    depth: int | None = option(
        None,
        "The reads that `rarefy` draws from each row. By default the smallest row sum that is at least a "
        "tenth of the median. A row with fewer is scaled up, and takes no part in tests.",
        ge=1,
        le=10**9,
    )
    pseudocount: float | None = option(
        None,
        "What `clr` adds. By default 1 for whole numbers, and otherwise half the smallest positive value.",
        gt=0,
    )
    standardize: bool = option(False, "Give each column of `points` mean 0 and standard deviation 1.")
    max_distance: float | None = option(None, "Dissimilarities at or above it are missing.", gt=0)
    neighbours: int | None = option(
        None, "Keep a pair only if one of the two is among so many nearest of the other.", ge=1, le=10**6
    )
    shortest_paths: bool = option(
        False,
        "Give each pair the length of the shortest path through the known ones. After `max_distance` this is "
        "vegan's `stepacross`; after `neighbours`, Isomap.",
    )
    missing_distance: float | None = option(
        None, "The dissimilarity of every pair that is still not known after the options above.", ge=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.p is not None and not self.measure.takes_p:
            raise InputError("`p` applies only to metric=minkowski.", field="p")
        if self.similarity_max is not None and self.similarity != "complement":
            raise InputError(
                "`similarity_max` applies only to similarity=complement.", field="similarity_max"
            )
        if self.standardize and self.measure.is_for_counts:
            raise InputError(
                f"`standardize` would destroy the counts that metric={self.metric} compares. Leave it out.",
                field="standardize",
            )
        if self.triangle and self.symmetrize:
            raise InputError(
                "`triangle` reads one triangle, and `symmetrize` averages both. Keep one.", field="triangle"
            )
        if self.measure.takes_degrees and (self.count_steps or self.standardize):
            name = "preprocess" if self.count_steps else "standardize"
            raise InputError(
                f"`{name}` would destroy the degrees that metric={self.metric} takes.", field=name
            )
        if self.standardize and self.measure.form == "ranges":
            message = f"metric={self.metric} scales each column by its range. Leave `standardize` out."
            raise InputError(message, field="standardize")
        if self.edge_values == "strength" and self.reads_similarities:
            message = "edge_values=strength and `similarity` both turn values into lengths. Keep one."
            raise InputError(message, field="edge_values")
        self._check_steps()
        self._check_gaps()

    def _check_gaps(self) -> None:
        if self.gaps != "skip":
            return
        if not self.measure.gapped:
            message = f"metric={self.metric} needs every column of a row. Leave out `gaps`, and those rows."
            raise InputError(message, field="gaps")
        if step := self.step_over_cells:
            raise InputError(
                f"preprocess={step} needs every cell of a row, so it cannot skip gaps. If they are absences, "
                "set gaps=zero.",
                field="gaps",
            )

    def _check_steps(self) -> None:
        if len(self.preprocess) > MAX_STEPS:
            raise InputError(f"`preprocess` takes at most {MAX_STEPS} steps.", field="preprocess")
        if "clr" in self.preprocess[:-1]:
            message = "`clr` gives negative values, which no other step takes. Put it last in `preprocess`."
            raise InputError(message, field="preprocess")
        if "none" in self.preprocess and len(self.preprocess) > 1:
            message = "preprocess=none leaves the counts as they are, so it goes with no other step."
            raise InputError(message, field="preprocess")
        if "rarefy" in self.preprocess[1:]:
            message = "`rarefy` draws from the counts themselves. Put it first in `preprocess`, and once."
            raise InputError(message, field="preprocess")
        for name, step in STEP_OF.items():
            if getattr(self, name) is not None and step not in self.preprocess:
                raise InputError(f"`{name}` applies only with `{step}` in `preprocess`.", field=name)
        if "clr" in self.preprocess and self.measure.is_for_counts:
            raise InputError(
                f"`clr` would destroy the counts that metric={self.metric} compares. With metric=euclidean "
                "it gives Aitchison's distance.",
                field="preprocess",
            )

    @property
    def measure(self) -> Metric:
        """The `Metric` record that the option `metric` names."""
        return METRICS[self.metric]

    @property
    def step_over_cells(self) -> Step | None:
        """The first step of `preprocess` in which a cell's result depends on other cells, or None."""
        return next((step for step in self.count_steps if step not in BY_CELL), None)

    @property
    def skips_gaps(self) -> bool:
        """Whether rows of `points` may have gaps when they are compared."""
        if self.gaps:
            return self.gaps == "skip"
        return self.measure.skips_gaps and not self.step_over_cells

    @property
    def has_principal_axes(self) -> bool:
        """Whether the classical map of `points` is their principal components."""
        return self.measure.is_euclidean and not self.skips_gaps

    @property
    def count_steps(self) -> tuple[Step, ...]:
        """The steps of `preprocess` to apply; empty for preprocess=none."""
        return () if "none" in self.preprocess else self.preprocess

    @property
    def rarefies(self) -> bool:
        return "rarefy" in self.preprocess

    @property
    def reads_similarities(self) -> bool:
        return self.similarity in ("complement", "correlation")

    @property
    def fills_pairs(self) -> bool:
        return self.shortest_paths or self.missing_distance is not None

    @property
    def derives_pairs(self) -> bool:
        """Whether the pairs that are mapped may differ from those of the data."""
        return self.fills_pairs or bool(self.max_distance or self.neighbours)


@dataclass(frozen=True, kw_only=True)
class ModelOptions(ReadingOptions):
    """What a map is scored against."""

    transform: Transform = option(
        "ratio",
        "Fit distances to δ (`ratio`), to a + b·δ (`interval`), to its order (`ordinal`, non-metric) or to a "
        "smooth rising curve of it (`spline`).",
        methods=ITERATIVE,
    )
    ties: Literal["primary", "secondary"] = option(
        "primary", "For `ordinal`: `primary` lets tied values differ, `secondary` keeps them equal."
    )
    weighting: Literal["sammon", "elastic"] | None = option(
        None, "Weigh each pair by 1/δ (`sammon`) or 1/δ² (`elastic`), times any `weights`.", methods=ITERATIVE
    )
    differences: Differences = option(
        "indscal",
        "How `sources` may differ: each stretches the map along its axes (`indscal`), along any directions "
        "(`idioscal`), or not at all (`none`).",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ties != "primary" and self.transform != "ordinal":
            raise InputError("`ties` applies only to transform=ordinal.", field="ties")


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(ModelOptions):
    """What is worked out beside a map's stress."""

    include: tuple[Extra, ...] = option(
        (),
        "Extra parts of the result. `spectrum` is for `classical`, and `pairwise` implies `variables`. An "
        "evaluation takes `quality` and the permutation tests.",
    )
    terms: tuple[str, ...] = option(
        (),
        "Variables, and interactions such as `dose:week`: the model of include=permanova, and what a "
        "`linear` or `diagonal` map is made of.",
        ordered=True,
    )
    term_tests: Literal["marginal", "sequential"] = option(
        "marginal",
        "Test each of `terms` after all others that do not contain it, or after those before it.",
        parts=("permanova",),
    )
    compare_to_variables: tuple[str, ...] = option(
        (),
        "In place of `compare_to`: variables of numbers, whose Euclidean distances are used. Two that are "
        "named as latitude and longitude give great circles.",
        parts=("mantel",),
    )
    permutations: int = option(
        999,
        "How many each test takes; with 0 there are no p-values.",
        parts=TESTS,
        ge=0,
        le=MOST_PERMUTATIONS,
    )
    strata: str | None = option(
        None,
        "The variable within whose categories objects are permuted. A variable that is constant within each "
        "is permuted between them.",
        parts=TESTS,
    )
    dispersion_centre: Literal["median", "centroid"] = option(
        "median",
        "What the test of `dispersion` measures from: each category's spatial median, or its centroid.",
        parts=("variables",),
    )
    seed: int = option(
        0, "One seed gives one answer on a machine.", methods=ITERATIVE, parts=RANDOM, ge=0, le=MOST_SEED
    )
    time_limit: float | None = option(
        None,
        "Seconds, after which the best map so far is returned, without the parts that are unfinished.",
        methods=ITERATIVE,
        parts=STATISTICS,
        gt=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if "pairwise" in self.include and "variables" not in self.include:
            object.__setattr__(self, "include", (*self.include, "variables"))
        for declared in self.changed_fields():
            name, value = declared.name, getattr(self, declared.name)
            if value != declared.default and (name, value) != ("starts", 1) and not self.applies(name):
                raise InputError(self._why_not(name), field=name)

    def applies(self, name: str) -> bool:
        """Return whether the option `name` has an effect, given the other options."""
        if name in STEP_OF:
            return STEP_OF[name] in self.preprocess
        if name == "seed" and self.rarefies:
            return True
        parts = self.__dataclass_fields__[name].metadata["parts"]
        return not parts or any(part in self.include for part in parts)

    def as_submitted(self, stored: Container[str]) -> Self:
        """Return a stored job's options with the meaning that they had when it was submitted.

        `stored` names the options that the job has. One that was added later gets its value from `FORMERLY`.
        """
        later = [name for name in FORMERLY if name not in stored and self.applies(name)]
        return self.resolved(**{name: FORMERLY[name] for name in later})

    def _why_not(self, name: str) -> str:
        parts = self.__dataclass_fields__[name].metadata["parts"]
        return f"`{name}` applies only with include={' or '.join(parts)}."


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(AnalysisOptions):
    """All that an evaluation takes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.include).difference(allowed := ["quality", "pairwise", *TESTS]):
            raise InputError(f"An evaluation can `include` only {listed(allowed)}.", field="include")

    def _why_not(self, name: str) -> str:
        parts = [part for part in self.__dataclass_fields__[name].metadata["parts"] if part in TESTS]
        return f"In an evaluation, `{name}` applies only with include={' or '.join(parts)}{_or_rarefy(name)}."


@dataclass(frozen=True, kw_only=True)
class Options(AnalysisOptions):
    """All that an embedding takes."""

    dimensions: int = option(
        2, "Columns of the map; axes with nothing to show are zero.", ge=1, le=MAX_DIMENSIONS
    )
    method: Method = option(
        "auto", "`auto` finds the lowest stress soonest. The others follow their published algorithms."
    )
    init: Literal["classical", "random"] = option(
        "classical", "The first start. `initial` coordinates override it.", methods=ITERATIVE
    )
    starts: int | None = option(
        None,
        "Starts to try; the best is returned. Those after the first are random. The default is 1, "
        "except that method=auto chooses the number.",
        methods=ITERATIVE,
        ge=1,
        le=10_000,
    )
    max_iterations: int | None = option(
        None,
        "The most iterations of a start; for `auto`, of its last phase.",
        methods=ITERATIVE,
        ge=1,
        le=10**6,
    )
    tolerance: float | None = option(
        None,
        "Stop when an iteration lowers stress by less than this fraction of it. 0 runs all `max_iterations`.",
        methods=ITERATIVE,
        ge=0,
    )
    steps: int = option(
        1, "Steps that a point takes before the next one moves.", methods=("geometric",), ge=1, le=1000
    )
    update: Literal["sequential", "simultaneous"] = option(
        "sequential", "Move the points in input order, or all at once.", methods=("geometric",)
    )
    search: Literal["local", "global"] = option(
        "local", "`global` also restarts each point elsewhere and keeps its best.", methods=("geometric",)
    )
    origin: int | None = option(
        None,
        "The 0-based index of the object to put at zero, not the centroid.",
        methods=("classical",),
        ge=0,
    )
    correction: Literal["lingoes", "cailliez"] | None = option(
        None, "Add the constant that makes the data Euclidean.", methods=("classical",)
    )
    replicates: int = option(
        100,
        "How many sets of resampled or shuffled data are fitted.",
        parts=("stability", "significance"),
        ge=2,
        le=10_000,
    )
    box_min: tuple[float | None, ...] = option(
        (),
        "With `fixed`: for each axis the lowest coordinate of a free object, or null for no limit.",
        methods=ITERATIVE,
        ordered=True,
    )
    box_max: tuple[float | None, ...] = option(
        (),
        "With `fixed`: for each axis the highest coordinate of a free object, or null for no limit.",
        methods=ITERATIVE,
        ordered=True,
    )
    fixed_weight: float | None = option(
        None,
        "`fixed` positions pull instead of holding. Each such object adds a penalty: this number × its "
        "pairs' total weight × its squared distance from the given place. About 0.15 keeps an "
        "animation calm.",
        methods=ITERATIVE,
        gt=0,
        le=1e9,
    )
    constraint: Literal["sphere", "linear", "diagonal"] | None = option(
        None,
        "`sphere` puts all objects equally far from the origin. Under `linear` each axis is a combination of "
        "`terms`, which with method=classical is db-RDA. Under `diagonal` each is a multiple of one term.",
    )
    keep_neighbours: int | None = option(
        None,
        "Also keep each object together with about so many of its nearest, as t-SNE does, for about 5% more "
        "Stress-1. 10 to 15 suits most data.",
        methods=("auto",),
        ge=1,
        le=200,
    )
    loss: Literal["squared", "robust"] = option(
        "squared",
        "`robust` minimises Σw·c²·log(1 + (e/c)²), so that a few bad values cannot bend the map.",
        methods=ITERATIVE,
    )
    loss_scale: float | None = option(
        None, "The c of loss=robust, in the data's unit. By default it is estimated.", methods=ITERATIVE, gt=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss_scale and self.loss != "robust":
            raise InputError("`loss_scale` applies only to loss=robust.", field="loss_scale")
        if "spectrum" in self.include and self.method != "classical":
            raise InputError("include=spectrum needs method=classical.", field="include")
        if "drift" in self.include:
            if self.triangle:
                raise InputError(
                    "include=drift compares both triangles. Leave out `triangle`.", field="triangle"
                )
            object.__setattr__(self, "symmetrize", True)

    @property
    def is_plain_fit(self) -> bool:
        """Whether the map follows only from the dissimilarities and any points that are held."""
        return not (self.constraint or self.keep_neighbours or self.fixed_weight)

    @property
    def has_axes_of_terms(self) -> bool:
        return self.constraint in ("linear", "diagonal")

    def applies(self, name: str) -> bool:
        metadata = self.__dataclass_fields__[name].metadata
        if not metadata["methods"]:
            return super().applies(name)
        return self.method in metadata["methods"] or (bool(metadata["parts"]) and super().applies(name))

    def _why_not(self, name: str) -> str:
        metadata = self.__dataclass_fields__[name].metadata
        if not metadata["methods"]:
            return super()._why_not(name)
        unless = f" without include={' or '.join(metadata['parts'])}" if metadata["parts"] else ""
        return (
            f"`{name}` does not apply to method={self.method}{unless}{_or_rarefy(name)}. Leave it out, or "
            f"use method={' or '.join(metadata['methods'])}."
        )


def _or_rarefy(name: str) -> str:
    return " or preprocess=rarefy" if name == "seed" else ""


_DEFAULTS = Options()


def solver_options(options: ModelOptions) -> Options:
    """Return `options` if they include the solver's, such as `method` and `dimensions`, else the defaults.

    A problem that is only scored has no solver options of its own.
    """
    return options if isinstance(options, Options) else _DEFAULTS
