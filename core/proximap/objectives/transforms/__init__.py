"""The transforms. A new one is a module here with a `TRANSFORM`, and its name in `options.Transform`."""

from proximap.objectives.transformed import Transformed
from proximap.options import Transform
from proximap.runtime.registry import registry

TRANSFORMS: dict[str, type[Transformed] | None] = registry(__name__, Transform, "TRANSFORM")
