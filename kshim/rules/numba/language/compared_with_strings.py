"""An array of strings, a dtype or a member of a string enum can be equal to a string.

Numba takes whatever is not a string for unequal to every string.

Before::

    np.any(names == "elm")  # False
    a.dtype == "float64"    # False

After::

    np.any(names == "elm")  # of an array of booleans
    a.dtype == "float64"    # True for an array of doubles

A dtype is compared with any name of it that is a constant. A name in a variable must be one of NumPy's own.
A function whose result would get another type, as by `return names == "elm"`, is left as Numba compiles it.
So is an enum that defines its own comparison, or whose values are not its members' text. So is a
comparison of an array whose result is stored in a container, is passed to one of the program's functions or,
under `parallel=True`, may meet another array.

To avoid it: Compare item by item, compare a dtype with `np.dtype(...)`, and an enum by its `value`.
"""

import operator
import warnings
from contextlib import suppress
from functools import cache
from typing import Any
from zlib import crc32

import numpy as np
from numba.core import ir, types
from numba.extending import overload
from numba.np.numpy_support import as_dtype

from kshim.core.cures import Pass
from kshim.ir.hints import DType, State, Stmt, Type, Var
from kshim.ir.numba.code import expression
from kshim.rules.numba.support.arguments import STRINGS
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.retyping import INFERENCE, call_before, operands_of, operations
from kshim.rules.numba.support.uses import Uses

ID = "compared-with-strings"
GROUP = "conformance"


def _names_of(dtype: DType, text: Type) -> tuple[str, ...]:
    candidates = {*np.sctypeDict, *np.typecodes["All"], dtype.str, dtype.str[1:], dtype.name, str(dtype)}
    names = []
    for name in [text.literal_value] if isinstance(text, types.StringLiteral) else candidates:
        # Most of these are other types, and some are names that this NumPy no longer takes.
        with suppress(TypeError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            names += [name] if isinstance(name, str) and dtype == name else []
    return tuple(sorted(names))


def _is_equal(a: Any, b: Any) -> Any:
    """Numba's comparison of characters. For `==`, it would first allocate a string for the array's item."""


@overload(_is_equal, strict=False)
def _of_characters(a: Type, b: Type) -> Any:
    # An earlier import would change the order in which Numba tries the declarations of `==`.
    from numba.cpython.charseq import charseq_eq

    return charseq_eq(a, b)


def _compares_as_its_value(members: Any) -> bool:
    is_plain = members.__eq__ is str.__eq__ and members.__ne__ is str.__ne__
    return is_plain and all(each == each.value for each in members)


def _comparison(kind: Type, text: Type, wanted: bool) -> Any:
    """A function of a value of this kind and a string, or None. It tells whether `==` gives `wanted`."""

    def of_array(array: Any, text: Any) -> Any:
        found = np.empty(array.shape, np.bool_)
        for at in np.ndindex(array.shape):
            found[at] = _is_equal(array[at], text) == wanted
        return found

    if isinstance(kind, types.Array) and isinstance(kind.dtype, types.UnicodeCharSeq):
        return of_array if kind.ndim else lambda array, text: _is_equal(array[()], text) == wanted
    if isinstance(kind, types.EnumMember) and _compares_as_its_value(kind.instance_class):
        return lambda member, text: (member.value == text) == wanted
    if isinstance(kind, types.DType) and (names := _names_of(as_dtype(kind.dtype), text)):
        return lambda dtype, text: (str(text) in names) == wanted
    return None


def _may_meet_an_array_in_parallel(uses: Uses, found: Var, is_parallel: bool) -> bool:
    """A parallel loop refuses to broadcast an array of one item, where it takes Numba's constant."""
    waiting, seen = [found.name], {found.name}
    while waiting:
        name = waiting.pop()
        for statement in uses.readers[name]:
            target = statement.target if isinstance(statement, ir.Assign) else None
            others = (each for each in statement.list_vars() if each is not target and each.name != name)
            meets = any(isinstance(uses.type(each), types.Array) for each in others)
            if (meets and is_parallel) or _hands_on(uses, statement, name):
                return True
            if not target or (meets and isinstance(uses.type(target), types.Array)):
                continue
            if target.name not in seen and not _is_a_reduction(uses, statement):
                seen.add(target.name)
                waiting.append(target.name)
    return False


def _hands_on(uses: Uses, statement: Stmt, name: str) -> bool:
    """Whether a value goes where its readers are unknown. One of them may be a parallel loop."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
        return statement.value.name == name and not isinstance(uses.type(statement.target), types.Array)
    if not expression(statement, "call") or statement.value.func.name == name:
        return False
    kind = uses.type(statement.value.func)
    function = kind.typing_key if type(kind) is types.Function else None
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    return not (isinstance(function, np.ufunc) or package in ("numpy", "builtins"))


def _is_a_reduction(uses: Uses, statement: Stmt) -> bool:
    """Whether a statement reduces an array to a number. Operators on Numba's constant give numbers too."""
    call = statement.value if expression(statement, "call") else None
    function = uses.type(call.func) if call else None
    is_a_method = isinstance(function, types.BoundFunction)
    reduces = is_a_method or getattr(function, "typing_key", None) in (
        np.any,
        np.all,
        np.sum,
        np.count_nonzero,
    )
    return reduces and isinstance(uses.type(statement.target), types.Number | types.Boolean)


def _edit(state: State) -> bool:
    changed = False
    uses, is_parallel = cache(lambda: Uses(state)), state.flags.auto_parallel.enabled
    for block, statement in operations(state.func_ir, operator.eq, operator.ne):
        pair = operands_of(statement.value)
        for value, text in (pair, pair[::-1]):
            kind, text_kind = state.typemap.get(value.name), state.typemap.get(text.name)
            wanted = statement.value.fn is operator.eq
            if isinstance(text_kind, STRINGS) and (compare := _comparison(kind, text_kind, wanted)):
                is_a_mask = isinstance(kind, types.Array) and kind.ndim > 0
                if is_a_mask and _may_meet_an_array_in_parallel(uses(), statement.target, is_parallel):
                    break
                # Cached code from two processes must not have one name for two comparisons.
                compare.__qualname__ += (
                    f"_{crc32(repr([each.cell_contents for each in compare.__closure__]).encode()):x}"
                )
                statement.value = call_before(
                    state.func_ir, block, statement, jitable(compare), [value, text]
                )
                changed = True
                break
    return changed


CURES = (Pass(INFERENCE, _edit, "after", retypes=True),)
