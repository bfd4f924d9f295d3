"""The parts of the hosts' objects that kshim uses. Code takes these names from `kshim.ir.hints`.

Rules reach into private parts that differ between releases, so mypy does not read the hosts themselves. One
class here stands for a whole family, such as all statements, and has what any of its members has. That finds
a misspelt attribute, or a block passed for a variable, and needs no cast after a test of `op`. To use a
further attribute, add it.
"""

from .analyses import *  # noqa: F403
from .compiler import *  # noqa: F403
from .devices import *  # noqa: F403
from .llvm import *  # noqa: F403
from .lowering import *  # noqa: F403
from .numba_ir import *  # noqa: F403
from .numba_types import *  # noqa: F403
