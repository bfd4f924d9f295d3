"""`kshim.settings` is another name for `kshim.core.settings`."""

from kshim.core.settings import *
