"""Tests of a float in generated code that set none of the processor's flags.

After a ufunc's loop, NumPy turns those flags into warnings. An ordered comparison of a NaN may set one, and
so does `inf - inf` or `0 * inf`, even if the result is not used.
"""

import math

from llvmlite import ir

from kshim.ir.hints import Builder, Value
from kshim.memory.words import Word


class Bits:
    def __init__(self, builder: Builder, number: Value) -> None:
        self._builder, self._number, self._kind = builder, number, number.type
        self._integer = ir.IntType(32 if number.type == ir.FloatType() else 64)
        self._all = Word(builder, builder.bitcast(number, self._integer))
        self.size = self._all & self._all.like(self._integer(2 ** (self._integer.width - 1) - 1))
        """These integers have the order of the magnitudes, with NaN last."""

    def size_of(self, constant: float) -> Word:
        return Bits(self._builder, self._kind(constant)).size

    @property
    def has_minus(self) -> Word:
        return self._all < self._all.like(self._integer(0))

    @property
    def is_zero(self) -> Word:
        return self.size.equals(self.size_of(0.0))

    @property
    def is_finite(self) -> Word:
        return self.size < self.size_of(math.inf)

    @property
    def is_infinite(self) -> Word:
        return self.size.equals(self.size_of(math.inf))

    def exceeds(self, constant: float) -> Word:
        """Whether the magnitude does. That of NaN does not."""
        return (self.size > self.size_of(constant)) & (self.size <= self.size_of(math.inf))

    def or_zero(self, is_kept: Word) -> Value:
        return self._builder.select(is_kept.value, self._number, self._kind(0))
