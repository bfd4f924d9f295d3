"""`np.maximum`, `minimum`, `fmax`, `fmin` and `mod` respect the units of `datetime64` and `timedelta64`.

Numba compares the bare counts, and gives a result with no unit. It also writes a count to an output as it is,
whatever the output's unit.

Before::

    np.maximum(seconds, milliseconds)

After::

    np.maximum(seconds.astype("m8[ms]"), milliseconds)

An output of a coarser unit still gets unconverted counts. Two dates of one unit give the right count, so
their result keeps Numba's type, which has no unit. A function that compiles only with that type is left as it
is.

To avoid it: Give both operands the same unit. For dates, also pass an output of that unit.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numba.core import types
from numba.np import npdatetime, npdatetime_helpers

from kshim.core import contract, journal
from kshim.ir.hints import Builder, Context, Func, Signature, Type, Value, Values
from kshim.rules.wrapping import around

ID = "common-time-units"
GROUP = "conformance"
AFTER = {"exact-ufunc-loops": "it converts the operands for the cured loops"}
_UFUNCS = (np.maximum, np.minimum, np.fmax, np.fmin, np.remainder)
_LOOPS = ("mm->m", "MM->M")


def _finer(kinds: list[Type]) -> Any:
    return type(kinds[0])(reduce(npdatetime_helpers.get_best_unit, (kind.unit for kind in kinds)))


def _converts(kinds: Sequence[Type], wanted: Type) -> bool:
    if isinstance(wanted, types.NPDatetime):
        return bool(_finer([wanted, *kinds]) == wanted and all(kind.unit for kind in kinds))
    return all(npdatetime_helpers.can_cast_timedelta_units(kind.unit, wanted.unit) for kind in kinds)


def _converted(context: Context, builder: Builder, time: Value, kind: Type, wanted: Type) -> Value:
    if isinstance(kind, types.NPDatetime):
        scaled = npdatetime.convert_datetime_for_arith(builder, time, kind.unit, wanted.unit)
    else:
        scaled = npdatetime.scale_timedelta(context, builder, time, kind, wanted)
    return builder.select(npdatetime.is_not_nat(builder, time), scaled, time)


def _with_unit(ufunc: Any, arg_types: Sequence[Type], *, original: Func) -> object:
    loop = original(ufunc, arg_types)
    if ufunc not in _UFUNCS or loop is None or loop.ufunc_sig not in _LOOPS or loop.outputs[0].unit:
        return loop
    unit = _finer(loop.inputs)
    if set(loop.inputs) == {unit} or not _converts(loop.inputs, unit):
        return loop
    # Results without a unit can share a variable, or be subtracted, where those with one cannot.
    contract.put_on_trial(ID)
    return loop._replace(outputs=[unit])


def _scaling(original: Any) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        wanted = signature.return_type
        if set(signature.args) == {wanted} or not _converts(signature.args, wanted):
            return original(context, builder, signature, args)
        journal.fired(ID)
        pairs = zip(args, signature.args, strict=True)
        scaled = [_converted(context, builder, time, kind, wanted) for time, kind in pairs]
        return original(context, builder, wanted(wanted, wanted), scaled)

    return generate


def _with_scaling(self: Context, ufunc_key: Any, *, original: Func) -> object:
    loops = original(self, ufunc_key)
    if ufunc_key not in _UFUNCS:
        return loops
    return loops | {name: contract.wrapped(ID, _scaling, loops[name]) for name in _LOOPS if name in loops}


CURES = (
    *(
        around(f"{module}:ufunc_find_matching_loop", _with_unit)
        for module in ("numba.core.typing.npydecl", "numba.np.npyimpl")
    ),
    around("numba.core.cpu:CPUContext.get_ufunc_info", _with_scaling),
)
