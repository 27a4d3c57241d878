"""The extra parts of a result that `include` asks for.

A new one is a module here with an `analyse`, its name in `options.Extra`, and its field of `Embedding`.
"""

from collections.abc import Callable
from dataclasses import replace

from proximap.analyses.solved import Solved
from proximap.options import Extra
from proximap.runtime.registry import registry

ANALYSES: dict[str, Callable[[Solved], object]] = registry(__name__, Extra, "analyse")


def analysed(solved: Solved) -> Solved:
    """With the parts that its options include."""
    parts = {name: ANALYSES[name](solved) for name in solved.options.include}
    return replace(solved, result=replace(solved.result, **parts)) if parts else solved  # type: ignore[arg-type]
