"""An array that an `objmode` block returns has its own values, though it is not of the declared type.

Numba checks only the size of an item, and reads the bytes with the declared dtype, layout and dimensions.

Before::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 5e-324, 1e-323

After::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 1.0, 2.0

An array of the declared type is passed on as it is, at the cost of a few comparisons in native code. So is
one whose bytes already mean the same, such as small unsigned integers or the ticks of times. Any other is
copied. `TypeError` is raised if the copy would have other values or dimensions, or would part the function
from memory that it goes on to change. If such memory only has the other of C and Fortran order, and the
function picks no item of it, it is left as Numba reads it, which is right for work on all items alike.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from numba.core import types

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.language.checked_objmode_arrays.conversion import Block, Use, arrays_in
from kshim.rules.numba.support.handover import holding

_block: ContextVar[Block | None] = ContextVar("objmode_block", default=None)


def _use(lower: Any, call: Any) -> Use:
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import Code

    code = Code(lower.func_ir.blocks, lower.fndesc.typemap)
    own = [each for each in code.statements if getattr(each, "value", None) is call]
    others = [each for each in code.statements if getattr(each, "value", None) is not call]
    aliases = Aliases(code)
    held = set[Any]().union(*(aliases.reach(each.name) for s in own for each in (s.target, *call.args)))
    touches = [each for each in effects.touches(code, others) if aliases.reach(each.name) & held]
    indices = [code.type(each.index) for each in touches if each.index]
    # Unknown code, such as another block, is taken to change only the arrays that it is given.
    is_changed = any(
        each.write and (not each.deep or list(arrays_in(code.type(each.name)))) for each in touches
    )
    return Use(is_changed, not all(map(_is_slices, indices)))


def _is_slices(kind: Any) -> bool:
    parts = kind if isinstance(kind, types.BaseTuple) else [kind]
    return all(isinstance(part, types.SliceType | types.EllipsisType) for part in parts)


def _noting_block(original: Callable[..., Any]) -> Callable[..., Any]:
    def lower_call(self: Any, fnty: Any, expr: Any, signature: Any) -> Any:
        declared, block = fnty.dispatcher.output_types, None
        if list(arrays_in(declared)):
            journal.fired("checked-objmode-arrays")
            block = Block(declared, _use(self, expr))
        with holding(_block, block):
            return original(self, fnty, expr, signature)

    return lower_call


def _noting_callee(original: Callable[..., Any]) -> Callable[..., Any]:
    def load_dispatcher(self: Any, fnty: Any, argtypes: Any) -> Any:
        callee = original(self, fnty, argtypes)
        if block := _block.get():
            block.callee = callee
        return callee

    return load_dispatcher


def _checking(original: Callable[..., Any]) -> Callable[..., Any]:
    def call_function_objargs(self: Any, callee: Any, objargs: Any) -> Any:
        returned, block = original(self, callee, objargs), _block.get()
        if not block or callee is not block.callee:
            return returned
        from kshim.rules.numba.language.checked_objmode_arrays.comparison import checked

        return checked(self, block, returned)

    return call_function_objargs


CURES = (
    Patch(
        "numba.core.lowering:Lower._lower_call_ObjModeDispatcher",
        ("self", "fnty", "expr", "signature"),
        _noting_block,
    ),
    Patch("numba.core.pythonapi:ObjModeUtils.load_dispatcher", ("self", "fnty", "argtypes"), _noting_callee),
    Patch("numba.core.pythonapi:PythonAPI.call_function_objargs", ("self", "callee", "objargs"), _checking),
)
