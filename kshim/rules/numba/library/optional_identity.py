"""`is` compares the underlying value of an Optional.

Numba says False whenever the two types differ, and an optional type differs from the type within it.

Before::

    flags.get(key) is True      # always False

After::

    flags.get(key) is not None and flags.get(key) is True

Two Nones are identical. So are two members of enums, lists or sets that Numba's own `is` finds identical.
Booleans are compared where both are surely Python's, since `np.True_` is not `True`: they are constants, come
from `not`, `is`, `in` or `bool`, or come out of a dict into which the function puts no others, and which no
helper or `dict(pairs)` may have filled. Numbers, strings and arrays stay distinct: compiled code cannot tell
a number from an equal one, nor an array from a view of all of it.

To avoid it: Compare with `==`.
"""

import operator
from inspect import isfunction
from typing import Any

from numba.core import cgutils, ir, types
from numba.extending import intrinsic

from kshim.core.cures import Pass
from kshim.ir.graphs import reached
from kshim.ir.hints import Builder, Context, Expr, Signature, State, Stmt, Type, Typing, Value, Values, Var
from kshim.ir.numba import nodes
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.intrinsics import with_effect
from kshim.ir.numba.reading import read_code
from kshim.rules.numba.support import derived
from kshim.rules.numba.support.lowerings import plain_type

ID = "optional-identity"
GROUP = "conformance"
_WITH_IDENTITY = (types.Boolean, types.EnumMember, types.List, types.ListType, types.Set)
_COVERED = (*_WITH_IDENTITY, types.Number, types.UnicodeType, types.Array)
_GIVE_A_BOOL = (operator.not_, operator.is_, operator.is_not, operator.contains)


@with_effect("none")
@intrinsic
def _are_identical(
    typing_context: Typing, one: Type, other: Type, looks_inside: Type, is_negated: Type
) -> Any:
    kind = plain_type(one)

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        left, right = (context.make_helper(builder, types.Optional(kind), value) for value in args[:2])
        present = [cgutils.as_bool_bit(builder, each.valid) for each in (left, right)]
        result = cgutils.alloca_once_value(builder, builder.not_(builder.or_(*present)))
        if isinstance(kind, _WITH_IDENTITY):
            with builder.if_then(builder.and_(args[2], builder.and_(*present))):
                compare = context.get_function(operator.is_, types.boolean(kind, kind))
                builder.store(compare(builder, [left.data, right.data]), result)
        return builder.xor(builder.load(result), args[3])

    return types.boolean(types.Optional(kind), types.Optional(kind), types.boolean, types.boolean), generate


def _maybe_numpys(code: Code) -> set[str]:
    """The variables whose boolean may be one of NumPy's. All dicts go by the one name `{}`."""
    flows: derived.Edges = {}
    doubtful = []

    def is_dict(variable: Var) -> bool:
        return isinstance(code.type(variable.name), types.DictType)

    def may_fill_a_dict(statement: Stmt) -> bool:
        call, function = statement.value, code.global_value(statement.value.func.name)
        is_helper = isfunction(function) or isinstance(code.type(call.func.name), types.Dispatcher)
        is_of_pairs = function is dict and call.args
        return bool(is_helper or is_of_pairs) and any(map(is_dict, statement.list_vars()))

    def flow(sources: list[Var], target: str) -> None:
        for each in sources:
            if isinstance(code.type(each.name), types.Boolean):
                flows.setdefault(each.name, []).append(target)

    for statement in code.statements:
        if isinstance(statement, nodes.Store) and is_dict(statement.target):
            flow([statement.value], "{}")
        if not isinstance(statement, nodes.Assign):
            continue
        value, target, call = statement.value, statement.target.name, expression(statement, "call")
        method = call and expression(code.definition(call.func.name), "getattr")
        if call and may_fill_a_dict(statement):
            doubtful.append("{}")
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            if type(value.value) not in (bool, type(None)):
                doubtful.append(target)
        elif isinstance(value, ir.Var):
            flow([value], target)
        elif expression(statement, "build_map"):
            flow([item for _, item in value.items], "{}")
        elif method and is_dict(method.value):
            flow(call.list_vars(), "{}")
            flows.setdefault("{}", []).append(target)
        elif expression(statement, "getitem", "static_getitem") and is_dict(value.value):
            flows.setdefault("{}", []).append(target)
        elif not (
            (expression(statement, "unary", "binop") and value.fn in _GIVE_A_BOOL)
            or (call and code.global_value(call.func.name) is bool)
        ):
            doubtful.append(target)
    return reached(doubtful, flows)


def _is_covered(state: State, test: Expr) -> bool:
    if test.fn not in (operator.is_, operator.is_not):
        return False
    kinds = [state.typemap[each.name] for each in (test.lhs, test.rhs)]
    left, right = map(plain_type, kinds)
    return (
        any(isinstance(kind, types.Optional) for kind in kinds)
        and left == right
        and isinstance(left, _COVERED)
    )


def _look_inside(state: State) -> bool:
    blocks = state.func_ir.blocks
    tests = [
        (block, statement)
        for block in blocks.values()
        for statement in block.body
        if expression(statement, "binop") and _is_covered(state, statement.value)
    ]
    doubtful = _maybe_numpys(read_code(blocks, state.typemap)) if tests else set()
    for block, statement in tests:
        test, emit = statement.value, Emitter.of(state, statement.target)
        is_boolean = plain_type(state.typemap[test.lhs.name]) == types.boolean
        looks_inside = not is_boolean or doubtful.isdisjoint((test.lhs.name, test.rhs.name))
        flags = [
            emit.assign(ir.Const(each, test.loc), types.boolean)
            for each in (looks_inside, test.fn is operator.is_not)
        ]
        statement.value = emit.call(_are_identical, [test.lhs, test.rhs, *flags])
        insert(block, statement, before=emit.body)
    return bool(tests)


# The body of a parallel loop comes by here as a function of its own.
CURES = (Pass("numba.core.typed_passes:IRLegalization", _look_inside),)
