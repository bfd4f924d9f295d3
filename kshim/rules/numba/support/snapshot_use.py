"""Whether this process has taken any snapshot. Until it has, the code that handles them is not loaded."""

_is_taken = False


def note_taken() -> None:
    global _is_taken
    _is_taken = True


def any_taken() -> bool:
    return _is_taken
