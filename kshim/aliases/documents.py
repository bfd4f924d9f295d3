"""`kshim.documents` is another name for `kshim.core.documents`."""

from kshim.core.documents import *
