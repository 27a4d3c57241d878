"""Calling one compiled function from another by its address.

numba copies a callee into each of its callers, and optimises it there again. For a large callee with many
callers, that is most of the time that compiling takes.
"""

from collections.abc import Callable, Hashable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from proximap.kernels.compiler import OPTIONS, cached

_COMPILED_FOR: set[Any] = set()  # The types of arguments for which some address has been taken.


class Callee:
    """A function that kernels `call_at` its address. It is given a pointer to the tuple of its arguments."""

    def __init__(self, function: Callable[[Any], float]):
        self.function = function
        self.compiled: dict[Hashable, Any] = {}

    def address(self, form: Hashable, *arguments: object) -> int:
        """Return the address of the function's code for such arguments, compiling or loading it if needed.

        `form` stands for their types, which would take longer to find than a small pass does.
        """
        if form not in self.compiled:
            _COMPILED_FOR.add(kinds := numba.typeof(arguments))
            signature = numba.float64(numba.types.CPointer(kinds))
            self.compiled.setdefault(form, cached(numba.cfunc, self.function, form, signature, **OPTIONS))
        return int(self.compiled[form].address)


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """Call a `Callee` with a tuple of the types for which the address was taken. It must hold no bool."""
    if numba.types.Tuple(tuple(map(numba.types.unliteral, arguments))) not in _COMPILED_FOR:
        return None  # numba then reports that the types do not match.

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = cgutils.alloca_once_value(builder, values[1])
        function = ir.FunctionType(ir.DoubleType(), [pointer.type]).as_pointer()
        return builder.call(builder.inttoptr(values[0], function), [pointer])

    return numba.float64(address, arguments), emit
