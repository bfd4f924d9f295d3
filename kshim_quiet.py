"""`import kshim` for a library: the same cures, without the warnings that a library cannot prevent.

Those are that kernels were compiled before the import, and that a host's release was never tested. They go
to the logger `kshim` instead. This module stands outside the package because importing kshim turns it on.
"""

import kshim  # noqa: F401
