"""Constant tables in compiled code. Unlike a tuple's, their length adds little to the compile time."""

from collections.abc import Sequence

from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unicode import compile_time_get_string_data
from numba.extending import intrinsic

from kshim.ir.hints import Builder, Context, Func, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.memory.words import WORD, Word, address_of


def of_words(builder: Builder, numbers: Sequence[int]) -> Word:
    """The address of an array of these."""
    name = builder.module.get_unique_name("kshim.table")
    return address_of(
        builder, cgutils.global_constant(builder, name, ir.ArrayType(WORD, len(numbers))(numbers))
    )


def of_texts(texts: Sequence[str]) -> Func:
    """A function for compiled code that gives the text at a place, and allocates nothing."""
    characters, rows = bytearray(), []
    for text in texts:
        data, *form = compile_time_get_string_data(text)[:4]
        rows += [len(characters), *map(int, form)]
        characters += data + bytes(-len(data) % 4)

    @intrinsic
    def text_at(typing_context: Typing, place: Type) -> Intrinsic:
        def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            name = builder.module.get_unique_name("kshim.texts")
            block = cgutils.global_constant(builder, name, cgutils.make_bytearray(bytes(characters)))
            block.align = 4
            table, row = of_words(builder, rows), Word(builder, args[0]) * 4
            text = context.make_helper(builder, types.unicode_type)
            text.data = (address_of(builder, block) + table[row]).pointer()
            text.length, text.hash = table[row + 1].value, text.hash.type(-1)
            text.kind, text.is_ascii = (
                builder.trunc(table[row + at].value, cgutils.int32_t) for at in (2, 3)
            )
            return text._getvalue()

        return types.unicode_type(types.intp), generate

    return text_at
