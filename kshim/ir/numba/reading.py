"""Make a `Code` that can look into jitted helpers. That takes the very analyses which build on `Code`."""

from collections.abc import Collection, Mapping

from kshim.ir.hints import Jitted, Type
from kshim.ir.numba.code import Blocks, Code, Summary


def read_code(
    blocks: Blocks, typemap: Mapping[str, Type] | None = None, objects: Collection[str] | None = None
) -> Code:
    return Code(blocks, typemap, objects, summarise=_summarise)


def _summarise(helper: Jitted, typed: bool) -> Summary | None:
    from kshim.ir.numba import summaries

    return summaries.summarise(helper, typed)
