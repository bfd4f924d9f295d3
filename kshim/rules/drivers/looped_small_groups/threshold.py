"""The size of group up to which PoCL writes code out. It reads the variable each time that it compiles."""

import os

VARIABLE = "POCL_FULL_REPLICATION_THRESHOLD"

_OURS = "00"
"""A way to write 0 by which a child process tells kshim's value from the user's."""

_is_lowered = _is_barred = False
if os.environ.get(VARIABLE) == _OURS:
    del os.environ[VARIABLE]


def lower() -> bool:
    """Whether kshim's value is now in force."""
    global _is_lowered
    if _is_barred or VARIABLE in os.environ:
        return False
    if not _is_lowered:
        _is_lowered = True
        os.putenv(VARIABLE, _OURS)
    return True


def restore() -> None:
    """PoCL compiles some time after a launch, so a kernel that needs its own value needs it from then on."""
    global _is_lowered, _is_barred
    if _is_lowered and VARIABLE not in os.environ:
        os.unsetenv(VARIABLE)
    _is_lowered, _is_barred = False, True
