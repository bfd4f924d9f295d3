"""Signed machine integers in generated code, with Python's operators, so that its arithmetic can be read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import and_, or_
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils

WORD = cgutils.intp_t
WORD_POINTER = WORD.as_pointer()


def _operation(name: str, *leading: str) -> Callable[["Word", "Word | int"], "Word"]:
    def emit(self: "Word", other: "Word | int") -> "Word":
        return self.like(getattr(self.builder, name)(*leading, self.value, self.like(other).value))

    return emit


class Word:
    """An LLVM value and the builder that further work on it goes to. A comparison gives a one-bit word."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.value = WORD(int(value)) if isinstance(value, int) else value

    def like(self, other: Any) -> "Word":
        """Another word of the same builder, from a word, a number or an LLVM value."""
        return other if isinstance(other, Word) else Word(self.builder, other)

    __add__, __sub__, __mul__ = _operation("add"), _operation("sub"), _operation("mul")
    __and__, __or__, __lshift__ = _operation("and_"), _operation("or_"), _operation("shl")
    __xor__ = _operation("xor")
    __lt__, __le__ = _operation("icmp_signed", "<"), _operation("icmp_signed", "<=")
    __gt__, __ge__ = _operation("icmp_signed", ">"), _operation("icmp_signed", ">=")
    equals, differs = _operation("icmp_signed", "=="), _operation("icmp_signed", "!=")
    remainder, _quotient = _operation("srem"), _operation("sdiv")

    def __floordiv__(self, positive: "Word") -> "Word":
        return (self - (self < 0).choose(positive - 1, 0))._quotient(positive)

    def __neg__(self) -> "Word":
        return self.like(self.builder.neg(self.value))

    def __invert__(self) -> "Word":
        return self.like(self.builder.not_(self.value))

    def __abs__(self) -> "Word":
        return self.at_least(-self)

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the generated code runs")

    def choose(self, if_true: "Word | int", if_false: "Word | int") -> "Word":
        return self.like(self.builder.select(self.value, self.like(if_true).value, self.like(if_false).value))

    def at_least(self, other: "Word | int") -> "Word":
        return (self > other).choose(self, other)

    def at_most(self, other: "Word | int") -> "Word":
        return (self < other).choose(self, other)

    def __getitem__(self, index: "Word | int") -> "Word":
        """Read from an array of words at this address."""
        return self.like(self.builder.load(self._slot(index)))

    def __setitem__(self, index: "Word | int", word: "Word") -> None:
        self.builder.store(word.value, self._slot(index))

    def _slot(self, index: "Word | int") -> Any:
        return self.builder.gep(self.pointer(WORD_POINTER), [self.like(index).value])

    def pointer(self, kind: Any = cgutils.voidptr_t) -> Any:
        return self.builder.inttoptr(self.value, kind)

    def then(self, likely: bool | None = None) -> Any:
        """A `with` block whose code runs if this holds."""
        return self.builder.if_then(self.value, likely)

    @contextmanager
    def times(self) -> Iterator["Word"]:
        """A `with` block whose code runs this many times, and the count so far."""
        with cgutils.for_range(self.builder, self.value) as loop:
            yield self.like(loop.index)


def address_of(builder: Any, pointer: Any) -> Word:
    return Word(builder, builder.ptrtoint(pointer, WORD))


def all_of(builder: Any, tests: Iterable[Word]) -> Word:
    return reduce(and_, tests, Word(builder, cgutils.true_bit))


def any_of(builder: Any, tests: Iterable[Word]) -> Word:
    return reduce(or_, tests, Word(builder, cgutils.false_bit))


def on_stack(builder: Any, words: list[Word]) -> Word:
    """The address of an array that holds the words until the function returns."""
    # Numba's own helper would also fill it with zeros at each call of the function.
    with builder.goto_entry_block():
        array = builder.alloca(llvm.ArrayType(WORD, len(words)))
    builder.store(cgutils.pack_array(builder, [word.value for word in words], WORD), array)
    return address_of(builder, array)


class Variable:
    """A word that changes in a loop or a branch."""

    def __init__(self, first: Word) -> None:
        self._builder, self._slot = first.builder, cgutils.alloca_once_value(first.builder, first.value)

    @property
    def now(self) -> Word:
        return Word(self._builder, self._builder.load(self._slot))

    @now.setter
    def now(self, word: Word) -> None:
        self._builder.store(word.value, self._slot)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call a function that another module defines, such as the C library. Arguments are LLVM values."""
    kind = llvm.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def rarely(condition: Word, compute: Callable[..., Word], *arguments: Word) -> Word:
    """`compute(*arguments)` if the condition holds, and else 0. The caller gains no block.

    Numba prunes a pair of reference counts only across a few blocks, and one that it keeps can double the
    time of a short loop. So the branch is in a function of its own, which is inlined after the pruning.
    """
    module, given = condition.builder.module, [word.value for word in (condition, *arguments)]
    kind = llvm.FunctionType(WORD, [value.type for value in given])
    function = llvm.Function(module, kind, module.get_unique_name("kshim_rarely"))
    function.linkage = "internal"
    function.attributes.add("alwaysinline")
    builder = llvm.IRBuilder(function.append_basic_block())
    holds, *inner = (Word(builder, argument) for argument in function.args)
    with holds.then(likely=False):
        builder.ret(compute(*inner).value)
    builder.ret(WORD(0))
    return condition.like(condition.builder.call(function, given))
