"""Calls: jitted functions, overloads, keyword and star arguments, ufuncs, stencils and raw addresses."""

from __future__ import annotations

from tools.programs.races import addresses
from tools.programs.steps import operands as o
from tools.programs.steps.operands import MATRIX, TABLE, VECTOR
from tools.programs.writer import Unfit, Writer, block


def moved_out(w: Writer, body: str) -> str:
    """Put code that ends in a `return` into a function of the program's own, and give the call."""
    variables = w.variables_in(body)
    name, listed = f"part{len(w.draft.functions)}", ", ".join(variables)
    kind = w.pick("jitted", "inlined", "overload", "inlined overload", "inlined overload")
    inline = "inline='always'" if "inlined" in kind else ""
    plain = block(f"def {name}({listed})", body)
    if "overload" in kind:
        head = f"@overload({', '.join(filter(None, [name, inline]))})\ndef choose_{name}({listed})"
        w.draft.functions.append(f"{plain}\n\n{block(head, f'return {name}')}")
    else:
        w.draft.functions.append(f"@njit({inline or 'parallel=True' * w.parallel})\n{plain}")
    by_keyword = w.chance(0.25)
    return f"{name}({', '.join(f'{x}={x}' for x in reversed(variables)) if by_keyword else listed})"


def returned_view(w: Writer) -> None:
    x, y = o.array(w), o.array(w)
    forms = ["same({x})", "same(x={x})", "mirrored({x})", "mirrored(flip=k > 1, x={x})", "backwards({x})"]
    forms += ["both({x}, {y})[1]", "both(*({x}, {y}))[0]", "choose(k, {x}, {x})"]
    call = w.pick(*forms).format(x=x, y=y)
    w.offer(VECTOR, w.bind("v", call) if w.chance(0.7) else call)


def writing_call(w: Writer) -> None:
    x = o.array(w)
    forms = [f"swap_ends({x})", f"swap_ends(x={x})", f"swap_ends(*({x},))", f"take({x}, at=k)"]
    if w.element.is_double:
        forms += [f"bump({x})", f"bump(by=2.0, x={x})", f"bump_last({o.array(w)}, {x})"]
    w.draft.effects.append((w.pick(*forms), x))


def call(w: Writer) -> str:
    x = o.array(w)
    read = w.pick(f"peek({x})", f"last({x})", f"last({o.array(w, TABLE)}[1:])")
    write = w.pick(f"put({x}, k, {o.item(w)})", f"put(value={o.item(w)}, at=0, x={x})")
    return w.pick(write, f"s += {w.element.as_float(read)}")


def own_ufunc(w: Writer) -> None:
    target, x, y = o.parts(w, o.shape(w), 3)
    w.add(w.pick(f"blend({x}, {y}, {target})", f"{target} = blend({x}, {y}) + {o.any_item(w)}"))


def gufunc(w: Writer) -> None:
    of = w.pick(MATRIX, TABLE)
    if w.chance(0.25):
        w.add(f"row_total({o.array(w, of)}, {o.array(w)})")
    else:
        target, x = o.parts(w, w.pick(of, of, VECTOR), 2)
        w.add(f"twice({x}, {target})")


def stencil(w: Writer) -> None:
    of, kernel = w.pick((VECTOR, "slope"), (VECTOR, "slope"), (MATRIX, "cross"), (TABLE, "cross"))
    x, out = o.array(w, of), o.array(w, of)
    # Numba defines a stencil neither for an array without a border nor for an output that is its input.
    w.require(lambda scope: scope["n"] > 2)
    if w.chance(0.5):
        w.offer(of, w.keep(f"{kernel}({x})"))
    else:
        w.require(lambda scope: not addresses(eval(x, scope)) & addresses(eval(out, scope)))
        w.add(f"{kernel}({x}, out={out})")


def raw_address(w: Writer) -> None:
    """Only of arguments: an address does not keep the kernel's own array alive."""
    if not w.layouts["a"] == w.layouts["b"] == "C":
        raise Unfit
    x, y = w.pick("ab", "ba")
    address = f"{x}.ctypes.data"
    if w.chance(0.3):
        address = w.bind("address", address)
    form = w.pick("effect", "effect", "view", "copy")
    if form == "effect":
        w.draft.effects.append((f"add_ten_in_c({address}, n)", x))
    elif form == "view":
        w.offer(VECTOR, x, w.bind("v", f"at_address({address}, n)"))
    else:
        w.offer(VECTOR, w.keep(f"{x} * 2.0"))
        w.add(f"memmove({address}, {y}.ctypes.data, 8 * n)")
