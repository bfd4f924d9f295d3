"""`kshim.cures` is another name for `kshim.core.cures`."""

from kshim.core.cures import *
