"""Arrays held in tuples, lists, dictionaries, records, jitclasses and structrefs."""

from __future__ import annotations

from tools.programs.steps import operands as o
from tools.programs.steps.operands import TABLE, TRIPLE, VECTOR
from tools.programs.writer import Writer, block


def _made_or_passed(w: Writer, stem: str, form: str) -> tuple[str, str]:
    """An object that holds the arrays `{a}` and `{b}`, and an expression for the first of them."""
    if w.chance(0.4):
        return w.parameter(stem, form), "a"
    x = o.named(w)
    return w.bind(stem, form.format(a=x, b=o.array(w))), x


def plain_tuple(w: Writer) -> None:
    if w.chance(0.5):
        pair, _ = _made_or_passed(w, "pair", "({a}, {b})")
        if w.chance(0.3):
            w.add(block(f"for part in literal_unroll({pair})", f"part[k] = {o.constant(w)}"))
        w.offer(VECTOR, f"{pair}[0]", f"{pair}[1]")
    else:
        pair = w.bind("pair", "({0}[::-1], {0}[::-1][::-1])".format(o.array(w)))
        w.offer(VECTOR, f"{pair}[k]", f"{pair}[k - 1]")


def named_tuple(w: Writer) -> None:
    kind, *fields = w.pick(
        *[("Gamma", "shape", "rate")] * 2, ("Sample", "size", "ndim"), ("Span", "left", "right")
    )
    name, _ = _made_or_passed(w, "fields", kind + "({a}, {b})")
    w.offer(VECTOR, *(f"{name}.{field}" for field in fields))
    if w.chance(0.6):
        w.add(f"{name}.{fields[0]}[{o.position(w, VECTOR)}] {o.operator(w)}= {o.item(w)}")


def list_of_arrays(w: Writer) -> None:
    """The items must have one type, so arrays that may differ in layout are made strided."""
    x, y = (f"{o.array(w)}[::-1]" for _ in range(2))
    kind = w.pick("reflected", "typed", "dictionary")
    if kind == "reflected":
        name = w.bind("arrays", f"[{x}, {y}]")
    elif kind == "typed" and w.element.is_double and w.layouts["a"] == w.layouts["b"]:
        name = w.parameter("arrays", "List([{a}, {b}])")
    elif kind == "typed":
        name = w.bind("arrays", "List()")
        w.add(f"{name}.append({x})", f"{name}.append({y})")
    else:
        name = w.bind("arrays", "dict()")
        w.add(f"{name}[0] = {x}", f"{name}[1] = {y}")
    if w.chance(0.4):
        each = f"{name}.values()" if kind == "dictionary" else name
        w.add(block(f"for part in {each}", w.pick(f"part[k] = {o.item(w)}", f"part {o.operator(w)}= {y}")))
    w.offer(VECTOR, f"{name}[0]", f"{name}[k]")


def list_of_items(w: Writer) -> None:
    x = o.array(w)
    if w.chance(0.3):
        items = w.parameter("items", "[4.0, 1.0]")
        w.add(f"{items}.append({w.element.as_float(f'{x}[k]')})", f"s += {items}[-1] + len({items})")
        w.keep(items)
    elif w.chance(0.3):
        counts = w.bind("counts", "Dict.empty(types.int64, types.float64)")
        value = f"{counts}.get(j % 2, 0.0) + {w.element.as_float(f'{x}[j]')}"
        w.add(block("for j in range(n)", f"{counts}[j % 2] = {value}"), f"s += {counts}.get(k, 5.0)")
    else:
        items = w.bind("items", "[]")
        append = f"{items}.append({w.element.as_float(f'{x}[j]')} + s)"
        for count in w.pick(["n"], ["n // 2"] * 2):
            w.add(block(f"for j in range({count})", append))
        result = w.keep(f"np.array({items})")
        if w.element.is_double:
            w.offer(VECTOR, result)


def comprehension(w: Writer) -> None:
    """Numba runs its dead-code pass on a function that has one."""
    x = o.array(w)
    form = w.pick("numbers", "numbers", "filter", "array", "views")
    if form == "numbers":
        w.add(f"s += {w.bind('items', '[q * 2.0 for q in range(3)]')}[k]")
    elif form == "filter":
        w.add(f"s += len([q for q in {x} if {o.condition(w, 'q')}])")
    elif form == "array":
        w.offer(VECTOR, w.keep(f"np.array([{x}[n - 1 - q] for q in range(n)])"))
        w.require_items()  # NumPy cannot tell the element type of an empty list
    else:
        w.add(block(f"for part in [{x}[q:] for q in range(2)]", f"part[0] = {o.item(w)}"))


def records(w: Writer) -> None:
    """They lie where `c` does."""
    name, op = w.parameter("particles", "memory[250:250 + 4 * {n}].view(PARTICLE)"), o.operator(w)
    field = w.pick("one['v']", f"{name}[j]['v']")
    change = w.pick(f"v[::-1] {op}= v", f"v[1:] {op}= v[:-1]", "v[1:] = v[:-1]", "v[k] = one['mass']")
    if w.chance(0.7):
        w.add(block(f"for j, one in enumerate({name})", f"v = {field}", change))
    else:
        w.add(block(f"for one in {name}", f"one['mass'] {op}= one['v'][k]"))
    w.offer(*w.pick((VECTOR, f"{name}['mass']"), (TABLE, f"{name}['v']"), (TRIPLE, f"{name}[k]['v'][:]")))


def methods(w: Writer) -> None:
    arena, x = _made_or_passed(w, "arena", "Arena({a})")
    part = w.bind("v", w.pick(f"{arena}.take(n)", f"{arena}.take(count=n)", f"{arena}.copy()"))
    w.add(f"{part}[{o.position(w, VECTOR)}] = {o.item(w)}")
    if w.chance(0.5):
        w.offer(VECTOR, f"{arena}.buffer", part)
        w.draft.effects.append((f"{arena}.sum()", w.pick(x, f"{arena}.buffer")))


def implicit_calls(w: Writer) -> None:
    tally, x = _made_or_passed(w, "tally", "Tally({a})")
    effect = w.pick(f"{tally}[k]", f"{tally}[0]", f"{tally}.size", f"({tally} + 2.0)", f"float(len({tally}))")
    w.draft.effects.append((effect, w.pick(x, f"{tally}.hits")))
    w.offer(VECTOR, f"{tally}.hits", f"{tally}.shape")
    if w.chance(0.4):
        w.add(w.pick(f"{tally}[k] = {o.item(w)}", f"{tally}.first = {o.item(w)}", f"s += {tally}.first"))


def structref(w: Writer) -> None:
    cell = w.bind("cell", f"Cell({o.array(w)}[::-1], 0)")
    if w.chance(0.5):
        w.add(f"{cell}.size = {o.array(w)}[::-1]")
    w.add(f"{cell}.count += k", f"{cell}.size[{cell}.count] = {o.item(w)}")
    w.offer(VECTOR, f"{cell}.size")
