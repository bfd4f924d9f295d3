"""An array that a generator yields to Python and goes on using is not freed.

Python owns what a generator yields. Numba hands over the reference that the generator's variable holds, even
where the generator still needs the variable, so the array has two owners and one reference.

Before::

    yield batch             # Python frees it
    total += batch[0]

After::

    yield batch             # given a reference of its own for Python
    total += batch[0]

Only the wrapper that Python calls is changed, since a compiled caller counts its own reference. A value that
the generator does not use again is handed over as it is. A compiled caller still leaks that one.

To avoid it: Yield a copy of an array that the generator goes on using.
"""

from contextvars import ContextVar
from typing import Any

from numba.core import cgutils
from numba.core.generators import GeneratorDescriptor

from kshim.core import journal
from kshim.ir.hints import Builder, CallWrapper, Func, Lower, PythonAPI, Type, Value
from kshim.memory.words import Word, any_of
from kshim.rules.wrapping import around, holding

ID = "counted-yields"
GROUP = "miscompilation"
BY_RELEASE = False
_kept: ContextVar[tuple[Any, ...]] = ContextVar("kept", default=())
"""The yields of the function being wrapped whose value it uses again."""


def _find_kept(self: Lower, *args: object, original: Func, **kwargs: object) -> None:
    kept = []
    # A generator in object mode has no types, and Python counts its references.
    if self.genlower and self.context.enable_nrt and hasattr(self, "typeof"):
        for point in self.generator_info.yield_points.values():
            name = point.inst.value.name
            model = self.context.data_model_manager[self.typeof(name)]
            if name in point.live_vars and model.contains_nrt_meminfo():
                kept.append(point.inst)
    with holding(_kept, tuple(kept)):
        original(self, *args, **kwargs)


def _count_kept(self: CallWrapper, api: PythonAPI, builder: Builder, *rest: object, original: Func) -> None:
    kept = _kept.get()
    if not kept or not isinstance(self.fndesc, GeneratorDescriptor):
        return original(self, api, builder, *rest)
    unbox, box, generators = api.to_native_generator, api.from_native_return, []

    def to_native_generator(*args: Any) -> Any:
        generators.append(unbox(*args))
        return generators[-1]

    def from_native_return(kind: Type, value: Value, *args: Any) -> Any:
        # A generator's first field holds the number of the yield at which it has stopped.
        place = Word(builder, builder.load(cgutils.gep_inbounds(builder, generators[0].value, 0, 0)))
        with any_of(builder, [place.equals(each.index) for each in kept]).then():
            self.context.nrt.incref(builder, kind, value)
        return box(kind, value, *args)

    # Each wrapper has an `api` object of its own.
    api.to_native_generator, api.from_native_return = to_native_generator, from_native_return
    original(self, api, builder, *rest)
    journal.fired(ID, f"the yield on line {kept[0].loc.line}", at=kept[0].loc)


CURES = (
    around("numba.core.lowering:BaseLower.create_cpython_wrapper", _find_kept),
    around("numba.core.callwrapper:PyCallWrapper.build_wrapper", _count_kept),
)
