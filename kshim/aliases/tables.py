"""`kshim.tables` is another name for `kshim.core.tables`."""

from kshim.core.tables import *
