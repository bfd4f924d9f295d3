"""The builtins that the rule splits."""

_UNARY = ("cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt", "sin", "sqrt", "tan")
_BINARY = ("divide", "powr")

PREFIXES = ("half_", "native_")

ARITY = {prefix + name: 1 + (name in _BINARY) for prefix in PREFIXES for name in (*_UNARY, *_BINARY)}
