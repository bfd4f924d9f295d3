"""Which steps make up the program of a seed.

A program first sets something up: a view, a container, an object, a function that writes. The statements
that follow draw their operands from that, so features meet without a step for each pair of them.
"""

from __future__ import annotations

from collections.abc import Callable

from tools.programs import inputs
from tools.programs.inputs import Element
from tools.programs.program import Program
from tools.programs.steps import arrays, containers, control, functions, indices, parallel, reductions
from tools.programs.writer import Writer, block

Steps = dict[Callable[[Writer], None], int]

_ELEMENTS = {"float64": 27, "float32": 2, "int64": 2, "uint8": 2, "bool_": 2} | dict.fromkeys(
    ("complex128", "complex64", "int8", "int16", "int32", "uint16", "uint32", "uint64"), 1
)
_OPTIONS = ({"fastmath": True}, {"boundscheck": True}, {"nogil": True}, {"error_model": "numpy"})

_SETUP: Steps = {
    arrays.view: 5,
    arrays.reshaped: 2,
    arrays.new_array: 4,
    functions.returned_view: 3,
    functions.writing_call: 3,
    containers.plain_tuple: 2,
    containers.named_tuple: 4,
    containers.list_of_arrays: 2,
    containers.structref: 2,
}
_SETUP_OF_DOUBLES: Steps = {
    containers.methods: 5,
    containers.implicit_calls: 5,
    containers.records: 4,
    functions.raw_address: 5,
}
_ACTIONS: Steps = {
    control.plain: 20,
    control.repeated: 3,
    control.branch: 2,
    control.carried: 2,
    control.guarded: 2,
    control.closure: 2,
    control.nonlocal_counter: 3,
    control.in_function: 5,
    control.from_generator: 2,
    arrays.new_array: 2,
    arrays.other_dtype: 1,
    arrays.no_dimensions: 2,
    indices.mask: 2,
    indices.index_array: 2,
    indices.index_in_target: 2,
    indices.tuple_index: 1,
    reductions.extremum: 3,
    reductions.along_axis: 1,
    reductions.summary: 1,
    containers.list_of_items: 2,
    parallel.one_loop: 1,
}
_ACTIONS_ON_DOUBLES: Steps = {
    functions.own_ufunc: 2,
    functions.gufunc: 4,
    functions.stencil: 2,
    reductions.average: 2,
}
_PARALLEL_ACTIONS: Steps = {parallel.one_loop: 12, parallel.two_loops: 12, parallel.loop_then_reduction: 18}


def _take(w: Writer, steps: Steps) -> None:
    """Tries a step a few times before it picks another, so that hard ones are not much rarer."""
    for _ in range(4):
        step = w.weighted(steps)
        if any(w.attempt(step, dependent) for dependent in (True, True, True, False)):
            w.note(step)
            return


def without_runtime(w: Writer) -> None:
    """What a kernel can do with `_nrt=False`, which forbids it to allocate."""
    loop = block("for j in range(n)", "a[j] += b[j]")
    w.add(w.pick("a += b", "b -= a", "a += a[::-1]", "np.add(a, b, b)", loop))


def generate(seed: int) -> Program:
    w = Writer(seed)
    element = Element(w.weighted(_ELEMENTS))
    empty = w.chance(0.15)
    layouts = dict.fromkeys(inputs.ARRAYS, "C")
    if not empty and w.chance(0.55):
        layouts |= {x: w.pick(*"CAA") for x in "ab"} | {x: w.pick(*"CCFA") for x in "mpc"}
    if w.chance(0.012):
        w.start(Element("float64"), layouts, empty, _nrt=False)
        _take(w, {without_runtime: 1})
        return w.finish(seed)

    options = {"parallel": True} if w.chance(0.5) else {}
    w.start(element, layouts, empty, **options, **(w.pick(*_OPTIONS) if w.chance(0.12) else {}))
    setup = _SETUP | (_SETUP_OF_DOUBLES if element.is_double else {})
    actions = _ACTIONS | (_ACTIONS_ON_DOUBLES if element.is_double else {})
    actions |= (_PARALLEL_ACTIONS if w.parallel else {}) | ({reductions.extremum: 30} if empty else {})

    for _ in range(w.pick(0, 1, 1, 1, 1, 2)):
        _take(w, setup)
    if w.draft.effects and w.chance(0.7):
        _take(w, {arrays.expression_with_effect: 1})
    if w.chance(0.1 if w.parallel else 0.35):
        _take(w, {containers.comprehension: 1})
    # A parallel loop takes about as long to compile as all the rest.
    for _ in range(w.pick(1, 1, 1, 2) if w.parallel else w.pick(1, 2)):
        _take(w, actions)
    if w.chance(0.1):
        _take(w, {control.as_generator: 1})
    return w.finish(seed)
