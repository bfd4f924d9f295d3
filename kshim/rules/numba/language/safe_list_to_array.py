"""A list is built directly as an array only when one loop appends one item on every turn.

Trigger: `np.array(items)` follows a loop that appends to `items`, and the list is also used elsewhere, the
loop can end early, or a dtype is passed by position. Numba keeps only that loop's items. Under
``parallel=True`` it also runs the loop in parallel, although one turn may depend on the last.

Before::

    items = np.empty(n)
    for j in range(n):
        items[j] = -a[j]       # the first loop's items are lost

After::

    items = []
    for i in range(n): items.append(a[i])
    for j in range(n): items.append(-a[j])
    np.array(items)

The program runs as written. Plain comprehensions and append loops are still built in place, and in parallel.
"""

from collections.abc import Callable
from typing import Any

from numba.core import analysis, ir, ir_utils

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support import untyped

RULE = "safe-list-to-array"


def _names_of(code: Any, name: str) -> set[str]:
    """The variables that hold the same list."""
    from kshim.ir.numba.code import expression

    copies = [
        {s.target.name, (s.value.value if expression(s, "cast") else s.value).name}
        for s in code.statements
        if isinstance(s, ir.Assign) and (isinstance(s.value, ir.Var) or expression(s, "cast"))
    ]
    names = {name}
    while more := {other for pair in copies if pair & names for other in pair} - names:
        names |= more
    return names


def _objection(code: Any, cfg: Any, loop: Any, names: set[str], conversion: Any) -> str:
    from kshim.ir.numba.code import expression

    uses = [
        s
        for s in code.statements
        if s is not conversion
        and not (isinstance(s, ir.Assign) and s.target.name in names and not expression(s, "inplace_binop"))
        and names & {var.name for var in s.list_vars()}
    ]
    appends = [s for s in uses if (attribute := expression(s, "getattr")) and attribute.attr == "append"]
    if len(uses) != 1 or not appends:
        return "the list has other uses"
    if {label for label, _ in cfg.predecessors(next(iter(loop.exits)))} != {loop.header}:
        return "the loop may be cut short"
    call = expression(conversion, "call")
    return "the call has further arguments" if call and len(call.args) > 1 else ""


def _turns_depend(code: Any, cfg: Any, loop: Any, names: set[str]) -> bool:
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases

    usedefs = analysis.compute_use_defs(code.blocks)
    live = analysis.compute_live_map(cfg, code.blocks, usedefs.usemap, usedefs.defmap)
    if any(usedefs.defmap[label] & live[loop.header] for label in loop.body):
        return True
    aliases = Aliases(code)
    inside = [statement for label in loop.body for statement in code.blocks[label].body]
    own = {aliases.made_by.get(id(statement)) for statement in inside}
    return bool(
        effects.written_sites(aliases, inside) - own - {s for name in names for s in aliases.sites(name)}
    )


def _review(func_ir: Any, cfg: Any, loop: Any, parallel: bool) -> tuple[str, bool]:
    """Why the list must stay a list, and whether the loop may run in parallel."""
    from numba.core import inline_closurecall

    block: Any = func_ir.blocks[next(iter(loop.exits))] if len(loop.exits) == 1 else None
    found = block and ir_utils.guard(inline_closurecall._find_arraycall, func_ir, block)
    if not found:
        return "", parallel
    from kshim.ir.numba.code import expression

    code = untyped.code_of(func_ir, func_ir.blocks)
    names = _names_of(code, found[0].name)
    appended = (expression(s, "getattr") for label in loop.body for s in func_ir.blocks[label].body)
    if not any(
        attribute and attribute.attr == "append" and attribute.value.name in names for attribute in appended
    ):
        return "", parallel
    reason = _objection(code, cfg, loop, names, block.body[found[1]])
    return reason, parallel and not reason and not _turns_depend(code, cfg, loop, names)


def _wrap(original: Callable[..., bool]) -> Callable[..., bool]:
    def inline_arraycall(
        func_ir: Any,
        cfg: Any,
        visited: Any,
        loop: Any,
        swapped: Any,
        enable_prange: bool = False,
        typed: bool = False,
    ) -> bool:
        reason, parallel = _review(func_ir, cfg, loop, enable_prange)
        at = func_ir.blocks[loop.header].loc
        if reason:
            journal.fired(RULE, f"the loop of line {at.line} fills a list: {reason}", at=at)
            return False
        changed = original(func_ir, cfg, visited, loop, swapped, parallel, typed)
        if parallel != enable_prange:
            journal.fired(
                RULE, f"the loop of line {at.line} stays serial: its turns depend on each other", at=at
            )
        return changed

    return inline_arraycall


CURES = (
    Patch(
        "numba.core.inline_closurecall:_inline_arraycall",
        ("func_ir", "cfg", "visited", "loop", "swapped", "enable_prange", "typed"),
        _wrap,
    ),
    untyped.noting_arguments("numba.core"),
)
