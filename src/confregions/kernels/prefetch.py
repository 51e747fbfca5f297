"""Asking the processor for memory before it is needed."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ..arrays import Array


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        # To read, into every level of the data cache.
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, word(0), word(3), word(1)],
        )

    return types.void(array, types.uintp), build


prefetch = cast(Callable[[Array, Any], None], extending.intrinsic(_prefetch))
