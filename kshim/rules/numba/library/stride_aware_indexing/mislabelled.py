"""Which arrays of a function may claim a layout that their strides do not have, and how each is used.

Numba types a reshaped Fortran array as a Fortran array, and a stencil's result like the stencil's input.
"""

import operator
from typing import Any

import numpy as np
from numba.core import types
from numba.stencils.stencil import StencilFunc

from kshim.ir.graphs import reached
from kshim.ir.hints import State, Stmt, Type
from kshim.ir.numba import calls, effects, kinds, library, nodes
from kshim.ir.numba.code import expression
from kshim.ir.numba.reading import read_code
from kshim.rules.numba.library.stride_aware_indexing import helpers, labels
from kshim.rules.numba.library.stride_aware_indexing.labels import claims
from kshim.rules.numba.support import derived

_READ_NO_ITEM = library.GEOMETRY | {
    *(
        "reshape",
        "transpose",
        "swapaxes",
        "moveaxis",
        "expand_dims",
        "atleast_1d",
        "atleast_2d",
        "atleast_3d",
    ),
    *("len", "full_like", "iter", "enumerate", "zip"),
}
_PASS_ON = ("cast", "build_tuple", "build_list", "build_map", "getiter", "pair_first", "pair_second")
_ITEMWISE = {"astype", "clip", "abs", "conj", "conjugate"}
"""Like ufuncs, these go through their operands and their result by the claimed layout alone."""
_COPY_IF_UNTRUE = {"ravel", "ascontiguousarray", "asfortranarray"}
"""These give a view of an array whose layout is true. Of another, NumPy makes a copy too, or Numba does."""
_CONTAINERS = (types.List, types.ListType, types.DictType)


def read_by(statement: Stmt) -> list[Any]:
    value = statement.value if isinstance(statement, nodes.Assign) else statement
    return [value] if isinstance(value, nodes.Var) else getattr(value, "list_vars", list)()


