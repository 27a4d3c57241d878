"""Multidimensional scaling: distances in, a map out.

`embed`, `evaluate`, `align` and `project` take arrays. A service uses `prepare` first, which refuses bad
input at little cost, and `solve` or `score` later.
"""

from proximap.doubts import MapWarning
from proximap.errors import InputError, LimitError
from proximap.inputs.containers import Pairs, Rows, Variable
from proximap.inputs.data import Data
from proximap.inputs.memory import memory_needed
from proximap.inputs.pair_forms import index_pairs
from proximap.inputs.preparing import prepare
from proximap.inputs.problem import Problem
from proximap.inputs.unpacking import count_objects
from proximap.operations.align import align
from proximap.operations.embed import embed
from proximap.operations.evaluate import evaluate
from proximap.operations.scoring import score, shepard
from proximap.operations.solving import solve
from proximap.options import EvaluationOptions, ModelOptions, Options, ReadingOptions
from proximap.projection.batch import project
from proximap.results import (
    Alignment,
    Centroid,
    ConstraintFit,
    DimensionScan,
    Dispersion,
    Doubt,
    Drift,
    Embedding,
    Evaluation,
    FeatureFit,
    FittedTransform,
    Mantel,
    ModelTest,
    Notice,
    Outliers,
    PairwiseTest,
    Permanova,
    Progress,
    Projection,
    Quality,
    Raters,
    Reading,
    Shepard,
    Significance,
    SourceFit,
    Spectrum,
    Stability,
    Starts,
    Stress,
    TermTest,
    TraceEntry,
    VariableFit,
)
from proximap.version import __version__
from proximap.warming import warm_up

__all__ = [
    "Alignment",
    "Centroid",
    "ConstraintFit",
    "Data",
    "DimensionScan",
    "Dispersion",
    "Doubt",
    "Drift",
    "Embedding",
    "Evaluation",
    "EvaluationOptions",
    "FeatureFit",
    "FittedTransform",
    "InputError",
    "LimitError",
    "Mantel",
    "MapWarning",
    "ModelOptions",
    "ModelTest",
    "Notice",
    "Options",
    "Outliers",
    "Pairs",
    "PairwiseTest",
    "Permanova",
    "Problem",
    "Progress",
    "Projection",
    "Quality",
    "Raters",
    "Reading",
    "ReadingOptions",
    "Rows",
    "Shepard",
    "Significance",
    "SourceFit",
    "Spectrum",
    "Stability",
    "Starts",
    "Stress",
    "TermTest",
    "TraceEntry",
    "Variable",
    "VariableFit",
    "__version__",
    "align",
    "count_objects",
    "embed",
    "evaluate",
    "index_pairs",
    "memory_needed",
    "prepare",
    "project",
    "score",
    "shepard",
    "solve",
    "warm_up",
]
