"""`functools.reduce` under `parallel=True` gives the serial result.

Numba's parallel loop returns the start as it is if the function chooses between its operands with `if`,
`or` or `and`.

Before::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # 0.0

After::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # the largest, found in one thread

The result has the type of the items, as Numba gives it, and a `ValueError` says so if an integer cannot hold
it, or a start whose sign it does not share. Without items, the start is converted as Numba does. A division
by zero gives NumPy's result, as in the parallel loop. A function that computes with the running value, and
every other `reduce`, stays parallel.

To avoid it: Leave out `parallel=True`, or write the loop.
"""

import operator
from collections import defaultdict
from copy import copy
from types import FunctionType
from typing import Any

from numba import jit, njit
from numba.core import ir, ir_utils, types
from numba.extending import overload

from kshim.core import journal
from kshim.ir.hints import Block, Expr, Func, FuncIR, Type, Var
from kshim.ir.numba.callees import define_before, position, value_of
from kshim.rules.numba.support import serial_loops
from kshim.rules.numba.support.retyping import call_before
from kshim.rules.wrapping import around

ID = "exact-parallel-reduce"
GROUP = "miscompilation"
AFTER = {"safe-list-to-array": "it must see the loops as that rule leaves them"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod, operator.pow)


def _as_item(items: Any, value: Any) -> Any:
    """Only compiled code can call this."""
    raise NotImplementedError


@overload(_as_item, strict=False)
def _convert_to_item(items: Type, value: Type) -> Func | None:
    if not (isinstance(items, types.Array) and isinstance(items.dtype, types.Number | types.Boolean)):
        return lambda items, value: value
    kind, is_exact = items.dtype, isinstance(items.dtype, types.Integer | types.Boolean)

    def convert(items: Any, value: Any) -> Any:
        item = kind(value)
        if is_exact and items.size > 0 and (item != value or (item < 0) != (value < 0)):
            raise ValueError("a value of a parallel reduce does not fit its items' type; use astype on them")
        return item

    return convert


def _as_start(items: Any, start: Any) -> Any:
    """Only compiled code can call this."""
    raise NotImplementedError


@overload(_as_start, strict=False)
def _convert_start(items: Type, start: Type) -> Func | None:
    """A variable that holds both a `uint64` and a signed integer would be a float."""
    both = [getattr(items, "dtype", None), types.unliteral(start)]
    if types.uint64 not in both or not any(isinstance(k, types.Integer) and k.signed for k in both):
        return lambda items, start: start

    def convert(items: Any, start: Any) -> Any:
        return _as_item(items, start)

    return convert


def _may_divide(function: FunctionType) -> bool:
    code = ir_utils.get_ir_of_code(function.__globals__, function.__code__)
    steps = (each for block in code.blocks.values() for each in block.find_exprs())
    return any(
        each.op == "call" or each._kws.get("immutable_fn", each._kws.get("fn")) in _DIVISIONS
        for each in steps
    )


def _twin(jitted: Any) -> Any:
    """Declared types and options decide what a function computes, so it keeps them."""
    declared = None if jitted._can_compile else jitted.nopython_signatures
    options = {**jitted.targetoptions, "error_model": "numpy"}
    return jit(declared, locals=jitted.locals, **options)(jitted.py_func)


def _dividing_as_numpy(func_ir: FuncIR, step: Var) -> Any:
    """The function, compiled as the body of a parallel loop is. None if it need not or cannot be."""
    if hasattr(jitted := value_of(func_ir, step), "py_func"):
        return _twin(jitted) if _may_divide(jitted.py_func) else None
    inner = ir_utils.get_definition(func_ir, step)
    if inner.closure or inner.defaults:
        return None
    return njit(error_model="numpy")(FunctionType(inner.code, func_ir.func_id.func.__globals__))


def _chooses(func_ir: FuncIR, step: Var) -> bool:
    """Whether the function may return its running value as it is, and returns nothing computed from that."""
    definition = ir_utils.guard(ir_utils.get_definition, func_ir, step)
    is_inner = getattr(definition, "op", "") == "make_function"
    function: Any = getattr(value_of(func_ir, step), "py_func", None)
    if not (is_inner or function):
        return False
    names = (function or func_ir.func_id.func).__globals__
    code = ir_utils.get_ir_of_code(names, definition.code if is_inner else function.__code__)
    definitions = defaultdict(list, ir_utils.build_definitions(code.blocks))
    results = (block.terminator for block in code.blocks.values())
    waiting = [(each.value.name, False) for each in results if isinstance(each, ir.Return)]
    seen, ways = set(waiting), set()
    for name, is_computed in waiting:
        for value in definitions[name]:
            if isinstance(value, ir.Arg) and value.index == 0:
                ways.add(is_computed)
            is_copy = isinstance(value, ir.Var) or getattr(value, "op", "") == "cast"
            read = value.list_vars() if isinstance(value, ir.Expr) else [value] * is_copy
            new = {(each.name, is_computed or not is_copy) for each in read} - seen
            seen |= new
            waiting += new
    return ways == {False}


def _inline_reduction(
    self: Any, work_list: Any, block: Block, i: int, expr: Expr, call_name: Any, *, original: Func
) -> object:
    func_ir, options = self.func_ir, self.parallel_options
    is_parallel = call_name == ("reduce", "_functools") and options.reduction and len(expr.args) > 1
    if not (is_parallel and _chooses(func_ir, expr.args[0])):
        return original(self, work_list, block, i, expr, call_name)
    statement = block.body[i]
    journal.fired(ID, at=statement.loc)
    serial_loops.note(func_ir)
    step, items, *start = expr.args
    if function := _dividing_as_numpy(func_ir, step):
        step = define_before(func_ir, block, statement, ir.Global("step", function, statement.loc))
    start = [call_before(func_ir, block, statement, _as_start, [items, each]) for each in start]
    expr.args = [step, items, *start]
    result = define_before(func_ir, block, statement, expr)
    i = position(block.body, statement) - 1
    convert = define_before(func_ir, block, statement, ir.Global("as_item", _as_item, statement.loc))
    statement.value = ir.Expr.call(convert, [expr.args[1], result], (), statement.loc)
    func_ir._definitions[statement.target.name] = [
        statement.value if each is expr else each for each in func_ir._definitions[statement.target.name]
    ]
    # With this option, Numba writes the call as a plain loop.
    self.parallel_options = copy(options)
    self.parallel_options.reduction = False
    try:
        return original(self, work_list, block, i, expr, call_name)
    finally:
        self.parallel_options = options


CURES = (
    around("numba.core.inline_closurecall:InlineClosureCallPass._inline_reduction", _inline_reduction),
    serial_loops.NO_WARNING,
)
