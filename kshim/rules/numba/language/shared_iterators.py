"""An iterator keeps one position across a `yield`, however many names and loops use it.

At a `yield`, Numba saves each variable's own copy of an iterator. A loop over `it`, or over `enumerate(it)`
or `zip(it, it)`, then advances its copy, and `it` stays behind.

Before::

    it = iter(a)
    for x in it: yield x
    for x in it: yield x        # starts again from the second item

After::

    for x in it: yield x        # on resuming, the loop and `it` share one copy again
    for x in it: yield x

An iterator that only one variable leads to is left alone. So is one that is an argument, is held in a tuple,
is assigned twice, or goes through `map` or `zip(*...)`.

To avoid it: Keep the position in an integer, and index with it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.ir.hints import Code, Expr, Func, Lower, LowerYield, Stmt
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "shared-iterators"
GROUP = "miscompilation"
BY_RELEASE = False
_Path = tuple[int, ...]
"""The fields that lead from a variable's value to an iterator within it."""
_code = Note[Code]("code")


def _parts(code: Code, models: Any, statement: Stmt) -> list[tuple[str, _Path]]:
    """The iterators that an assignment's value is, or wraps."""
    value, kind = statement.value, code.type(statement.target.name)
    op = getattr(value, "op", None)
    function = code.global_value(value.func.name) if op == "call" else None
    given: list[tuple[Any, _Path]] = []
    if isinstance(value, ir.Var) or op in ("getiter", "cast"):
        given = [(value if op is None else value.value, ())]
    elif function is iter:
        given = [(var, ()) for var in value.args[:1]]
    elif function is enumerate:
        given = [(var, (models[kind].get_field_position("iter"),)) for var in value.args[:1]]
    elif function is zip:
        given = [(var, (at,)) for at, var in enumerate(value.args)]
    return [(var.name, path) for var, path in given if isinstance(code.type(var.name), types.IteratorType)]


def _origins(
    code: Code, models: Any, name: str, here: Stmt | None, seen: tuple[str, ...] = ()
) -> Iterator[Any]:
    """The variable, and each other whose value at `here` is sure to be a part of it, with the path to that.

    With None for `here`, it gives those whose value may be, which takes no walk through the function.
    """
    from kshim.ir.numba.code import between

    yield name, ()
    definitions = code.definitions.get(name, ())
    if len(definitions) == 1 and name not in seen:
        since = between(code.blocks, definitions[0], here) if here else ()
        assigned = {statement.target.name for statement in since if isinstance(statement, ir.Assign)}
        for source, path in _parts(code, models, definitions[0]):
            if source not in assigned:
                inner = _origins(code, models, source, here, (*seen, name))
                yield from ((origin, path + rest) for origin, rest in inner)


def _shared(code: Code, models: Any, live: list[str], here: Stmt | None) -> list[list[tuple[str, _Path]]]:
    """The copies of each iterator that has more than one."""
    holders = defaultdict(list)
    for name in live:
        for origin, path in _origins(code, models, name, here):
            holders[origin].append((name, path))
    return [copies for copies in holders.values() if len(copies) > 1]


def _share(lowerer: Lower, point: Expr, live: list[str]) -> None:
    from kshim.ir.numba.reading import read_code

    code = _code.ensure(lowerer, lambda: read_code(lowerer.func_ir.blocks, lowerer.fndesc.typemap))
    builder, models = lowerer.builder, lowerer.context.data_model_manager
    if not _shared(code, models, live, None):
        return
    here = next(s for s in code.statements if isinstance(s, ir.Assign) and s.value is point)
    for (first, path), *others in _shared(code, models, live, here):
        for name, place in others:
            kept = (
                builder.extract_value(lowerer.loadvar(first), list(path)) if path else lowerer.loadvar(first)
            )
            # The copies hold the same references, so no count changes.
            whole = builder.insert_value(lowerer.loadvar(name), kept, list(place)) if place else kept
            builder.store(whole, lowerer.getvar(name))
            journal.fired(ID, f"the yield on line {point.loc.line}", at=point.loc)


def _lower_yield_resume(self: LowerYield, *, original: Func) -> None:
    original(self)
    # A generator in object mode holds Python's own iterators.
    kinds = self.lower.fndesc.typemap if hasattr(self.lower, "typeof") else {}
    live = sorted(name for name in self.live_vars if isinstance(kinds.get(name), types.IteratorType))
    if len(live) > 1 or any(isinstance(kinds[n], types.ZipType | types.EnumerateType) for n in live):
        _share(self.lower, self.inst, live)


CURES = (around("numba.core.generators:LowerYield.lower_yield_resume", _lower_yield_resume),)
