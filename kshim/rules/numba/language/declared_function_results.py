"""A function that is passed as a value returns the type that its receiver has declared.

Numba takes whichever version is compiled for the arguments. If that returns a constant string, which has no
bytes of its own, the receiver reads a string that is not there.

Before::

    source = word               # compiled as () -> Literal["maple"]

After::

    source = word               # compiled once more, as () -> unicode_type

To avoid it: Give the function a signature.
"""

from typing import Any

from numba.core import types

from kshim.core import journal
from kshim.ir.hints import Func, Jitted, Signature
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "declared-function-results"
GROUP = "miscompilation"
EARLY = "function as value"
AFTER = {"own-function-results": "it checks the version that is really chosen"}
_twins = Note[dict[Signature, Jitted]]("twins")


def _get_compile_result(self: Any, sig: Signature, *, original: Func) -> object:
    found, wanted = original(self, sig), sig.return_type
    actual, layout = found.signature.return_type, self.targetctx.get_value_type
    if types.unliteral(actual) != wanted or layout(actual) == layout(wanted):
        return found
    journal.fired(ID, kernel=self.py_func.__qualname__)
    twins = _twins.ensure(self, dict)
    if sig not in twins:
        twins[sig] = type(self)(self.py_func, self.locals, self.targetoptions)
        twins[sig].compile(sig)
    return twins[sig].overloads[sig.args]


CURES = (around("numba.core.dispatcher:Dispatcher.get_compile_result", _get_compile_result),)