class Mislabelled:
    """The mislabelled arrays of one function, and what its statements do with them."""

    def __init__(self, state: State) -> None:
        self.code = read_code(state.func_ir.blocks, state.typemap)
        self.doubts = helpers.doubts_of(state)
        sources = [name for statement in self.code.statements for name in self._doubted_by(statement)]
        self.names = reached(sources, self._flows()) if sources else set()
        """The variables that are such arrays, or may hold some."""

    def _doubted_by(self, statement: Stmt) -> list[str]:
        if not isinstance(statement, nodes.Assign):
            return []
        target, call = statement.target.name, expression(statement, "call")
        if isinstance(statement.value, nodes.Arg):
            return [target] if self.doubts and self.doubts.claims & claims(self.code.type(target)) else []
        if not call:
            return []
        function, claimed = self.code.global_value(call.func.name), claims(self.code.type(target))
        if function is labels.doubt:
            return [call.args[0].name]
        if isinstance(function, StencilFunc):
            out = dict(call.kws).get("out")
            real = getattr(self.code.type(out.name), "layout", None) if out else "C"
            return [target] if any(layout != real for _, layout in claimed) else []
        is_fortran = any(ndim > 1 and layout == "F" for ndim, layout in claimed)
        is_source = is_fortran and (
            self.name(statement) == "reshape" or helpers.may_mislabel(function, set())
        )
        return [target] if is_source else []

    def _flows(self) -> derived.Edges:
        """What is stored in a container may come out of any variable that holds one of that type."""
        code, flows = self.code, derived.edges(self.code, self._made_from)
        for statement in code.statements:
            for touch in effects.touches(code, [statement]):
                if touch.write and touch.name in code.typemap and not code.is_array(touch.name):
                    for each in read_by(statement):
                        flows.setdefault(each.name, []).append(str(code.type(touch.name)))
        for name, kind in code.typemap.items():
            for part in kinds.within(kind):
                if kinds.is_a(part, (*_CONTAINERS, types.ClassInstanceType, types.StructRef)):
                    flows.setdefault(str(part), []).append(name)
        return flows

    def _made_from(self, statement: Stmt) -> list[str]:
        kind, load = self.code.type(statement.target.name), expression(statement, "getitem", "static_getitem")
        is_true = (self.only_reads(statement) and not self.is_itemwise(statement)) or (
            load and self.code.is_array(load.value.name) and self.code.selects_copy(load)
        )
        may_hold = claims(kind) or kinds.holds_objects(kind)
        return [each.name for each in read_by(statement)] if may_hold and not is_true else []

    def method(self, statement: Stmt) -> Any:
        """The `getattr` that gives the method which a statement calls."""
        call = expression(statement, "call")
        is_bound = call and kinds.is_a(self.code.type(call.func.name), types.BoundFunction)
        return expression(self.code.definition(call.func.name), "getattr") if is_bound else None

    def operands(self, statement: Stmt) -> list[Any]:
        """The object whose method is called is the first."""
        call, method = expression(statement, "call"), self.method(statement)
        operands = [each for each in read_by(statement) if not (call and each.name == call.func.name)]
        if call and not method and self.code.holds_memory(call.func.name):
            return [call.func, *operands]
        return [method.value, *operands] if method else operands

    def name(self, statement: Stmt) -> str:
        """That of the library's function or method which a statement calls."""
        call, method = calls.describe(self.code, statement), self.method(statement)
        if not (call and call.known):
            return ""
        return str(method.attr if method else getattr(call.function, "__name__", ""))

    def only_reads(self, statement: Stmt) -> bool:
        """Whether it is a library's work that writes nothing, and keeps none of its operands' memory."""
        call, target = calls.describe(self.code, statement), statement.target.name
        if call is None:
            in_place = expression(statement, "inplace_binop")
            is_new = in_place and not self.code.type(in_place.lhs.name).mutable
            return bool(is_new or expression(statement, "arrayexpr", "binop", "unary"))
        is_new = not (call.returns and self.code.holds_memory(target))
        is_new = is_new or self.name(statement) in _COPY_IF_UNTRUE | _ITEMWISE
        return call.known and is_new and not call.writes and not isinstance(call.function, StencilFunc)

    def is_itemwise(self, statement: Stmt) -> bool:
        call = calls.describe(self.code, statement)
        if call is None:
            return statement.value._kws.get("fn") is not operator.matmul
        # Unlike the function, the method `copy` gives C order.
        return (
            library.is_ufunc(call.function) or call.function is np.copy or self.name(statement) in _ITEMWISE
        )

    def passes_on(self, statement: Stmt) -> bool:
        """Whether Numba's code is right whatever the strides are."""
        if not isinstance(statement, nodes.Assign):
            is_store = isinstance(statement, nodes.Store + nodes.Change)
            return not is_store or self._is_container_access(statement, statement.target)
        value, method = statement.value, self.method(statement)
        if not isinstance(value, nodes.Expr) or value.op in _PASS_ON:
            return True
        if value.op == "getattr":
            # The type of `flat` has no room for strides if the layout is C.
            is_c = getattr(self.code.type(value.value.name), "layout", None) == "C"
            is_raw = value.attr in ("ctypes", "data") or (value.attr == "flat" and is_c)
            return not (is_raw or calls.describe(self.code, statement))
        if value.op in ("getitem", "static_getitem", "exhaust_iter"):
            return self._is_container_access(statement, value.value)
        if method and kinds.is_a(self.code.type(method.value.name), _CONTAINERS):
            return True
        is_identity = value._kws.get("fn") in (operator.is_, operator.is_not)
        is_mark = value.op == "call" and self.code.global_value(value.func.name) is labels.doubt
        return is_identity or is_mark or self.name(statement) in _READ_NO_ITEM

    def _is_container_access(self, statement: Stmt, whole: Any) -> bool:
        is_array = kinds.is_a(self.code.type(whole.name), (types.Array, types.IteratorType))
        return not (is_array or calls.describe(self.code, statement))


def may_have_any(state: State) -> bool:
    def is_suspect(kind: Type) -> bool:
        key = getattr(kind, "typing_key", None)
        is_fortran = type(kind) is types.Array and kind.layout == "F"
        return is_fortran or isinstance(key, StencilFunc) or key is labels.doubt

    return bool(helpers.doubts_of(state)) or any(map(is_suspect, state.typemap.values()))
