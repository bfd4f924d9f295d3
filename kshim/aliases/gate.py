"""`kshim.gate` is another name for `kshim.core.gate`."""

from kshim.core.gate import *
