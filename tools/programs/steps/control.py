"""Statements inside loops, branches, `try`, closures, functions and generators."""

from __future__ import annotations

from tools.programs.steps import arrays, functions, reductions
from tools.programs.steps import operands as o
from tools.programs.steps.operands import VECTOR
from tools.programs.writer import Unfit, Writer, block

_STATEMENTS = {
    arrays.assign: 4,
    arrays.update: 5,
    arrays.ufunc_output: 2,
    arrays.broadcast: 2,
    arrays.rows_in_loop: 7,
    arrays.write_item: 5,
    arrays.read_item: 3,
    arrays.items_in_loop: 2,
    reductions.total: 2,
    functions.call: 4,
}


def statement(w: Writer) -> str:
    write = w.weighted(_STATEMENTS)
    w.note(write)
    return write(w)


def plain(w: Writer) -> None:
    w.add(statement(w))


def repeated(w: Writer) -> None:
    body = statement(w)
    if w.chance(0.4):
        w.add(block("for _ in range(k + 1)", body))
    else:
        count, test = w.bind("count", "0"), o.condition(w, f"{o.array(w)}[0]")
        leave = w.pick([], [block(f"if {test}", w.pick("break", "continue"))])
        w.add(block(f"while {count} < 2", f"{count} += 1", *leave, body))


def branch(w: Writer) -> None:
    test = w.pick("k > 0", "n > 4", o.condition(w, f"{o.array(w)}[k]"))
    if w.chance(0.5):
        w.add(block(f"if {test}", statement(w)), block("else", arrays.write_item(w)))
    else:
        w.offer(VECTOR, w.bind("v", f"{o.array(w)} if {test} else {o.array(w)}"))


def carried(w: Writer) -> None:
    """Variables that name other arrays each time round a loop."""
    x, y = w.bind("v", o.array(w)), w.bind("v", o.array(w))
    op = o.operator(w)
    body = w.pick(
        [f"{x}[1:] = {y}[:-1] {op} {x}[1:]", f"{x}, {y} = {y}, {x}"],
        [f"{y} = {x}", f"{x} = {x} {op} {y}[::-1]"],
        [f"{x}[k] = {o.item(w)}", f"{x} = {y}[::-1]"],
    )
    w.add(block("for _ in range(2 + k)", *body))
    w.offer(VECTOR, w.keep(x), y)


def guarded(w: Writer) -> None:
    """Numba checks no index, so the only error is the one that `checked` raises."""
    body, handler = statement(w), arrays.write_item(w)
    test = f"s += checked({w.element.as_float(f'{o.array(w)}[k]')})"
    trial = block("try", *w.pick([body, test], [test, body]))
    # Code that raises for a placement must lose that placement, and not reach the handler.
    w.add(body, handler)
    w.require(lambda scope: True)
    w.draft.lines[-2:] = [trial, block("except Exception", handler)]


def closure(w: Writer) -> None:
    body, inner = statement(w), f"inner{len(w.draft.lines)}"
    first = body.split()[0]
    shared = [f"nonlocal {first}"] if first in w.variables_in(body) else []
    w.add(block(f"def {inner}()", *shared, body, "return 1.0"), f"s += {inner}()")


def nonlocal_counter(w: Writer) -> None:
    count, tick = w.bind("count", "0"), f"tick{len(w.draft.variables)}"
    w.add(block(f"def {tick}()", f"nonlocal {count}", f"{count} += 1", f"return {count}"))
    x = o.array(w)
    store = f"{x}[{count} % 2] {o.operator(w)}= {o.constant(w)}"
    w.add(
        w.pick(
            f"s += {count} + {tick}() * 2 + {count}",
            block(f"while {count} < n", f"s += {tick}()"),
            block(f"while {count} < 3", f"{tick}()", store),
            block(f"while {tick}() < n", store),
            block("for _ in range(3)", block(f"if {count} < 2", f"s += {tick}()"), store),
        )
    )
    w.keep(count)


def in_function(w: Writer) -> None:
    w.add("s = " + functions.moved_out(w, f"{statement(w)}\nreturn s"))


def _yielding_loop(w: Writer) -> str:
    """Yields new arrays, and may write to each when it is resumed."""
    x, rounds = o.array(w), w.pick("range(2)", "[q for q in range(2)]", "[q for q in range(2)]")
    made = w.pick(f"np.zeros(n, {w.element.dtype})", f"{x}.copy()")
    later = w.pick(*[f"chunk[turn] = {o.constant(w)}"] * 3, f"{x}[turn] = {o.constant(w)}")
    return block(f"for turn in {rounds}", f"chunk = {made}", "yield chunk", later)


def from_generator(w: Writer) -> None:
    x = o.array(w)
    form = w.pick("items", "views", "arrays")
    if form == "items":
        body = block("for j in range(n)", f"yield {x}[j]", f"{o.array(w)}[j] = {o.constant(w)}")
        use = f"s += {w.element.as_float('each')}"
    elif form == "views":
        body = block("for j in range(2)", f"yield {x}[j:]")
        use = w.pick(f"each[0] = {o.item(w)}", f"each[1:] {o.operator(w)}= each[:-1]")
    else:
        body, use = _yielding_loop(w), f"s += {w.element.as_float('each[k]')}"
    call = f"produce{len(w.draft.functions)}({', '.join(w.variables_in(body))})"
    w.draft.functions.append(block(f"@njit\ndef {call}", body))
    w.add(block(f"for each in {call}", use))


def as_generator(w: Writer) -> None:
    """The last step: the kernel yields arrays, and returns nothing."""
    if w.parallel or w.draft.results != ["s"]:
        raise Unfit
    if w.element.is_double:
        w.add("yield np.full(1, s)")
    w.add(_yielding_loop(w))
    w.draft.yields = True
