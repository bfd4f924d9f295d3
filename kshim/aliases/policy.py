"""`kshim.policy` is another name for `kshim.hooks.policy`."""

from kshim.hooks.policy import *
