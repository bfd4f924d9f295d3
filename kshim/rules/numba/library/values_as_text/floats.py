"""The shortest text from which a float is read back, as Python and NumPy write it.

The C library rounds and reads the digits. No decimal point is taken from it, since that follows the locale.
The work is one function that LLVM leaves as it is, where it would optimise it again for each caller.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unicode import PY_UNICODE_1BYTE_KIND
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from kshim.ir.hints import Builder, Context, LLVMFunction, LLVMModule, Signature, Type, Typing, Value, Values
from kshim.memory import words
from kshim.memory.words import WORD, Variable, Word
from kshim.rules.numba.library.values_as_text import tables
from kshim.rules.numba.support.float_bits import Bits

_ROOM = 48
"""More bytes than any number takes."""
_MOST_DIGITS = 18
_INT, _TEXT = cgutils.int32_t, cgutils.voidptr_t


class _Writer:
    """Emits the function that writes a float of one type to a buffer, and returns the length."""

    def __init__(self, context: Context, function: LLVMFunction, kind: Type) -> None:
        self.context, self.builder = context, ir.IRBuilder(function.append_basic_block())
        self.number, self.buffer, self.plus, self.least_places = function.args
        self.limits, self.bits = np.finfo(as_dtype(kind)), Bits(self.builder, self.number)
        self.size = self.builder.bitcast(self.bits.size.value, self.number.type)
        self.powers = tables.of_words(self.builder, [10**n for n in range(_MOST_DIGITS + 1)])

    def _text(self, text: str) -> Word:
        return Word(self.builder, self.context.insert_const_string(self.builder.module, text))

    def _int(self, word: Word) -> Word:
        return word.like(self.builder.trunc(word.value, _INT))

    def _finish(self, form: str, *values: Word) -> None:
        given = [each.value for each in values]
        self.builder.ret(cgutils.snprintf(self.builder, self.buffer, WORD(_ROOM), form, *given))

    def _rounded(self, places: Word) -> tuple[Word, Word]:
        """Scientific notation with so many places: the digits as an integer, and the exponent."""
        builder, double = self.builder, self.builder.fpext(self.size, ir.DoubleType())
        text = cgutils.snprintf_stackbuffer(builder, _ROOM, "%#.*e", self._int(places).value, double)
        end = cgutils.alloca_once_value(builder, text)

        def integer(skipped: Value) -> Word:
            start = builder.gep(builder.load(end), [skipped])
            return Word(builder, words.call(builder, "strtoll", WORD, start, end, _INT(10)))

        first = integer(WORD(0))
        others = integer(
            words.call(builder, "strcspn", WORD, builder.load(end), self._text("0123456789e").value)
        )
        return first * self.powers[places] + others, integer(WORD(1))

    def _reads_back(self, digits: Word, power: Word) -> Word:
        text = cgutils.snprintf_stackbuffer(self.builder, _ROOM, "%llde%lld", digits.value, power.value)
        reader = "strtof" if self.limits.bits == 32 else "strtod"
        found = words.call(self.builder, reader, self.size.type, text, _TEXT.as_pointer()(None))
        return Bits(self.builder, found).size.equals(self.bits.size)

    def _shortest(self) -> tuple[Word, Word, Word]:
        """The digits as an integer, how many follow the first, and the exponent of the first."""
        # All texts of so many digits are different floats, so no search need start lower.
        is_normal = self.bits.size >= self.bits.size_of(float(self.limits.tiny))
        places = Variable(is_normal.choose(self.limits.precision - 1, 0))
        digits, exponent = Variable(places.now), Variable(places.now)
        with cgutils.for_range(self.builder, WORD(_MOST_DIGITS)) as search:
            nearest, exponent.now = self._rounded(places.now)
            # Above a power of two the floats are further apart, so a text that is not the nearest may do.
            for candidate in (nearest, nearest + 1):
                digits.now = candidate
                with self._reads_back(candidate, exponent.now - places.now).then():
                    search.do_break()
            places.now += 1
        with places.now.times():
            ends_in_zero = digits.now.remainder(10).equals(0)
            digits.now = ends_in_zero.choose(digits.now // Word(self.builder, 10), digits.now)
            places.now -= ends_in_zero.choose(1, 0)
        return digits.now, places.now, exponent.now

    def write(self) -> None:
        bits, text = self.bits, self._text
        sign = (bits.has_minus & (bits.is_finite | bits.is_infinite)).choose(text("-"), self.plus)
        with (~bits.is_finite).then():
            self._finish("%s%s", sign, bits.is_infinite.choose(text("inf"), text("nan")))
        digits, places, exponent = self._shortest()
        # From NumPy 2.3 on, a float32 gets an exponent sooner.
        large = 1e6 if "e" in str(self.limits.dtype.type(1e6)) else 1e16
        size = Bits(self.builder, self.builder.fpext(self.size, ir.DoubleType()))
        is_plain = size.is_zero | ((size.size >= size.size_of(1e-4)) & (size.size < size.size_of(large)))
        filled = is_plain.choose((places - exponent).at_least(self.least_places), places)
        digits *= self.powers[is_plain.choose(filled - places + exponent, 0)]
        unit = self.powers[filled.at_most(_MOST_DIGITS)]
        number = (
            digits // unit,
            (filled > 0).choose(text("."), text("")),
            self._int(filled),
            digits.remainder(unit),
        )
        mark = is_plain.choose(text(""), (exponent < 0).choose(text("e-"), text("e+")))
        end = mark, self._int(is_plain.choose(0, 2)), is_plain.choose(0, abs(exponent))
        self._finish("%s%lld%s%.*lld%s%.*lld", sign, *number, *end)


def _writer(context: Context, module: LLVMModule, kind: Type) -> Any:
    signature = ir.FunctionType(_INT, [context.get_value_type(kind), _TEXT, _TEXT, WORD])
    function = cgutils.get_or_insert_function(module, signature, f"kshim.write.{kind}")
    if function.is_declaration:
        function.linkage = "internal"
        function.attributes.add("noinline")
        function.attributes.add("optnone")
        _Writer(context, function, kind).write()
    return function


@intrinsic
def _written(typing_context: Typing, kind: Type, plus: Type, least_places: Type) -> Any:
    """`plus` is the sign of a positive number. A whole one gets `least_places` zeros."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        text, sign = (context.make_helper(builder, types.unicode_type, each) for each in (None, args[1]))
        text.meminfo = context.nrt.meminfo_alloc(builder, WORD(_ROOM))
        text.data = context.nrt.meminfo_data(builder, text.meminfo)
        length = builder.call(
            _writer(context, builder.module, kind), [args[0], text.data, sign.data, args[2]]
        )
        text.length, text.hash = builder.sext(length, WORD), text.hash.type(-1)
        text.kind, text.is_ascii = _INT(PY_UNICODE_1BYTE_KIND), _INT(1)
        return text._getvalue()

    return types.unicode_type(kind, types.unicode_type, types.intp), generate


def shown(kind: Type) -> Callable[[Any], Any]:
    """The function that shows a real or a complex type, without the name that NumPy's `repr` adds."""

    def of_complex(obj: Any) -> Any:
        real = _written(obj.real, "", 0)
        return (
            _written(obj.imag, "", 0) + "j" if real == "0" else "(" + real + _written(obj.imag, "+", 0) + "j)"
        )

    return of_complex if isinstance(kind, types.Complex) else lambda obj: _written(obj, "", 1)
