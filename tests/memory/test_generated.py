"""The generated tests for overlap, against a walk over every item's address."""

import itertools

import pytest

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")

from numba.extending import intrinsic

from kshim.memory import overlap, routines
from kshim.memory.generated import View
from kshim.memory.routines import Walk

pytestmark = pytest.mark.host("numba")

CUTS = [np.s_[:3], np.s_[1:4], np.s_[3:], np.s_[::2], np.s_[1::2], np.s_[2::-1], np.s_[:0:-2]]


@intrinsic
def answers(typingctx, source, target):
    """For each walk, what the quick test and the exact one say."""
    result = numba.types.UniTuple(numba.boolean, 2 * len(Walk))

    def codegen(context, builder, signature, args):
        routines.link(context)
        views = [View.of(context, builder, *pair) for pair in zip(signature.args, args, strict=True)]
        tests = [
            test.value
            for walk in Walk
            for test in (overlap.may_interfere(*views, walk), overlap.any_interferes(views, [(0, 1, walk)]))
        ]
        return context.make_tuple(builder, result, tests)

    return result(source, target), codegen


def addresses(view):
    return [view.ctypes.data + int(np.dot(index, view.strides)) for index in np.ndindex(view.shape)]


def interferes(source, target, walk):
    steps = itertools.product(enumerate(addresses(source)), enumerate(addresses(target)))
    met = [(read, write) for (read, one), (write, other) in steps if one == other]
    return any({Walk.ANY: True, Walk.ITEMWISE: r != w, Walk.ORDERED: r > w}[walk] for r, w in met)


@pytest.mark.parametrize("ndim", [1, 2])
def test_no_hazard_is_missed_and_arrays_that_share_nothing_pass(ndim):
    base = np.zeros((6,) * ndim)
    views = [base[cut] for cut in itertools.product(CUTS, repeat=ndim)]
    views += [view.T for view in views[::5]]
    kind = numba.types.Array(numba.float64, ndim, "A")
    ask = numba.njit((kind, kind))(lambda source, target: answers(source, target))
    for source, target in itertools.product(views, repeat=2):
        found = ask(source, target)
        for walk in Walk:
            quick, exact = found[2 * walk : 2 * walk + 2]
            if interferes(source, target, walk):
                assert quick and exact, (walk, addresses(source), addresses(target))
            elif source.strides == target.strides or not np.shares_memory(source, target):
                assert not exact, (walk, addresses(source), addresses(target))
