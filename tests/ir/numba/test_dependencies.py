"""What the digest of a cached function notices, and what it must not. Nothing here is compiled."""

import linecache

import pytest

pytest.importorskip("numba")

from kshim.ir.numba import dependencies

pytestmark = pytest.mark.host("numba")

HEAD = """
import collections, enum, types, numpy as np
from numba import njit, objmode, stencil, int8, int64
from numba.experimental import jitclass
from numba.extending import overload, register_jitable
"""


def digest(source, value):
    scope = {"__name__": "program"}
    text, name = HEAD + source.replace("VALUE", str(value)) + "\n", f"<{source} {value}>"
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), scope)
    return getattr(dependencies.digests(scope["f"]), "values", None)


@pytest.mark.parametrize(
    "source",
    [
        "@jitclass([])\nclass C:\n def __init__(s): pass\n"
        " @property\n def p(s): return VALUE\nf = lambda: C().p",
        "@jitclass([('a', intVALUE)])\nclass C:\n def __init__(s): pass\nf = lambda: C().a",
        "g = stencil(lambda a: a[0] + VALUE)\nf = lambda a: g(a)",
        "g = njit(locals={'y': intVALUE})(lambda y: y)\nf = lambda a: g(a)",
        "t = collections.namedtuple('T', 'a bVALUE')(1, 2)\nf = lambda: t",
        "m = types.ModuleType('site'[::-1]); m.K = VALUE\ndef f():\n c = m\n return c.K",
        "T = (1, VALUE)\ndef f(): return T[0] + T[-1]",
        "T = (1, VALUE)\ndef f(c): return T[0 if c else 1]",
        "A = np.full(2, VALUE, 'i8,f8')\ndef f(): return A['f1'][0]",
        "A = np.zeros(VALUE)\ndef f(): return len(A)",
        "A = np.zeros(2, 'intVALUE')\ndef f(): return np.zeros_like(A)",
        "A = np.full(2, VALUE)\ndef f(): return len(A) + A[0]",
        "T = VALUE; ON = True\ndef f(x):\n if x: return 0\n return ON and (T if ON else 0)",
        "T = VALUE\n@register_jitable\ndef g(): return T\ndef f(): return g()",
        "T = VALUE\ndef g(): return T\n@overload(g)\ndef _(): return g\ndef f(): return g()",
        "T = 1000 ** (VALUE * 500)\ndef f(): return T",
        "T = (1,) * VALUE\ndef f(): return len(T)",
        "T = ((1, VALUE), 2)\ndef f(): return T[0][1]",
        "T = VALUE\ndef f(x):\n while x: return T",
        "T = VALUE\ndef f(x): assert x, T",
    ],
)
def test_a_frozen_value_counts(source):
    assert digest(source, 8) == digest(source, 8) != digest(source, 64)


@pytest.mark.parametrize(
    "source",
    [
        "R = np.full(16, VALUE, 'u1').view(np.dtype('i1,f8', align=True)); R[:] = 0, 0\nf = lambda: R[0]",
        "A = np.full(2, VALUE)\ndef f(): return A.itemsize, A.shape",
        "T = collections.namedtuple('T', 'a b')(1, VALUE)\ndef f(): return T.a",
    ],
)
def test_what_is_not_frozen_does_not_count(source):
    assert digest(source, 8) == digest(source, 64) is not None
