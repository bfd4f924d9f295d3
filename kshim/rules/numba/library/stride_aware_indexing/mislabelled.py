"""Arrays whose type may claim a layout that their strides do not have.

Numba types a reshaped Fortran array as a Fortran array, and a stencil's result like the stencil's input.
Signatures and callers depend on those types, so they stay, and the uses of such an array are mended:

| Use | What happens |
| --- | --- |
| A subscript | It goes by the strides. |
| A transpose or the like, `return` or `yield` | Numba is right, and nothing changes. |
| A reduction of all items | It takes them as they lie in memory, and so keeps its rounding. |
| Any other | If the type is untrue, it gets a copy in the claimed layout, and its writes are copied back. |
"""

from functools import cached_property
from typing import Any

import numpy as np
from numba.core import cgutils, ir, types, typing
from numba.core.dispatcher import Dispatcher
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, overload
from numba.stencils.stencil import StencilFunc

from kshim.ir.numba import calls, nodes
from kshim.ir.numba.code import Code, expression, flatten
from kshim.ir.numba.emit import Emitter
from kshim.memory.generated import dense_strides
from kshim.memory.words import Word
from kshim.rules.numba.support import derived

_VIEWS = {
    *("T", "real", "imag", "reshape", "transpose", "swapaxes", "moveaxis", "expand_dims", "asarray"),
    *("atleast_1d", "atleast_2d", "atleast_3d"),
}
"""Numba makes these from the strides, and gives them a layout that follows from the operand's type."""
_OF_THE_SHAPE = {"len", "shape", "size", "ndim", "empty_like", "zeros_like", "ones_like", "full_like"}
_IN_ANY_ORDER = {"sum", "prod", "mean", "var", "std", "min", "max", "amin", "amax", "any", "all"}
"""With no axis, these need only that the items fill one block."""


