"""A hint to the processor, for compiled loops that know where they will write."""

from typing import Any

import numba
from llvmlite import ir
from numba.core.cgutils import int32_t, voidptr_t
from numba.extending import intrinsic


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load ``array[index]`` into the second-level cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], kind)
        builder.call(hint, [address, int32_t(0), int32_t(2), int32_t(1)])  # read, locality, data
        return context.get_dummy_value()

    return numba.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
