"""An iterator over a typed dictionary keeps its position for as long as it is in use.

Numba keeps the position on the stack, in one place for each `iter` or `for` of the source. A generator loses
that place at a `yield`, and so does a function that returns the iterator. Iterators in a list all share it.

Before::

    for key in table:       # the position is on the stack
        yield key

After::

    for key in table:       # the position is on the heap, and is freed with the iterator
        yield key

An iterator that only serves a loop with no `yield` inside, or a builtin such as `list`, is left alone.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import ir, types

from kshim.ir.numba import kinds
from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.rules.numba.support.retyping import call_before, retyping

_ITERABLES = (
    types.DictType,
    types.DictKeysIterableType,
    types.DictValuesIterableType,
    types.DictItemsIterableType,
)
_CONSUMERS = (next, list, set, dict, sorted, min, max, sum, any, all)


def _iterates_a_dict(kind: Any) -> bool:
    if kinds.is_a(kind, types.ZipType):
        return any(map(_iterates_a_dict, kind.source_types))
    if kinds.is_a(kind, types.EnumerateType):
        return _iterates_a_dict(kind.source_type)
    return kinds.is_a(kind, types.DictIteratorType)


def _makes_an_iterator(func_ir: Any, value: Any) -> bool:
    return getattr(value, "op", None) == "getiter" or is_call_of(func_ir, value, iter, zip, enumerate)


def _passes_on(func_ir: Any, value: Any) -> bool:
    is_copy = isinstance(value, ir.Var) or getattr(value, "op", None) == "phi"
    return is_copy or _makes_an_iterator(func_ir, value)


def _lasting_uses(func_ir: Any) -> Iterator[str]:
    """The variables that are alive at a `yield`, or with which more is done than iterating."""
    for point in func_ir.generator_info.get_yield_points() if func_ir.generator_info else ():
        yield from point.live_vars
    for statement in statements_of(func_ir):
        value = statement.value if isinstance(statement, ir.Assign) else None
        only_iterates = getattr(value, "op", None) == "iternext" or is_call_of(func_ir, value, *_CONSUMERS)
        if not (only_iterates or _passes_on(func_ir, value)):
            yield from (variable.name for variable in statement.list_vars())


def _edit(state: Any) -> bool:
    func_ir, typemap = state.func_ir, state.typemap
    iterators = {name for name, kind in typemap.items() if _iterates_a_dict(kind)}
    lasting = iterators.intersection(_lasting_uses(func_ir)) if iterators else set()
    if not lasting:
        return False
    assignments = [each for block in func_ir.blocks.values() for each in block.find_insts(ir.Assign)]
    steps = [each for each in assignments if _passes_on(func_ir, each.value)]
    while (
        sources := {v.name for s in steps if s.target.name in lasting for v in s.list_vars()}
        & iterators - lasting
    ):
        lasting |= sources
    from kshim.rules.numba.language.lasting_dict_iterators.heap import iterate

    changed = False
    for block in func_ir.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            value = statement.value
            if statement.target.name not in lasting or not _makes_an_iterator(func_ir, value):
                continue
            given = [value.value] if value.op == "getiter" else list(value.args)
            for at, source in enumerate(given):
                if kinds.is_a(typemap.get(source.name), _ITERABLES):
                    given[at], changed = call_before(func_ir, block, statement, iterate, [source]), True
            value._kws.update({"value": given[0]} if value.op == "getiter" else {"args": given})
    return changed


CURES = (retyping("lasting-dict-iterators", _edit),)
