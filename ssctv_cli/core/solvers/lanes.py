"""Sixteen floats that a kernel treats as one number, to solve sixteen small problems at once.

Numba vectorises only innermost loops, and keeps no running sums of them in registers. A value of
this type is a few such numbers. LLVM maps it to whatever vector instructions the processor has.
After an edit here, delete the cached kernels in `__pycache__`.
"""

import operator
from collections.abc import Callable, Iterable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.extending import lower_builtin, models, register_model, type_callable

from ssctv_cli.core.types import Array

# Callers omit an intrinsic's first argument, which numba's own annotations do not say.
intrinsic: Callable[[Any], Any] = extending.intrinsic

LANES = 16
ONE, THREE, NINE = (tuple(range(count)) for count in (1, 3, 9))  # offsets, for `load`
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def aligned(*shape: int) -> Array:
    """Zeros that start at a cache line, so that no load of lanes straddles two."""
    flat = np.zeros(prod(shape) + LANES, np.float32)
    return flat[-(flat.ctypes.data // 4) % LANES :][: prod(shape)].reshape(shape)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"lanes{count}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, kind.count))


def _addresses(
    context: Any, builder: Any, signature: Any, arguments: Any, offsets: Iterable
) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[1]])
    return [builder.gep(first, [offset]) for offset in offsets]


@intrinsic
def load(_: Any, array: Any, index: Any, offsets: Any) -> Any:
    """`array.reshape(-1, LANES)[index + offsets]`, of a contiguous float32 array and a tuple."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        steps = unpack_tuple(builder, arguments[2])
        addresses = _addresses(context, builder, signature, arguments, steps)
        return pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return _Lanes(len(offsets))(array, types.intp, offsets), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the numbers of `value` one after another, from where `load` finds `index`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        steps = map(ir.IntType(32), range(value.count))
        addresses = _addresses(context, builder, signature, arguments, steps)
        for number, address in zip(unpack_tuple(builder, arguments[2]), addresses, strict=True):
            builder.store(number, address, align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def zeros(_: Any, offsets: Any) -> Any:
    """As many zeros as `load` would give numbers."""
    zero = ir.Constant(ir.ArrayType(_VECTOR, len(offsets)), None)
    return _Lanes(len(offsets))(offsets), lambda *_: zero


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the numbers in `value`, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, *others = unpack_tuple(builder, arguments[0])
        for other in others:
            first = builder.fadd(first, other, flags=["contract"])
        return pack_array(builder, [first])

    return _Lanes(1)(value), emit


def _define(operation: Any, instruction: str, *, all_pairs: bool = False) -> None:
    """An operator on the numbers of two values in turn, or on `all_pairs` of them."""

    def result(a: Any, b: Any) -> _Lanes | None:
        if isinstance(a, _Lanes) and isinstance(b, _Lanes):
            return _Lanes(a.count * b.count if all_pairs else max(a.count, b.count))
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (unpack_tuple(builder, argument) for argument in arguments)
        pairs = [
            (a[i // len(b) if all_pairs else i % len(a)], b[i % len(b)])
            for i in range(signature.return_type.count)
        ]
        apply = getattr(builder, instruction)
        return pack_array(builder, [apply(*pair, flags=["contract"]) for pair in pairs])

    type_callable(operation)(lambda context: result)
    lower_builtin(operation, _Lanes, _Lanes)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
_define(operator.matmul, "fmul", all_pairs=True)  # a @ b is the outer product, row after row
