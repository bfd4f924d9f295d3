"""`kshim.catalog` is another name for `kshim.rules.catalog`."""

from kshim.rules.catalog import *
