"""Correct the shapes that Numba predicts for calls and attributes. It reads unknown ones at run time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.ir_utils import get_canonical_alias, get_definition, guard

from kshim.core import journal
from kshim.ir.hints import Analysis, EquivSet, Expr, Func, Loc, Scope, Stmt, TypeMap, Var
from kshim.ir.notes import Note
from kshim.ir.numba.callees import is_call_of
from kshim.rules.wrapping import around

RULE = "true-parallel-shapes"
ANALYSIS = "numba.parfors.array_analysis:ArrayAnalysis"
_label = Note[int]("label")
_owners = Note[dict[tuple[str, str], str]]("attribute_owners")
"""The variable that each attribute was read from, until it may have changed."""


def _allocated_sizes(analysis: Analysis) -> Iterator[Any]:
    """The sizes that the present block gives to `np.zeros` and the like, which refuse a negative one."""
    block = analysis.func_ir.blocks.get(_label[analysis])
    for call in block.find_exprs("call") if block else ():
        if call.args and is_call_of(analysis.func_ir, call, np.empty, np.zeros, np.ones):
            sizes = guard(get_definition, analysis.func_ir, call.args[0])
            yield from sizes.items if getattr(sizes, "op", None) == "build_tuple" else call.args[:1]


def _is_never_negative(analysis: Analysis, equiv_set: EquivSet, size: Var) -> bool:
    """It is if it equals such a constant, or a length of an array. Numba names those `array#axis`."""
    if (constant := equiv_set.get_equiv_const(size)) is not None:
        return bool(constant >= 0)
    names = (str(name).partition("#")[0] for name in equiv_set.get_equiv_set(size) or ())
    is_a_length = any(isinstance(analysis.typemap.get(name), types.Array) for name in names)
    return is_a_length or any(equiv_set.is_equiv(size, each) for each in _allocated_sizes(analysis))


def _of_reshape(
    self: Analysis, scope: Scope, equiv_set: EquivSet, loc: Loc, args: Any, kws: Any, *, original: Func
) -> object:
    found = original(self, scope, equiv_set, loc, args, kws)
    # Numba has worked out the one size that may be negative.
    if found.kwargs.get("pre"):
        return found
    sizes = found.kwargs["shape"]
    sizes = sizes if isinstance(sizes, tuple) else equiv_set.get_shape(sizes)
    known = tuple(size if _is_never_negative(self, equiv_set, size) else None for size in sizes or ())
    if sizes and None not in known:
        return found
    journal.fired(RULE, f"the reshape on line {loc.line}", at=loc)
    return self.AnalyzeResult(shape=known or None)


def _of_eye(
    self: Analysis, scope: Scope, equiv_set: Any, loc: Loc, args: list[Var], kws: Any, *, original: Func
) -> object:
    columns = args[1] if len(args) > 1 else None
    if columns is not None and not isinstance(self.typemap[columns.name], types.NoneType):
        journal.fired(RULE, f"np.eye on line {loc.line}", at=loc)
        kws = {**kws, "M": columns}
    return original(self, scope, equiv_set, loc, args, kws)


def _of_diag(
    self: Any, scope: Scope, equiv_set: EquivSet, loc: Loc, args: list[Var], kws: Any, *, original: Func
) -> Any:
    offset = args[1] if len(args) > 1 else kws.get("k")
    if offset is None or equiv_set.get_equiv_const(offset) == 0:
        return original(self, scope, equiv_set, loc, args, kws)
    return journal.fired(RULE, f"np.diag on line {loc.line}", at=loc)


def _of_transpose(
    self: Analysis, scope: Scope, equiv_set: Any, loc: Loc, args: list[Var], kws: Any, *, original: Func
) -> object:
    axes = kws.get("axes")
    if axes is None or isinstance(self.typemap[axes.name], types.NoneType):
        return original(self, scope, equiv_set, loc, args, kws)
    journal.fired(RULE, f"np.transpose on line {loc.line}", at=loc)
    # Numba looks for the axes only among the positional arguments, and there only for constants.
    parts = getattr(guard(get_definition, self.func_ir, axes), "_kws", {}).get("items", [axes])
    return original(self, scope, equiv_set, loc, [*args, *parts], {})


def _may_set_attributes(statement: Stmt, typemap: TypeMap) -> bool:
    def is_object(variable: Var) -> bool:
        from kshim.ir.numba import kinds

        kind = typemap.get(variable.name)
        return kinds.holds_memory(kind) and kinds.holds_objects(getattr(kind, "this", kind))

    if not isinstance(statement, ir.Assign):
        return not isinstance(statement, ir.Del) and any(map(is_object, statement.list_vars()))
    value = statement.value
    if getattr(value, "op", None) == "getattr":
        return value.attr in getattr(typemap[value.value.name], "jit_props", ())
    return isinstance(value, ir.Expr | ir.Yield) and any(map(is_object, statement.list_vars()))


def _forgetting_attributes(
    self: Analysis, label: int, scope: Any, equiv_set: Any, inst: Stmt, redefined: Any, *, original: Func
) -> object:
    owners, _label[self] = _owners.get(self), label
    if owners and (
        inst.is_terminator
        or (isinstance(inst, ir.Assign) and inst.target.name in owners.values())
        or _may_set_attributes(inst, self.typemap)
    ):
        owners.clear()
    return original(self, label, scope, equiv_set, inst, redefined)


def _of_attribute(
    self: Analysis, scope: Scope, equiv_set: EquivSet, expr: Expr, lhs: Var, *, original: Func
) -> object:
    if self._isarray(lhs.name):
        key = get_canonical_alias(expr.value.name, self.alias_map), expr.attr
        owners = _owners.ensure(self, dict)
        if owners.get(key) != expr.value.name and self.object_attrs.pop(key, None):
            journal.fired(RULE, f"the attribute {expr.attr}", at=expr.loc)
        owners[key] = expr.value.name
    return original(self, scope, equiv_set, expr, lhs)


PATCHES = (
    around(f"{ANALYSIS}._analyze_op_call_numpy_reshape", _of_reshape),
    around(f"{ANALYSIS}._analyze_op_call_numpy_eye", _of_eye),
    around(f"{ANALYSIS}._analyze_op_call_numpy_diag", _of_diag),
    around(f"{ANALYSIS}._analyze_op_call_numpy_transpose", _of_transpose),
    around(f"{ANALYSIS}._analyze_op_getattr", _of_attribute),
    around(f"{ANALYSIS}._analyze_inst", _forgetting_attributes),
)