@intrinsic
def _with_any_layout(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return impl_ret_borrowed(context, builder, signature.return_type, args[0])

    return array.copy(layout="A")(array), generate


@intrinsic
def _as_it_lies(typing_context: Any, kind: Any) -> Any:
    """The same block of items, with the strides that its type claims."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder, args[0])
        lengths = [Word(builder, each) for each in cgutils.unpack_tuple(builder, array.shape)]
        strides = dense_strides(lengths, Word(builder, array.itemsize), kind.layout)
        array.strides = cgutils.pack_array(builder, [each.value for each in strides])
        return impl_ret_borrowed(context, builder, kind, array._getvalue())

    return kind(kind), generate


def _packed(array: Any) -> Any:
    """The array if it has the layout of its type, or else such a copy. Only compiled code can call this."""
    raise NotImplementedError


@overload(_packed, strict=False)
def _pack(array: Any) -> Any:
    in_layout = np.asfortranarray if array.layout == "F" else np.ascontiguousarray
    return lambda array: in_layout(_with_any_layout(array))


def _unpack(array: Any, packed: Any) -> None:
    """Only compiled code can call this."""
    raise NotImplementedError


@overload(_unpack, strict=False)
def _copy_back(array: Any, packed: Any) -> Any:
    def copy_back(array: Any, packed: Any) -> None:
        if packed.strides != array.strides:
            home = _with_any_layout(array)
            for place in np.ndindex(array.shape):
                home[place] = packed[place]

    return copy_back


def _is_array(kind: Any) -> bool:
    return type(kind) is types.Array


def _claims_a_layout(kind: Any) -> bool:
    return _is_array(kind) and kind.layout in "CF" and kind.ndim > 0


def _passes_on(statement: Any) -> bool:
    return isinstance(statement.value, nodes.Var) or bool(expression(statement, "cast", "build_tuple"))


def _reshapes_or_has_a_stencil(function: Any, seen: set[Any]) -> bool:
    """A helper goes by the names that it uses, since it may have come from the cache."""
    if not isinstance(function, Dispatcher) or function in seen:
        return isinstance(function, StencilFunc)
    seen.add(function)
    plain = function.py_func
    names = plain.__code__.co_names
    used = [*map(plain.__globals__.get, names), *(cell.cell_contents for cell in plain.__closure__ or ())]
    return "reshape" in names or any(_reshapes_or_has_a_stencil(each, seen) for each in used)


class _Uses:
    """The mislabelled arrays of one function, and what its statements do with them."""

    def __init__(self, state: Any) -> None:
        self.state, self.code = state, Code(state.func_ir.blocks, state.typemap)
        assignments = [s for found in self.code.definitions.values() for s in found]
        arrays = [s for s in assignments if _claims_a_layout(state.typemap.get(s.target.name))]
        sources = [s for s in arrays if self._is_source(s)]
        views = derived.edges(self.code, self._viewed) if sources else {}
        self.names = derived.reached(views, (s.target.name for s in sources))
        parts = (s for s in arrays if s.target.name in self.names and self._may_have_gaps(s))
        self.with_gaps = derived.reached(views, (s.target.name for s in parts))

    @cached_property
    def writes(self) -> derived.Writes:
        return derived.Writes(self.code)

    def _callee(self, statement: Any) -> tuple[str, list[Any]]:
        """The name of the attribute, method or library function that a statement uses, and its operands."""
        code, call = self.code, expression(statement, "call")
        if attribute := expression(statement, "getattr"):
            return attribute.attr, [attribute.value]
        if call is None:
            return "", []
        operands = [each for each in call.list_vars() if each is not call.func]
        if method := self._method(statement):
            return method.attr, [method.value, *operands]
        function = code.global_value(call.func.name)
        name = getattr(function, "__name__", "")
        return name if function is len or function is vars(np).get(name) else "", operands

    def _method(self, statement: Any) -> Any:
        """The `getattr` that gives the method of an array which a statement calls."""
        call = expression(statement, "call")
        method = call and expression(self.code.definition(call.func.name), "getattr")
        return method if method and self.code.is_array(method.value.name) else None

    def _is_source(self, statement: Any) -> bool:
        call, kind = expression(statement, "call"), self.code.type(statement.target.name)
        function = call and self.code.global_value(call.func.name)
        if isinstance(function, StencilFunc):
            out = dict(call.kws).get("out")
            return bool(kind.layout != (getattr(self.code.type(out.name), "layout", None) if out else "C"))
        if not call or kind.layout != "F" or kind.ndim < 2:
            return False
        return self._callee(statement)[0] == "reshape" or _reshapes_or_has_a_stencil(function, set())

    def _may_have_gaps(self, statement: Any) -> bool:
        call, is_part = expression(statement, "call"), self._callee(statement)[0] in ("real", "imag")
        return is_part or bool(
            expression(statement, "getitem", "static_getitem") or (call and "out" in dict(call.kws))
        )

    def _viewed(self, statement: Any) -> list[str]:
        """The arrays from whose strides and type an assignment takes its own."""
        value = statement.value
        if not _claims_a_layout(self.state.typemap.get(statement.target.name)):
            return []
        if isinstance(value, nodes.Var):
            return [value.name]
        if expression(statement, "getitem", "static_getitem"):
            return [] if self.code.selects_copy(value) else [value.value.name]
        name, operands = self._callee(statement)
        return [operands[0].name] if name in _VIEWS and operands else self._outputs(statement)

    def _outputs(self, statement: Any) -> list[str]:
        """The operand that a statement writes to and gives back."""
        call, in_place = calls.describe(self.code, statement), expression(statement, "inplace_binop")
        names = [in_place.lhs.name] if in_place else call.outputs if call else ()
        return [name for name in names if self.code.type(name) == self.code.type(statement.target.name)]

    def index_by_strides(self, statement: Any) -> list[Any]:
        """Point a subscript at a variable of any layout, and give the statements that define that."""
        load = expression(statement, "getitem", "static_getitem")
        array = load.value if load else statement.target if isinstance(statement, nodes.Store) else None
        calltypes, key = self.state.calltypes, load or statement
        if array is None or array.name not in self.names or not calltypes.get(key):
            return []
        emit = Emitter.of(self.state, array)
        twin = emit.call(_with_any_layout, [array])
        setattr(key, "value" if load else "target", twin)
        # A view keeps its type: the values of all layouts are alike.
        found = calltypes.pop(key)
        calltypes[key] = found.replace(args=(self.code.type(twin.name), *found.args[1:]))
        return emit.body

    def needing_their_layout(self, statement: Any, kept: set[str]) -> list[Any]:
        """The mislabelled operands that a statement would misread. `kept` must not get copies to hold."""
        name, operands = self._callee(statement)
        if name in _VIEWS or name in _OF_THE_SHAPE:
            return []
        if expression(statement, "getattr") and name != "flat":
            return []
        if isinstance(statement, nodes.Assign):
            target = statement.target.name
            if isinstance(statement.value, nodes.Yield):
                return []
            if _passes_on(statement) if _is_array(self.state.typemap[target]) else target in kept:
                return []
        used = operands or self._operands(statement)
        return list({each.name: each for each in used if each.name in self.names}.values())

    def _operands(self, statement: Any) -> list[Any]:
        if isinstance(statement, nodes.Assign):
            return [each for each in statement.list_vars() if each is not statement.target]
        inner = {s.target.name for s in flatten([statement]) if isinstance(s, nodes.Assign)}
        return [] if statement.is_terminator else [v for v in statement.list_vars() if v.name not in inner]

    def with_copies(self, statement: Any, arrays: list[Any]) -> list[Any]:
        """The statement, between those that put copies in the variables and take them out again."""
        before, after = (Emitter.of(self.state, arrays[0]) for _ in range(2))
        writes = self.writes.of(flatten([statement]))
        target = statement.target if isinstance(statement, nodes.Assign) else None
        name, operands = self._callee(statement)
        takes_any_order = name in _IN_ANY_ORDER and len(operands) == 1
        for array in arrays:
            convert = _as_it_lies if takes_any_order and array.name not in self.with_gaps else _packed
            kind = self.state.typemap[array.name]
            home = before.assign(array, kind)
            before.body.append(ir.Assign(before.call(convert, [home]), array, array.loc))
            if kind.mutable and array.name in writes:
                after.call(_unpack, [home, array])
            if target is None or target.name != array.name:
                after.body.append(ir.Assign(home, array, array.loc))
            if target is not None and array.name in self._outputs(statement):
                after.body.append(ir.Assign(home, target, array.loc))
        if method := self._method(statement):
            bound = ir.Expr.getattr(method.value, method.attr, method.loc)
            statement.value.func = before.assign(bound, self.state.typemap[statement.value.func.name])
        return [*before.body, statement, *after.body]


def _only_returned(code: Code) -> set[str]:
    """The values that go to the caller and nowhere else, so that the views in them can stay views."""
    used: set[str] = set()
    backwards: derived.Edges = {}
    for statement in code.statements:
        names = [each.name for each in statement.list_vars()]
        if not isinstance(statement, nodes.Assign):
            used.update([] if statement.is_terminator else names)
            continue
        names.remove(statement.target.name)
        if _passes_on(statement):
            backwards.setdefault(statement.target.name, []).extend(names)
        else:
            used.update(names)
    return backwards.keys() - derived.reached(backwards, used)


def _may_have_any(state: Any) -> bool:
    kinds = state.typemap.values()
    has_fortran = any(_is_array(kind) and kind.layout == "F" for kind in kinds)
    return has_fortran or any(isinstance(getattr(kind, "typing_key", None), StencilFunc) for kind in kinds)


def follow_strides(state: Any) -> bool:
    if type(state.typingctx) is not typing.Context or not state.flags.nrt or not _may_have_any(state):
        return False
    uses, changed = _Uses(state), False
    if not uses.names:
        return False
    # A write through an iterator or a tuple would come too late to be copied back.
    kept = uses.writes.of(uses.code.statements) | _only_returned(uses.code)
    for block in state.func_ir.blocks.values():
        body = []
        for statement in block.body:
            body += uses.index_by_strides(statement)
            arrays = uses.needing_their_layout(statement, kept)
            body += uses.with_copies(statement, arrays) if arrays else [statement]
        changed |= len(body) != len(block.body)
        block.body = body
    return changed
