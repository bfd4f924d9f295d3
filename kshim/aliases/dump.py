"""`kshim.dump` is another name for `kshim.core.dump`."""

from kshim.core.dump import *
