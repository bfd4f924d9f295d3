"""Pass each endangered load through a call that PoCL will not repeat."""

from collections.abc import Iterator
from functools import partial

from kshim.ir.opencl.accesses import Access
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.tree import Program
from kshim.ir.opencl.types import CType
from kshim.rules.drivers.keep_loaded_values.c_hazards import endangered
from kshim.rules.drivers.support.volatile import make_volatile, whole_type

_UNSIGNED = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}
_KEEP = "kshim_keep_"


def changes(program: Program) -> Iterator[Change]:
    for load in endangered(program):
        user = load.node.outer.parent
        is_kept = user.kind == "CALL_EXPR" and user.name.startswith(_KEEP)
        if not is_kept and (load.pointer or not whole_type(load.node).is_volatile):
            yield Change(load.node, "the load", partial(_keep, load))


def _keep(load: Access, writer: Writer) -> None:
    of = load.node.type
    if load.write or not (bits := _bits(of)):
        return make_volatile(load.node, writer)
    name = of.builtin_name
    # No group is that large, but PoCL learns so only after the faulty step. LLVM then drops the call.
    zero = f"({bits})(get_local_size(0) >> 30)"
    writer.define(
        f"{name} {_KEEP}{name}({name} kshim_v) {{ return as_{name}(max(as_{bits}(kshim_v), {zero})); }}"
    )
    writer.wrap(load.node, f"{_KEEP}{name}(", ")")


def _bits(of: CType) -> str | None:
    """The unsigned type of the same shape, for the types that need no extension to be named."""
    lane = of.element if of.kind == "EXTVECTOR" else of
    if of.builtin_name is None or lane.builtin_name in ("bool", "half") or " " in of.builtin_name:
        return None
    return f"{_UNSIGNED[lane.size]}{of.count if of.kind == 'EXTVECTOR' else ''}"
