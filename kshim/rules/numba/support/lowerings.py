"""Take over the library functions that Numba writes straight to LLVM, and not as an `@overload`.

A library rule names such a function in the registry like any other (see `overloads.py`). Its module holds:

- `LOWERINGS`, which maps each function to a chooser. Given the signature, a chooser returns None to leave the
  call to Numba, or a function of a `Call` that emits the code and returns its value.
- `SIGNATURES`, only if Numba loses a value as it converts the arguments. It maps each function to another
  chooser. Given Numba's signature and the types as they are, that returns None or the signature to lower.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from numba.core import types, typing
from numba.core.cpu import CPUContext

from kshim.core import journal
from kshim.rules.numba.support import overloads

LOWERING = "numba.core.base:BaseContext.get_function"
TYPING = "numba.core.types.functions:BaseFunction.get_call_type"


@dataclass(frozen=True)
class Call:
    """One call that is being lowered."""

    context: Any
    builder: Any
    signature: Any
    args: Any
    find_own: Callable[[Any], Any]

    def own(self, args: Any = None, signature: Any = None) -> Any:
        """Emit Numba's own code, for this call's arguments or for others."""
        return self.find_own(signature or self.signature)(self.builder, self.args if args is None else args)


Emit = Callable[[Call], Any]


def is_in_library(builder: Any) -> bool:
    """Whether the function that is being built is one of Numba's or kshim's, and not a program's."""
    return bool(builder.function.name.startswith(("_ZN5numba", "_ZN5kshim")))


def _name(key: Any) -> str:
    """The key of a method is its name, or a pair of a type and its name."""
    key = key[-1] if isinstance(key, tuple) and key else key
    return key if isinstance(key, str) else getattr(key, "__name__", "")


def _chosen(rule: str, table: str, key: Any, *given: Any) -> Any:
    chooser = overloads.table(rule, table).get(key)
    return chooser and chooser(*given)


def routing(original: Callable[..., Any]) -> Callable[..., Any]:
    """The wrapper of `LOWERING`."""

    def get_function(self: Any, fn: Any, sig: Any, *args: Any, **kwargs: Any) -> Any:
        key = fn.typing_key if isinstance(fn, types.Function | types.BoundFunction) else fn
        rules = overloads.rules_of(_name(key))
        # Numba calls itself once more, with a further argument, if it has to load its registries first.
        for rule in rules if rules and isinstance(self, CPUContext) and not args and not kwargs else ():
            signature = sig.as_function()
            if emit := overloads.under(rule, partial(_chosen, rule, "LOWERINGS", key, signature)):
                find_own = partial(original, self, fn)
                return partial(
                    _emitted, rule, key, emit, partial(Call, self, signature=signature, find_own=find_own)
                )
        return original(self, fn, sig, *args, **kwargs)

    return get_function


def _emitted(rule: str, key: Any, emit: Emit, call: Any, builder: Any, args: Any, loc: Any = None) -> Any:
    journal.fired(rule, _name(key))
    return overloads.under(rule, partial(emit, call(builder=builder, args=args)))


def plain_type(kind: Any) -> Any:
    """Numba unwraps an optional argument as it converts it, and raises if it is None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


def retyping(original: Callable[..., Any]) -> Callable[..., Any]:
    """The wrapper of `TYPING`."""

    def get_call_type(self: Any, context: Any, args: Any, kws: Any) -> Any:
        found = original(self, context, args, kws)
        rules = overloads.rules_of(_name(self.typing_key))
        # Other targets have a subclass, and lower their calls in their own way.
        for rule in rules if rules and found and type(context) is typing.Context and not kws else ():
            choose = partial(_chosen, rule, "SIGNATURES", self.typing_key, found, *map(plain_type, args))
            if signature := overloads.under(rule, choose):
                self._impl_keys[signature.args] = self._impl_keys[found.args]
                return signature
        return found

    return get_call_type
