"""The ways to draw a bootstrap replicate of the data.

A new one is a module here with a `sampler`, its name in `results.Resampled`, and its case in
`inputs.extras.resampled_part`.
"""

from collections.abc import Callable

from proximap.analyses.refitting import Sampler
from proximap.analyses.solved import Solved
from proximap.results import Resampled
from proximap.runtime.registry import registry

SCHEMES: dict[str, Callable[[Solved], Sampler]] = registry(__name__, Resampled, "sampler")
