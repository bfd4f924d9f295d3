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

import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.errors import NumbaNotImplementedError
from numba.np.numpy_support import as_dtype

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding

_ORDER_FLAGS = {"A": 0, "C": 1, "F": 2}
_PY_EQ = 2


class _Use(NamedTuple):
    """What the rest of the function may do to the arrays that a block takes or returns."""

    is_changed: bool
    is_indexed: bool


def _members(declared: Any) -> list[Any]:
    if isinstance(declared, types.Optional):
        return [declared.type]
    if isinstance(declared, types.List):
        return [declared.dtype]
    return list(declared) if isinstance(declared, types.BaseTuple) else []


def _arrays(declared: Any) -> Iterator[Any]:
    if isinstance(declared, types.Array):
        yield declared
    for each in _members(declared):
        yield from _arrays(each)


def _dtype(declared: Any) -> Any:
    try:
        return as_dtype(declared.dtype)
    except NumbaNotImplementedError:
        return None


def _converted(array: Any, dtype: Any) -> Any:
    """The same values with another dtype, or None. It is the array itself if its bytes will do."""
    if np.can_cast(array.dtype, dtype, "equiv"):
        return array.astype(dtype)
    kinds = {array.dtype.kind, dtype.kind}
    if not (kinds <= set("biufc") or kinds in ({"m"}, {"M"})):
        is_code = len(kinds & set("iu")) == len(kinds & set("mMSU")) == 1 and array.dtype.isnative
        is_renamed = dtype.names and _fields(array.dtype) == _fields(dtype)
        return array if is_code or is_renamed else None

    def cast(values: Any, to: Any) -> Any:
        return (values.real if values.dtype.kind == "c" and to.kind != "c" else values).astype(to)

    with np.errstate(all="ignore"):
        result = cast(array, dtype)
        # The comparison may round, and the way back may wrap around, so it takes both.
        trips = result, cast(result, array.dtype)
        if not all(np.array_equal(each, array, equal_nan=True) for each in trips):
            return None
    return array if kinds <= set("biu") and array.dtype.isnative else result


def _fields(dtype: Any) -> list[Any]:
    return [dtype.fields[name][:2] for name in dtype.names or ()]


def _conformed_array(declared: Any, value: Any, use: _Use, is_held: bool) -> Any:
    dtype, is_pinned = _dtype(declared), is_held and use.is_changed
    # Numba refuses these itself.
    if not isinstance(value, np.ndarray) or (dtype is not None and value.itemsize != dtype.itemsize):
        return value
    if value.shape == (0,) and declared.ndim > 1:
        # What `np.array` makes of a list of no rows.
        return np.empty((0,) * declared.ndim, value.dtype if dtype is None else dtype)
    result, reason = value, "its values would change"
    if value.ndim != declared.ndim:
        result, reason = None, "it has other dimensions"
    elif dtype is not None and value.dtype != dtype:
        result = _converted(value, dtype)
    if is_pinned and result is value and value.flags.forc and not use.is_indexed:
        return value
    if result is not None and declared.layout != "A" and not result.flags[declared.layout]:
        result = result.copy(declared.layout)
    if is_pinned and result is not None and result is not value:
        result, reason = None, "it shares memory with an array that may be changed"
    if result is None:
        raise TypeError(
            f"an objmode block returned a {value.ndim}d array of {value.dtype} that cannot be "
            f"converted to the declared {declared}: {reason}"
        )
    return result


def _is_held(holder: Any, at: int) -> bool:
    """Whether anything else refers to an item or to its memory. The count includes its own argument."""
    if sys.getrefcount(holder[at]) > 2:
        return True
    item = holder[at]
    if not isinstance(item, np.ndarray) or item.flags.owndata:
        return False
    return sys.getrefcount(item.base) > 2 or not (
        isinstance(item.base, np.ndarray) and item.base.flags.owndata
    )


def _conformed(declared: Any, value: Any, use: _Use, is_held: bool = False) -> Any:
    if isinstance(declared, types.Array):
        return _conformed_array(declared, value, use, is_held)
    if isinstance(declared, types.Optional):
        return _conformed(declared.type, value, use, is_held)
    members, is_list = _members(declared), isinstance(declared, types.List)
    if not members or not isinstance(value, list if is_list else tuple):
        return value
    if is_list:
        members *= len(value)
    if len(members) != len(value):
        return value
    held = [is_held or _is_held(value, at) for at in range(len(value))]
    items = [_conformed(each, value[at], use, held[at]) for at, each in enumerate(members)]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return items if is_list else tuple(items)


def _constants(declared: Any, use: _Use) -> tuple[Any, ...]:
    """What the native code needs: the conversion, the class of arrays, and each array's dtype."""
    return lambda value: _conformed(declared, value, use), np.ndarray, *map(_dtype, _arrays(declared))


@dataclass(eq=False)
class _Block:
    """The block that is being lowered. It is pickled into the code, and comes back as its constants."""

    declared: Any
    use: _Use
    callee: Any = None

    def __reduce__(self) -> Any:
        return _constants, (self.declared, self.use)


_block: ContextVar[_Block | None] = ContextVar("objmode_block", default=None)


