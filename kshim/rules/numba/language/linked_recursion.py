"""A recursive function with `cache=True` works in a new process.

Unless a function calls itself with its own types, Numba calls through a pointer that it fills in later. It
does not fill it in for code from the cache, and the process ends.

Before::

    pointer(parents, parents[at])   # to the same function, with other types

After::

    root(parents, parents[at])      # linked in, like any other callee

Functions that call each other cannot be linked in that way. They are not cached, since their code would
end the next process as it loads.

To avoid it: Leave out `cache=True`, or call the function with the types that it calls itself with.
"""

from numba.core.codegen import RuntimeLinker

from kshim.core import journal
from kshim.ir.hints import CompileResult, Expr, Func, Lower, Signature, Type
from kshim.rules.wrapping import around

ID = "linked-recursion"
GROUP = "miscompilation"


def _linking(self: Lower, fnty: Type, expr: Expr, signature: Signature, *, original: Func) -> object:
    callee = fnty.dispatcher_type.dispatcher.overloads.get(signature.args)
    if callee is None or callee.signature.return_type != signature.return_type or callee.objectmode:
        return original(self, fnty, expr, signature)
    journal.fired(ID, at=expr.loc)
    arguments = self.fold_call_args(fnty, signature, expr.args, expr.vararg, expr.kws)
    self.context.add_linking_libs([callee.library])
    return self.context.call_internal(self.builder, callee.fndesc, signature, arguments)


def _refusing_pointers(self: object, cres: CompileResult, *, original: Func) -> bool:
    variables = cres.library._final_module.global_variables
    if not any(each.name.startswith(RuntimeLinker.PREFIX) for each in variables):
        return original(self, cres)
    name = cres.fndesc.qualname
    journal.fired(ID, "not cached", kernel=f"{cres.fndesc.modname}.{name}")
    return False


CURES = (
    around("numba.core.lowering:Lower._lower_call_RecursiveCall", _linking, ("self", "fnty", "expr")),
    around("numba.core.caching:CompileResultCacheImpl.check_cachable", _refusing_pointers),
)
