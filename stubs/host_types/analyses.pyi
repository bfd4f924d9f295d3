"""kshim's own analyses, for the modules that load them only when a function needs them."""

from kshim.ir.numba.aliasing import Aliases as Aliases
from kshim.ir.numba.code import Code as Code
