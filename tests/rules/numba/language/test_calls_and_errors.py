"""Recursion through the cache, defaults, and what an exception leaves behind."""

import numpy as np
import pytest

numba = pytest.importorskip("numba")

pytestmark = pytest.mark.host("numba")

RECURSIVE = """
    import kshim
    import numpy as np
    from numba import njit

    @njit(cache=True)
    def root(parents, at):
        return parents[at] if parents[at] == at else root(parents, parents[at])

    @njit(cache=True)
    def is_even(n):
        return True if n == 0 else is_odd(n - 1)

    @njit(cache=True)
    def is_odd(n):
        return False if n == 0 else is_even(n - 1)

    found = root(np.array([0, 0, 1], np.uint64), np.uint32(2))
    print(found, is_even(7), is_odd(7), len(root.stats.cache_hits))
"""


def test_recursive_functions_work_in_a_second_process(python):
    first, second = python(RECURSIVE), python(RECURSIVE)
    assert (first.stdout.split(), second.stdout.split()) == tuple(["0", "False", "True", n] for n in "01")
    assert '"is_odd" as it uses functions that call each other' in first.stderr


def test_each_raise_has_its_own_arguments():
    @numba.njit
    def other(x):
        raise ValueError(np.uint64(x))

    @numba.njit(inline="always")
    def inlined(text):
        raise ValueError(text)

    @numba.njit
    def kernel(x, text):
        if x == 0:
            raise ValueError(x - 1)
        if x == 1:
            inlined(text + "!")
        other(x)

    for x, wanted in (0, -1), (1, "hot!"), (-1, 2**64 - 1):
        with pytest.raises(ValueError) as caught:
            kernel(x, "hot")
        assert caught.value.args == (wanted,)


def test_sizes_that_differ_in_a_prange_raise_numpys_error_and_numbas():
    @numba.njit(parallel=True)
    def kernel(out, row):
        for i in numba.prange(len(out)):
            out[i, :] = row * 2

    with pytest.raises(ValueError, match="Sizes of") as caught:
        kernel(np.zeros((8, 4)), np.ones(3))
    assert isinstance(caught.value, AssertionError)


def test_equal_defaults_stay_apart():
    functions = [lambda k=(7, 9): k, lambda k=(7.0, 9.0): k, lambda k=-0.0: k, lambda k=0.0: k]
    compiled = list(map(numba.njit, functions))
    assert [repr(each()) for each in compiled] == [repr(each()) for each in functions]


@pytest.mark.parametrize("values", [np.ones(2), np.ones(9), np.ones(5), (1.0, 1.0)])
def test_an_assignment_that_fails_in_try_writes_nothing(values):
    def kernel(row, values):
        try:
            row[:] = values
        except Exception:
            return row - 1
        return row

    np.testing.assert_equal(numba.njit(kernel)(np.zeros(5), values), kernel(np.zeros(5), values))


def test_a_handler_keeps_the_arrays_that_it_uses(python):
    program = """
        import kshim
        import numpy as np
        from numba import njit

        @njit
        def kernel(n):
            a, b = np.arange(n), np.arange(n + 1)
            try:
                c = a + b
            except Exception:
                c = a
            others = np.full(n, 99), np.full(n, 98)
            return c.sum(), others

        print(kernel(3)[0])
    """
    assert python(program, NUMBA_OPT=1).stdout.split() == ["3"]


def test_an_unused_draw_moves_the_generator_on():
    def kernel():
        np.random.seed(0)
        np.random.permutation(5)
        np.random.normal()
        return [np.random.rand() for _ in range(2)], np.zeros(2) + 1

    np.testing.assert_equal(numba.njit(parallel=True)(kernel)(), kernel())
