"""`Generator.binomial` draws NumPy's numbers when `n * p` is above 30.

Numba's translation of NumPy's algorithm truncates a constant and lacks a jump. Its draws come from a slightly
different distribution, and one of them may never end.

Before::

    rng.binomial(720, 0.1)      # Numba's translation

After::

    rng.binomial(720, 0.1)      # NumPy's own C function
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.random.distributions import random_binomial_btpe

from kshim.memory.words import Word, on_stack
from kshim.rules.numba.support.python_calls import call_python

_GENERATOR_FIELDS = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
"""The first fields of NumPy's `bitgen_t`, by Numba's names. The function uses no others."""
_SCRATCH_WORDS = 32
"""Room for NumPy's `binomial_t`, which has 17."""
_FUNCTION = ir.FunctionType(ir.IntType(64), [cgutils.intp_t, ir.DoubleType(), ir.IntType(64), cgutils.intp_t])


def find_function() -> int | None:
    """Cached code calls this by name."""
    library = ctypes.CDLL(np.random._generator.__file__)
    return ctypes.cast(library.random_binomial, ctypes.c_void_p).value


def _function(context: Any, builder: Any) -> Any:
    """It is looked up at the first draw, so that the code holds no address and can be cached."""
    known = cgutils.add_global_variable(
        builder.module, cgutils.voidptr_t, builder.module.get_unique_name("kshim.binomial")
    )
    known.linkage, known.initializer = "internal", cgutils.voidptr_t(None)
    with builder.if_then(cgutils.is_null(builder, builder.load(known)), likely=False):
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        found = call_python(python, find_function, [])
        builder.store(python.long_as_voidptr(found), known)
        python.decref(found)
        python.gil_release(lock)
    return builder.bitcast(builder.load(known), _FUNCTION.as_pointer())


@intrinsic
def _draw(typingctx: Any, bits: Any, n: Any, p: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fields = context.make_helper(builder, bits, args[0])
        generator = on_stack(builder, [Word(builder, getattr(fields, name)) for name in _GENERATOR_FIELDS])
        scratch = on_stack(builder, [Word(builder, 0)] * _SCRATCH_WORDS)
        return builder.call(_function(context, builder), [generator.value, args[2], args[1], scratch.value])

    return types.int64(bits, types.int64, types.float64), generate


def _choose(own: Any, bitgen: Any, n: Any, p: Any) -> Any:
    return lambda bitgen, n, p: _draw(bitgen, n, p)


OVERRIDES = {random_binomial_btpe: _choose}
