"""NumPy's reductions. A result that need not be a whole number is only returned."""

from __future__ import annotations

from tools.programs.steps import operands as o
from tools.programs.steps.functions import moved_out
from tools.programs.steps.operands import CUBE, MATRIX, TABLE, TRIPLE, VECTOR
from tools.programs.writer import Unfit, Writer


def total(w: Writer) -> str:
    x, y = o.parts(w, o.shape(w), 2)
    summed = w.pick(f"{x}.sum()", f"np.sum({x})", f"({x} {o.operator(w)} {y}).sum()")
    return f"s += {w.element.as_float(summed)}"


def extremum(w: Writer) -> None:
    """Of an empty array too, where the kernel must raise."""
    if w.element.is_complex:
        raise Unfit
    x = o.array(w, w.pick(VECTOR, TABLE, CUBE)) + w.pick("", ".T")
    if w.element.name.startswith("float") and "fastmath" not in w.options and w.chance(0.25):
        x = w.bind("t", f"{o.array(w)} * {w.element.constant(2)}")
        w.add(f"{x}[k] = np.nan")
    w.keep(w.pick("{}.max()", "{}.min()", "np.max({})", "np.min({})", "{}.argmax()").format(x))


def along_axis(w: Writer) -> None:
    whole, axis, left = w.pick((MATRIX, 0, VECTOR), (TABLE, 0, TRIPLE), (TABLE, 1, VECTOR), (CUBE, 0, TABLE))
    x = o.array(w, whole)
    name = w.keep(w.pick(f"{x}.sum({axis})", f"np.sum({x}, axis={axis})"))
    if w.element.is_double:
        w.offer(left, name)


def summary(w: Writer) -> None:
    x, y = o.array(w), o.array(w)
    forms = [f"({o.condition(w, x)}).sum()", f"np.any({o.condition(w, x)})", f"np.count_nonzero({x})"]
    if w.element.is_double:
        forms += [f"{x}.mean()", f"np.cumsum({x})", f"np.where({o.condition(w, x)}, {x}, {y})"]
    chosen = w.pick(*forms)
    if chosen.endswith("mean()"):
        w.require_items()
    w.keep(chosen)


def average(w: Writer) -> None:
    """Recent releases of Numba refuse an axis, so this step is rare."""
    w.require_items()
    x = o.array(w, w.pick(MATRIX, TABLE))
    if w.chance(0.35):
        call = f"np.average({x}, {w.bind('axis', 'None if k else 0')})"
    elif w.chance(0.6):
        call = f"centre({x})"
    else:
        call = moved_out(w, f"return np.average({x}, axis=0)")
    w.keep(call)
