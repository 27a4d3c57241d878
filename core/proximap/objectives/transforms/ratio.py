"""δ̂ = δ. Nothing is fitted, so the pairs themselves are the objective."""

TRANSFORM = None
