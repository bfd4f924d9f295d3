"""What a jitted helper does to its parameters, read from its own code."""

from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from numba.core import compiler, typed_passes
from numba.core.errors import NumbaError

from kshim.ir.hints import Jitted, Type
from kshim.ir.numba import effects, nodes
from kshim.ir.numba.aliasing import Aliases, outside_site
from kshim.ir.numba.code import Code, Summary

_known: WeakKeyDictionary[Any, dict[Any, Summary | None]] = WeakKeyDictionary()
"""For each helper, by signature. The key None is for a caller whose types are not known yet."""


def summarise(helper: Jitted, typed: bool) -> Summary | None:
    """For all the signatures that it has been compiled for. None if it may do anything."""
    known, found = _known.setdefault(helper, {}), []
    for signature in list(helper.overloads) if typed else [None]:
        if signature not in known:
            # A recursive call finds this entry.
            known[signature] = None
            known[signature] = next(map(_summary, _code(helper, signature)), None)
        summary = known[signature]
        if summary is None:
            return None
        found.append(summary)
    if not found:
        return None
    return Summary(
        *(frozenset().union(*parts) for parts in zip(*(vars(s).values() for s in found), strict=True))
    )


def _code(helper: Jitted, signature: Sequence[Type] | None) -> Iterator[Code]:
    """The helper's code, if it can be had."""
    compiled = helper.overloads.get(signature)
    if compiled and compiled.objectmode:
        return
    # Lowering renames the variables of parallel loops, and a cache file holds no IR.
    annotation: Any = compiled and not helper.targetoptions.get("parallel") and compiled.type_annotation
    if hasattr(annotation, "typemap"):
        yield Code(annotation.blocks, annotation.typemap, summarise=summarise)
        return
    try:
        func_ir = compiler.run_frontend(helper.py_func, inline_closures=True)
        if signature is None:
            yield Code(func_ir.blocks, objects=(), summarise=summarise)
        else:
            contexts = helper.typingctx, helper.targetctx
            typemap = typed_passes.type_inference_stage(*contexts, func_ir, signature, None)[0]
            yield Code(func_ir.blocks, typemap, summarise=summarise)
    except NumbaError:
        return


def _summary(code: Code) -> Summary | None:
    aliases = Aliases(code)
    touches = effects.touches(code, code.statements)
    if any(touch.name == effects.ANYWHERE for touch in touches):
        return None
    written = effects.written_sites(aliases, code.statements)
    results = [s.value.name for s in code.statements if isinstance(s, nodes.Return)]
    returned = {site for name in results for site in aliases.reach(name)}
    values = (s.value for s in code.statements if isinstance(s, nodes.Assign))
    sites = {outside_site(value.name): value.name for value in values if isinstance(value, nodes.Arg)}
    # It has taken an address, or uses a global array in place.
    if aliases.exposed or (written | returned) & aliases.outside - sites.keys():
        return None
    # What it makes and also stores in a parameter is part of that parameter.
    returned |= {site for site in written & sites.keys() if aliases.closure({site}) & returned}
    return Summary(
        *(frozenset(sites[site] for site in found & sites.keys()) for found in (written, returned))
    )
