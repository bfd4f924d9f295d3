"""Views, new arrays, and the statements that write whole arrays, rows and items."""

from __future__ import annotations

from tools.programs.steps import operands as o
from tools.programs.steps.operands import CUBE, MATRIX, POINT, TABLE, TRIPLE, VECTOR
from tools.programs.writer import Unfit, Writer, block


def view(w: Writer) -> None:
    of = o.shape(w)
    name = w.bind("v", o.view(w, of))
    w.offer(of, name)
    if w.chance(0.2):
        w.keep(name)


def reshaped(w: Writer) -> None:
    """Only contiguous arguments: for others, NumPy and Numba choose differently between view and copy."""
    forms = [
        ("m", VECTOR, "m.ravel()[1:n + 1]"),
        ("m", VECTOR, "m.reshape(n * n)[::n + 1]"),
        ("c", TABLE, "c.reshape(2 * n, 3)[1:n + 1]"),
        ("p", TABLE, "p.reshape(3, n).T"),
        ("a", VECTOR, f"a.view({w.element.dtype})"),
        ("b", VECTOR, "np.ascontiguousarray(b)"),
        ("a", VECTOR, "np.expand_dims(a, 0)[0]"),
    ]
    _, of, value = w.pick(*(form for form in forms if w.layouts[form[0]] == "C"))
    w.offer(of, w.bind("v", value))


def new_array(w: Writer) -> None:
    of = o.shape(w)
    x, dtype = o.array(w, of), w.element.dtype
    filled = w.pick(f"np.zeros({of.value}, {dtype})", f"np.ones({of.value}, dtype={dtype})")
    computed = o.expression(w, x, o.related(w, of, x))
    name = w.bind("t", w.pick(filled, f"np.zeros_like({x})", f"{x}.copy()", computed, computed, computed))
    w.offer(of, name)
    if w.chance(0.7):
        w.keep(name)


def expression_with_effect(w: Writer) -> None:
    """The right operand writes to an array that the left one has read."""
    effect, x = w.recent(w.draft.effects)
    add, _, times = w.element.operators
    left = w.pick(f"{x} {times} {w.element.constant(2)}", f"({x} {add} {o.array(w)})")
    w.offer(VECTOR, w.keep(f"{left} {add} {effect}"))


def other_dtype(w: Writer) -> None:
    """Through an array of another type and back. The values are in the range of all of them."""
    if w.element.is_complex:
        raise Unfit
    dtype, x = w.pick("np.int8", "np.uint16", "np.int64", "np.float32"), o.array(w)
    small = w.bind("t", f"({o.condition(w, x)}).astype({dtype})")
    w.add(w.pick(f"{small}[1:] += {small}[:-1]", f"{small} += {small}[::-1]"))
    w.add(f"{o.array(w)}[:] = {w.keep(small)}.astype({w.element.dtype})")


def no_dimensions(w: Writer) -> None:
    x, op = o.array(w), o.operator(w)
    point = o.array(w, POINT)
    forms = [f"{point}[()] = {o.item(w)}", f"{x}[:] = {x} {op} {point}", f"{x}[k] {op}= {point}[()]"]
    if not w.parallel:  # there, Numba refuses these
        forms += [f"{x}[:] {op}= {point}", f"{w.element.operators[op]}({x}, {point}, {x})"]
    w.add(w.pick(*forms))
    w.keep(f"{point}[()]")


def assign(w: Writer) -> str:
    target, x, y = o.parts(w, o.shape(w), 3)
    return f"{target} = {w.pick(x, o.expression(w, x, y), o.expression(w, x, y), o.any_item(w))}"


def update(w: Writer) -> str:
    of = o.shape(w)
    target, x, y = o.parts(w, of, 3)
    whole = o.array(w, of)
    if whole.isidentifier() and w.chance(0.5):
        target, x, y = whole, o.related(w, of, whole), o.array(w, of)
    return f"{target} {o.operator(w)}= {w.pick(x, x, x, o.expression(w, x, y), o.any_item(w))}"


def ufunc_output(w: Writer) -> str:
    target, x, y = o.parts(w, o.shape(w), 3)
    return f"{w.element.operators[o.operator(w)]}({x}, {w.pick(y, target)}, {target})"


def broadcast(w: Writer) -> str:
    whole, part = w.pick((MATRIX, VECTOR), (MATRIX, VECTOR), (TABLE, TRIPLE), (CUBE, TABLE))
    x, op = o.array(w, whole), o.operator(w)
    y = w.pick(o.array(w, part), f"{x}[0]", f"{x}[:, :1]")
    return w.pick(f"{x}[:] {op}= {y}", f"{x}[:] = {x} {op} {y}")


def rows_in_loop(w: Writer) -> str:
    of = w.pick(TABLE, TABLE, MATRIX)
    x, v, op = o.array(w, of), o.array(w), o.operator(w)
    y = o.related(w, of, x)
    return w.pick(
        block(f"for j, row in enumerate({x})", f"row {op}= {y}[j]"),
        block(f"for j, row in enumerate({x})", f"row {op}= {v}[j]"),
        block(f"for column in {x}.T", f"column {op}= {v}"),
        block(f"for row in {x}", f"row[k] = {o.item(w)}"),
        block(f"for row, other in zip({x}, {y})", f"row {op}= other[::-1]"),
        block("for j in range(1, n)", f"{x}[j] {op}= {y}[j - 1]"),
        block("for j in range(n)", f"{w.element.operators[op]}({x}[j], {y}[j], {x}[j])"),
        block("for j in range(2)", f"{x}[:, j] {op}= {w.pick(f'{y}[:, j + 1]', v)}"),
    )


def write_item(w: Writer) -> str:
    of = o.shape(w)
    target = f"{o.array(w, of)}[{o.position(w, of)}]"
    return f"{target} {w.pick('', o.operator(w))}= {o.any_item(w)}"


def read_item(w: Writer) -> str:
    of = o.shape(w)
    x = o.array(w, of)
    value = w.pick(f"{x}[{o.position(w, of)}]", f"{x}.flat[{w.pick('-1', '-k', 'k')}]", o.any_item(w))
    return f"s += {w.element.as_float(value)}"


def items_in_loop(w: Writer) -> str:
    x, y, op = o.array(w), o.array(w), o.operator(w)
    of = w.pick(MATRIX, TABLE, CUBE)
    whole = o.array(w, of)
    return w.pick(
        block("for j in range(n)", f"{x}[j] {op}= {y}[{w.pick('j', 'n - 1 - j')}]"),
        block("for j in range(1, n)", f"{x}[j] = {y}[j - 1] {op} {o.constant(w)}"),
        block(f"for at in np.ndindex({whole}.shape)", f"{whole}[at] {op}= {o.related(w, of, whole)}[at]"),
        f"{x}[0], {y}[k] = {y}[k], {x}[0]",
    )
