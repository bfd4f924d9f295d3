"""What kshim raises and warns with."""


class KshimError(Exception):
    """Bad input, or, under `KSHIM_STRICT`, anything that would have been a warning."""


class KshimWarning(RuntimeWarning):
    """A due rule was not applied, or a setting was ignored. The program goes on."""
