"""Functions that edited IR calls to test for overlap. They expand in place, so cached code needs none."""

from functools import cache
from typing import Any

from numba.core import cgutils, types
from numba.core.extending import intrinsic

from kshim.ir.numba import bounds


def _windows(context: Any, builder: Any, signature: Any, args: Any) -> list[bounds.Window]:
    return [bounds.Window(context, builder, *pair) for pair in zip(signature.args, args, strict=True)]


def _plain(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


@cache
def apart_function(itemwise: bool) -> Any:
    """`apart(a, b)`: whether writing one of two arrays leaves the other as it is."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, second = _windows(context, builder, signature, args)
        return builder.not_(bounds.interfere(first, second, itemwise))

    def apart(typingctx: Any, first: Any, second: Any) -> Any:
        return types.boolean(_plain(first), _plain(second)), generate

    return intrinsic(apart)


@cache
def unshared_function(itemwise: bool, ordered: bool) -> Any:
    """`unshared(source, target)`: the source, or a copy of it if writing the target would change it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, target = _windows(context, builder, signature, args)
        result = cgutils.alloca_once_value(builder, args[0])
        with builder.if_else(bounds.interfere(source, target, itemwise, ordered), likely=False) as (
            met,
            clear,
        ):
            with met:
                builder.store(bounds.copy(source), result)
            with clear:
                context.nrt.incref(builder, source.kind, args[0])
        return builder.load(result)

    def unshared(typingctx: Any, source: Any, target: Any) -> Any:
        return _plain(source)(_plain(source), _plain(target)), generate

    function = intrinsic(unshared)
    function.returns_first_or_copy = True
    return function
