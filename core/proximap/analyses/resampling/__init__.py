"""The ways to draw a bootstrap replicate of the data.

A new one is a module here with a `sampler`, its name in `results.Resampled`, and its case in
`inputs.extras.resampled_part`.
"""

from collections.abc import Callable

import numpy as np

from proximap.analyses.solved import Solved
from proximap.inputs.problem import Problem
from proximap.results import Resampled
from proximap.runtime.registry import registry

# Each does what all replicates share, and returns the function that draws one.
SCHEMES: dict[str, Callable[[Solved], Callable[[np.random.Generator], Problem]]] = registry(
    __name__, Resampled, "sampler"
)
