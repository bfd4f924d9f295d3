"""Choose and emit the comparison that stands in for an `is`."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import cgutils, ir, types
from numba.extending import intrinsic

from kshim.ir.numba.emit import Emitter, insert

_PYTHON_TYPES = {types.boolean: bool, types.intp: int, types.float64: float, types.complex128: complex}
_COPIES = ("phi", "cast")
_STEPS = ("binop", "inplace_binop", "unary", "getitem", "static_getitem")
_LOOPS = ("getiter", "iternext", "pair_first", "exhaust_iter")
_OBJECT = 1
"""The field of a function value that holds its Python object."""


def _sources(state: Any, variable: Any, through: tuple[str, ...] = _COPIES) -> Iterator[tuple[Any, Any]]:
    """The type and the definition of all that reaches a variable by copies, or by these operations."""
    waiting, seen = [variable.name], {variable.name}
    while waiting:
        name = waiting.pop()
        for value in state.func_ir._definitions.get(name) or [None]:
            if isinstance(value, ir.Var) or (isinstance(value, ir.Expr) and value.op in through):
                names = {each.name for each in ([value] if isinstance(value, ir.Var) else value.list_vars())}
                waiting += names - seen
                seen |= names
            else:
                yield state.typemap.get(name), value


def _callee(state: Any, value: Any) -> Any:
    return state.typemap.get(value.func.name) if isinstance(value, ir.Expr) and value.op == "call" else None


def _is_numpys(state: Any, number: Any) -> bool:
    for kind, value in _sources(state, number, _COPIES + _STEPS + _LOOPS):
        callee = _callee(state, value)
        if isinstance(kind, types.Array | types.Record) or isinstance(callee, types.NumberClass):
            return True
        if isinstance(callee, types.BoundFunction) and isinstance(callee.this, types.Array):
            if callee.typing_key != "array.item":
                return True
        elif isinstance(callee, types.Function):
            home = getattr(callee.typing_key, "__module__", None) or type(callee.typing_key).__module__
            if home.split(".")[0] == "numpy" and not home.startswith("numpy.random"):
                return True
    return False


def _is_type_of_number(state: Any, left: Any, right: Any) -> bool:
    """`np.float64` and `a.dtype.type` have the same Numba type as `type(1.0)`, but are not `float`."""
    kind, builtin = state.typemap[left.name], state.typemap[right.name]
    return (
        isinstance(kind, types.NumberClass)
        and isinstance(builtin, types.Function)
        and _PYTHON_TYPES.get(kind.instance_type) is builtin.typing_key
        and all(
            getattr(_callee(state, value), "typing_key", None) is type
            and value.args
            and not _is_numpys(state, value.args[0])
            for _, value in _sources(state, left)
        )
    )


def _comparison(emit: Callable[..., Any], operand: Any = None) -> Any:
    """A function for compiled code, whose arguments are first converted to `operand` if that is given."""

    def compare(typingctx: Any, left: Any, right: Any) -> Any:
        return types.boolean(operand or left, operand or right), emit

    return intrinsic(compare)


def _always(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return cgutils.true_bit


def _same_function(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    left, right = (
        builder.extract_value(value, _OBJECT)
        if isinstance(kind, types.FunctionType)
        else context.get_constant_generic(builder, kind, kind.dispatcher)
        for kind, value in zip(signature.args, args, strict=True)
    )
    return builder.icmp_unsigned("==", *(builder.ptrtoint(each, cgutils.intp_t) for each in (left, right)))


def _same_string(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    same = context.compile_internal(builder, lambda left, right: left == right, signature, args)
    for value in args:
        # A constant owns no memory, and a string from the interpreter has a parent.
        string = context.make_helper(builder, types.unicode_type, value)
        is_constant = cgutils.is_null(builder, string.meminfo)
        same = builder.and_(same, builder.or_(is_constant, cgutils.is_not_null(builder, string.parent)))
    return same


def _same_array(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_function(operator.is_, signature)(builder, args)


def _choose(state: Any, left: Any, right: Any) -> Any:
    kinds = one, other = state.typemap[left.name], state.typemap[right.name]
    if _is_type_of_number(state, left, right) or _is_type_of_number(state, right, left):
        return _comparison(_always)
    if all(isinstance(kind, types.Dispatcher) for kind in kinds):
        return _comparison(_always) if one == other else None
    if all(isinstance(kind, types.Dispatcher | types.FunctionType) for kind in kinds):
        return _comparison(_same_function)
    if all(types.unliteral(kind) == types.unicode_type for kind in kinds):
        has_constant = any(isinstance(kind, types.StringLiteral) for kind in kinds)
        return _comparison(_same_string, types.unicode_type) if has_constant else None
    if all(isinstance(kind, types.Array) for kind in kinds) and one != other:
        # A view of another layout is another object, so the two sides must share a source.
        ours, theirs = ({id(value) for _, value in _sources(state, side)} for side in (left, right))
        if ours & theirs and (common := state.typingctx.unify_pairs(one, other)):
            return _comparison(_same_array, common)
    return None


def replace(state: Any, block: Any, statement: Any) -> bool:
    test = statement.value
    if (compare := _choose(state, test.lhs, test.rhs)) is None:
        return False
    emitter = Emitter.of(state, statement.target)
    same = emitter.call(compare, [test.lhs, test.rhs])
    statement.value = same if test.fn is operator.is_ else emitter.call(operator.not_, [same])
    insert(block, statement, before=emitter.body)
    state.func_ir._definitions.update({each.target.name: [each.value] for each in emitter.body})
    known = state.func_ir._definitions[statement.target.name]
    known[:] = [statement.value if each is test else each for each in known]
    return True
