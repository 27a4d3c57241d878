"""Calling one kernel from another by its address.

numba copies a callee into each of its callers, and optimises it there again. For a large callee with many
callers, that is most of the time that compiling takes.
"""

from typing import Any

import numba
from numba.extending import intrinsic


def address_of(kernel: Any, *arguments: object) -> int:
    """Of the kernel's code in this process, for arguments of these types. It is compiled or loaded."""
    kernel.compile(signature := tuple(map(numba.typeof, arguments)))
    compiled = kernel.overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """Call a kernel that returns nothing. Nothing checks that the tuple has the types of `address_of`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        returns, kinds = numba.types.none, tuple(map(numba.types.unliteral, arguments))
        pointer = context.call_conv.get_function_type(returns, kinds).as_pointer()
        unpacked = numba.core.cgutils.unpack_tuple(builder, values[1])
        context.call_conv.call_function(
            builder, builder.inttoptr(values[0], pointer), returns, kinds, unpacked
        )

    return numba.types.void(address, arguments), emit
