"""What the digest of a cached function notices, and what it must not. Nothing here is compiled."""

import linecache

import pytest

pytest.importorskip("numba")

from kshim.ir.numba import dependencies

pytestmark = pytest.mark.host("numba")

HEAD = """
import collections, types, numpy as np
from numba import njit, objmode, stencil, int8, int64
from numba.experimental import jitclass
"""


def digest(source, value):
    scope = {"__name__": "program"}
    text, name = HEAD + source.replace("VALUE", str(value)) + "\n", f"<{source} {value}>"
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), scope)
    return (dependencies.digests(scope["f"]) or [None])[-1]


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
    ],
)
def test_a_frozen_value_counts(source):
    assert digest(source, 8) == digest(source, 8) != digest(source, 64)


@pytest.mark.parametrize(
    "source",
    [
        "T = VALUE\ndef now(): return T\ndef f():\n with objmode(t='f8'): t = now()",
        "R = np.full(16, VALUE, 'u1').view(np.dtype('i1,f8', align=True)); R[:] = 0, 0\nf = lambda: R[0]",
    ],
)
def test_what_is_not_frozen_does_not_count(source):
    assert digest(source, 8) == digest(source, 64)
