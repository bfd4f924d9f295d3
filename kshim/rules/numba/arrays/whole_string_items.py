"""A string from an array reaches the interpreter with all its characters.

Such a string is padded with zeros. Numba looks for the padding in one byte of each character, so it also cuts
off trailing characters whose code is a multiple of 256, such as the Chinese numeral for one.

Before::

    while code[n - 1] & 0xFF == 0: n -= 1

After::

    while code[n - 1] == 0: n -= 1

To avoid it: Return the index or a slice, and take the string from the array in Python.
"""

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Func, PythonAPI, Type, Value
from kshim.rules.wrapping import around

ID = "whole-string-items"
GROUP = "conformance"


def _string(python: PythonAPI, count: int, value: Value) -> Value:
    builder = python.builder
    characters = builder.bitcast(cgutils.alloca_once_value(builder, value), cgutils.int32_t.as_pointer())
    length = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    with cgutils.for_range(builder, cgutils.intp_t(count)) as loop:
        character = builder.load(builder.gep(characters, [loop.index]), align=1)
        with builder.if_then(cgutils.is_not_null(builder, character)):
            builder.store(cgutils.increment_index(builder, loop.index), length)
    width = cgutils.int32_t(python.py_unicode_4byte_kind)
    return python.string_from_kind_and_data(
        width, builder.bitcast(characters, python.cstring), builder.load(length)
    )


def _from_native_value(
    self: PythonAPI, typ: Type, val: Value, *args: object, original: Func, **kwargs: object
) -> object:
    if type(typ) is not types.UnicodeCharSeq:
        return original(self, typ, val, *args, **kwargs)
    journal.fired(ID)
    return _string(self, typ.count, val)


CURES = (around("numba.core.pythonapi:PythonAPI.from_native_value", _from_native_value),)
