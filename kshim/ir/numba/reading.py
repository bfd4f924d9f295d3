"""Make a `Code` that can look into jitted helpers. That takes the very analyses which build on `Code`."""

from collections.abc import Collection

from kshim.ir.hints import Blocks, Jitted, TypeMap
from kshim.ir.numba.code import Code, Summary


def read_code(blocks: Blocks, typemap: TypeMap | None = None, objects: Collection[str] | None = None) -> Code:
    return Code(blocks, typemap, objects, summarise=_summarise)


def _summarise(helper: Jitted, typed: bool) -> Summary | None:
    from kshim.ir.numba import summaries

    return summaries.summarise(helper, typed)
