"""`kshim.launch` is another name for `kshim.hooks.launch`."""

from kshim.hooks.launch import *
