import operator

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting

pytestmark = pytest.mark.host("numba")


def test_operands_must_broadcast_to_the_output():
    shapes = (2, 3), (1, 3), (2, 1)
    inputs = [lambda shape=shape: [np.ones(shape), np.zeros((2, 3))] for shape in shapes]
    function = agree(lambda a, out: np.add(a, 1, out), *inputs).function
    for a, out in ((2, 4), (2, 3)), ((2, 2), (2, 3)), ((2, 3), (1, 3)):
        with pytest.raises(ValueError, match="broadcast"):
            function(np.ones(a), np.zeros(out))


@right((counting(2, 3), counting(3)), (counting(2, 3), counting(1)), (counting(2, 0), counting(1)))
def test_operands_that_broadcast(m, row):
    m += row
    return np.multiply(row, 2.0, m)


def two_updates(p, v, w, log):
    for i in range(len(p)):
        row = p[i]
        row += v[i]
        row -= w[i]
        log[i] = 1


def subscripted(p, v, w, log):
    for i in range(len(p)):
        p[i] += v[i]
        p[i, :] *= 2
        np.add(p[i], w[i], p[i])
        log[i] = 1


def caught(p, v, w, log):
    row = p[0]
    try:
        row += v[0]
        row = p[1]
        row += w[0]
    except Exception:
        row[0] = -1


def outcome(function, arguments):
    try:
        function(*arguments)
    except ValueError:
        return "refused", [each.tolist() for each in arguments]
    return "done", [each.tolist() for each in arguments]


@pytest.mark.parametrize("function", [two_updates, subscripted, caught])
def test_nothing_is_written_after_a_refused_update(function):
    compiled = numba.njit(function)
    for widths in (3, 3), (4, 3), (3, 2), (1, 4):
        got, want = ([counting(2, 3), *(counting(2, n) for n in widths), np.zeros(2)] for _ in range(2))
        assert outcome(compiled, got) == outcome(function, want)


@right((counting(4, 3), counting(3), np.array([2, 0])))
def test_updates_that_are_stored_back(m, row, picks):
    m[picks] += row
    m[1] += row
    kept = m[0]
    kept += row
    m[3] = kept
    rows = [m[0].copy(), m[1]]
    rows[0] += row
    other = m.copy()
    moved = other[2]
    moved *= row
    other = m.copy()
    other[2] = moved
    return rows[0], other


def test_nothing_is_read_after_a_refused_update(python):
    program = """
        import kshim
        import numpy as np
        from numba import njit

        @njit
        def by_items(at, n, m):
            at %= n
            m[at[0]] += m[at[1], ::-1]

        @njit
        def by_a_number(at, n, m):
            far = at[0]
            at %= n
            m[far] += m[far, ::-1]

        for kernel in by_items, by_a_number:
            try:
                kernel(np.full(4, 2**44), np.full(3, 4), np.ones((4, 4)))
            except ValueError:
                print("refused")
    """
    assert python(program).stdout.split() == ["refused"] * 2


def has_spare_indices(array, index):
    is_a_vector = array == numba.uint16[::1]
    return is_a_vector and isinstance(index, numba.types.UniTuple) and len(index) == 5


@numba.extending.overload(operator.getitem)
def _copied(array, index):
    return (lambda array, index: array.copy()) if has_spare_indices(array, index) else None


@numba.extending.overload(operator.setitem)
def _stored(array, index, value):
    def store(array, index, value):
        array[:] = value

    return store if has_spare_indices(array, index) else None


@right((np.ones(3, np.uint16), np.ones(3, np.uint16), 0), promised="overloads are called")
def test_a_subscript_that_the_program_defines(a, b, i):
    b += b
    a[i, i, i, i, i] += b


@pytest.mark.parametrize("shape", [(4, 3), (4, 2, 3), (4, 2, 2, 3)])
def test_a_loop_of_updates_counts_no_references(shape):
    def blocks(p, v):
        for i in range(len(p) // 2):
            block = p[2 * i : 2 * i + 2]
            block += v[2 * i : 2 * i + 2]
            p[i] -= v[i]

    function = agree(blocks, lambda: [counting(*shape), counting(*shape)]).function
    assert "call void @NRT_incref" not in function.inspect_llvm(function.signatures[0])


test_the_advice = advice(
    "numba/output_shape__longer_operand", ("+= amounts", "+= np.broadcast_to(amounts, totals.shape)")
)