class _Comparison:
    """Emits the test of whether an object is exactly of its declared type."""

    def __init__(self, python: Any, constants: Any, declared: Any) -> None:
        self.python, self.builder, self.constants = python, python.builder, constants
        self.arrays = list(_arrays(declared))
        self.differs = cgutils.alloca_once_value(self.builder, cgutils.false_bit)

    def _require(self, condition: Any) -> Any:
        """The context of the code that relies on the condition."""
        builder = self.builder
        builder.store(builder.or_(builder.load(self.differs), builder.not_(condition)), self.differs)
        return builder.if_then(condition, likely=True)

    def _is_a(self, value: Any, kind: Any) -> Any:
        signature = ir.FunctionType(cgutils.int32_t, [self.python.pyobj] * 2)
        test = cgutils.get_or_insert_function(self.builder.module, signature, "PyType_IsSubtype")
        return cgutils.is_not_null(self.builder, self.builder.call(test, [self.python.get_type(value), kind]))

    def compare(self, declared: Any, value: Any) -> None:
        python, builder = self.python, self.builder
        if not list(_arrays(declared)):
            return
        if isinstance(declared, types.Array):
            with self._require(self._is_a(value, python.tuple_getitem(self.constants, 1))):
                self._compare_array(declared, value)
        elif isinstance(declared, types.Optional):
            with builder.if_then(builder.icmp_unsigned("!=", value, python.borrow_none())):
                self.compare(declared.type, value)
        elif isinstance(declared, types.List):
            with (
                self._require(self._is_a(value, python.get_c_object("PyList_Type"))),
                cgutils.for_range(builder, python.list_size(value)) as loop,
            ):
                self.compare(declared.dtype, python.list_getitem(value, loop.index))
        else:
            with self._require(self._is_a(value, python.get_c_object("PyTuple_Type"))):
                size = python.tuple_size(value)
                with self._require(builder.icmp_signed("==", size, size.type(len(declared)))):
                    for at, each in enumerate(declared):
                        self.compare(each, python.tuple_getitem(value, at))

    def _compare_array(self, declared: Any, value: Any) -> None:
        python, builder, integer, pointer = self.python, self.builder, cgutils.int32_t, self.python.pyobj
        # NumPy's `PyArrayObject_fields`: data, nd, dimensions, strides, base, descr and flags.
        layout = ir.LiteralStructType([pointer, integer, pointer, pointer, pointer, pointer, integer])
        fields = cgutils.pointer_add(builder, value, object.__basicsize__, layout.as_pointer())
        ndim, dtype, flags = (builder.load(cgutils.gep_inbounds(builder, fields, 0, at)) for at in (1, 5, 6))
        order = integer(_ORDER_FLAGS[declared.layout])
        is_same = builder.and_(
            builder.icmp_signed("==", ndim, integer(declared.ndim)),
            builder.icmp_signed("==", builder.and_(flags, order), order),
        )
        if _dtype(declared) is not None:
            wanted = python.tuple_getitem(self.constants, 2 + self.arrays.index(declared))
            signature = ir.FunctionType(integer, [pointer, pointer, integer])
            test = cgutils.get_or_insert_function(builder.module, signature, "PyObject_RichCompareBool")
            is_equal = builder.call(test, [dtype, wanted, integer(_PY_EQ)])
            is_same = builder.and_(is_same, builder.icmp_signed("==", is_equal, integer(1)))
        with self._require(is_same):
            pass


def _loaded_once(python: Any, block: _Block) -> Any:
    """Unpickling calls Python, so the constants are kept for the life of the code. Null if it fails."""
    builder = python.builder
    kept = cgutils.add_global_variable(builder.module, python.pyobj, "objmode_constants")
    kept.initializer, kept.linkage = python.get_null_object(), "internal"
    with builder.if_then(cgutils.is_null(builder, builder.load(kept)), likely=False):
        builder.store(python.unserialize(python.serialize_object(block)), kept)
    return builder.load(kept)


def _checked(python: Any, block: _Block, returned: Any) -> Any:
    """Takes over the reference to what the block returned. Null stands for an exception, in and out."""
    builder = python.builder
    result = cgutils.alloca_once_value(builder, python.get_null_object())
    with builder.if_then(cgutils.is_not_null(builder, returned), likely=True):
        constants = _loaded_once(python, block)
        with builder.if_then(cgutils.is_not_null(builder, constants), likely=True):
            comparison = _Comparison(python, constants, block.declared)
            comparison.compare(block.declared, returned)
            with builder.if_else(builder.load(comparison.differs), likely=False) as (differs, same):
                with differs:
                    convert = python.tuple_getitem(constants, 0)
                    builder.store(python.call_function_objargs(convert, [returned]), result)
                with same:
                    python.incref(returned)
                    builder.store(returned, result)
        python.decref(returned)
    return builder.load(result)


def _use(lower: Any, call: Any) -> _Use:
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
        each.write and (not each.deep or list(_arrays(code.type(each.name)))) for each in touches
    )
    return _Use(is_changed, not all(map(_is_slices, indices)))


def _is_slices(kind: Any) -> bool:
    parts = kind if isinstance(kind, types.BaseTuple) else [kind]
    return all(isinstance(part, types.SliceType | types.EllipsisType) for part in parts)


def _noting_block(original: Callable[..., Any]) -> Callable[..., Any]:
    def lower_call(self: Any, fnty: Any, expr: Any, signature: Any) -> Any:
        declared, block = fnty.dispatcher.output_types, None
        if list(_arrays(declared)):
            journal.fired("checked-objmode-arrays")
            block = _Block(declared, _use(self, expr))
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
        return _checked(self, block, returned) if block and callee is block.callee else returned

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
