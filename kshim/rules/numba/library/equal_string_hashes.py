"""Equal strings have equal hashes, and `isascii` depends only on the characters.

A string that `join` or `replace` makes stays as wide as its ingredients, even if no wide character is left.
Numba hashes its bytes, so a dict or a set does not find it. Numba also marks each `chr` below 256 as ASCII.

Before::

    prices.get("€5".replace("€", ""))   # None

After::

    prices.get("€5".replace("€", ""))   # prices["5"]

`isascii` reads the string and not just its flag, which takes longer. A string that is stored too wide is
hashed from a narrow copy, which is on the heap only if it is over 4 KiB.

To avoid it: Take a slice, as in `key[:]`, before a made string is used as a key.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython import unicode
from numba.cpython.unicode import PY_UNICODE_1BYTE_KIND, _empty_string, _get_code_point, _set_code_point

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Func, Struct, Type, Value
from kshim.memory import words
from kshim.rules.numba.support.lowerings import Call
from kshim.rules.numba.support.outlining import outlined

ID = "equal-string-hashes"
GROUP = "conformance"
_MOST_ON_THE_STACK = 4096
"""In bytes, for the narrow copy of a string."""


def _codes(builder: Builder, data: Value, size: int) -> Value:
    return builder.bitcast(data, ir.IntType(8 * size).as_pointer())


def _fits(builder: Builder, text: Struct, size: int, narrower: int) -> Value:
    """Whether each character of `size` bytes fits in fewer. The search ends at the first that does not."""
    fits = cgutils.alloca_once_value(builder, cgutils.true_bit)
    with cgutils.for_range(builder, text.length) as loop:
        code = builder.load(builder.gep(_codes(builder, text.data, size), [loop.index]))
        with builder.if_then(builder.icmp_unsigned(">=", code, code.type(256**narrower))):
            builder.store(cgutils.false_bit, fits)
            loop.do_break()
    return builder.load(fits)


def _room(call: Call, size: Value, block: Value) -> Value:
    """`block` gets the address, if it is one on the heap."""
    builder = call.builder
    is_small = builder.icmp_signed("<=", size, size.type(_MOST_ON_THE_STACK))
    on_the_stack = builder.alloca(ir.IntType(8), builder.select(is_small, size, size.type(0)))
    on_the_stack.align = 8
    with builder.if_then(builder.not_(is_small)):
        builder.store(call.context.nrt.allocate(builder, size), block)
    return builder.select(is_small, on_the_stack, builder.load(block))


def _narrow(call: Call, text: Struct, size: int, narrower: int, block: Value) -> None:
    builder = call.builder
    memory = _room(call, builder.mul(text.length, text.length.type(narrower)), block)
    wide, narrow = _codes(builder, text.data, size), _codes(builder, memory, narrower)
    with cgutils.for_range(builder, text.length) as loop:
        code = builder.trunc(builder.load(builder.gep(wide, [loop.index])), ir.IntType(8 * narrower))
        builder.store(code, builder.gep(narrow, [loop.index]))
    text.data, text.kind = memory, text.kind.type(narrower)


def _hash(call: Call) -> Value:
    """This is LLVM code, since a wrapper in Python would have the hash function optimised a second time."""
    builder = call.builder
    if not call.context.enable_nrt:
        return call.own()
    text = call.context.make_helper(builder, types.unicode_type, call.args[0])
    block = cgutils.alloca_once_value(builder, cgutils.voidptr_t(None))
    stack = words.call(builder, "llvm.stacksave", cgutils.voidptr_t)
    # A string's kind is the size of its characters. One that the interpreter has hashed is never too wide.
    is_unhashed = builder.icmp_signed("==", text.hash, text.hash.type(-1))
    may_be_too_wide = builder.and_(is_unhashed, cgutils.is_not_null(builder, text.length))
    with builder.if_then(
        builder.and_(may_be_too_wide, builder.icmp_signed(">", text.kind, text.kind.type(1)))
    ):
        for size, narrower in ((4, 1), (4, 2), (2, 1)):
            is_of_size = builder.icmp_signed("==", text.kind, text.kind.type(size))
            with builder.if_then(is_of_size), builder.if_then(_fits(builder, text, size, narrower)):
                _narrow(call, text, size, narrower, block)
    found = call.own([text._getvalue()])
    words.call(builder, "llvm.stackrestore", ir.VoidType(), stack)
    with builder.if_then(cgutils.is_not_null(builder, builder.load(block)), likely=False):
        call.context.nrt.free(builder, builder.load(block))
    return found


def _has_only_ascii(data: Any, is_marked: Any) -> Any:
    # A part of a string keeps the mark of the whole. With no early exit, the loop is vectorised.
    bits = 0
    for at in range(0 if is_marked else len(data)):
        bits |= _get_code_point(data, at)
    return bits < 0x80


_scan = outlined(_has_only_ascii, types.boolean)


def _isascii(own: Func, data: Type) -> Func | None:
    def isascii(data: Any) -> Any:
        found = own(data)
        return type(found)(_scan((str(data), found)))

    return isascii


def _chr(own: Func, i: Type) -> Func | None:
    def character(i: Any) -> Any:
        if not 0x80 <= i < 0x100:
            return own(i)
        text = _empty_string(PY_UNICODE_1BYTE_KIND, 1, False)
        _set_code_point(text, 0, np.uint32(i))
        return text

    return character


CURES = (
    Override((types.UnicodeType, "__hash__"), lambda signature: _hash, "lowering"),
    Override(unicode.unicode_isascii, _isascii),
    Override(chr, _chr),
)
