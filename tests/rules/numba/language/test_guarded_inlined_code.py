import sys

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from numba import njit, prange

import kshim
from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@njit
def checked(value):
    if value < 0:
        raise ValueError("negative")
    return value


@njit(inline="always")
def refuses(value):
    if value == -2:
        raise ValueError("refused", value)
    if value == -3:
        raise ValueError
    return value


@njit(inline="always")
def stores(log, value):
    log[0] = refuses(value)
    log[1] = checked(value)
    log[2] = 12 // value


@njit(inline="always")
def always_fails():
    raise ValueError("always")


def outcomes(kernel, values, **options):
    def of(function, value):
        try:
            return function(value)
        except (ValueError, ZeroDivisionError) as error:
            return type(error)

    compiled = njit(**options)(kernel)
    return [of(compiled, value) for value in values], [of(kernel, value) for value in values]


def test_inlined_functions_stop_at_their_first_exception():
    def kernel(value):
        log, found = np.full(3, 9), []
        for step in (value, 4, value):
            try:
                stores(log, step)
            except Exception:
                found.append(-1)
            found.extend(log)
        try:
            value += always_fails() if value == 3 else 0
        except Exception:
            found.append(-2)
        return found

    got, want = outcomes(kernel, [-3, -2, -1, 0, 3])
    assert got == want


def test_a_caught_error_does_not_linger():
    def kernel(value):
        found = []
        for step in (value, 1, value, 2):
            try:
                try:
                    found.append(12 // step)
                except Exception:
                    found.append(1 // (step + len(found)))
                found.append(checked(step))
            except Exception:
                found.append(-2)
        return found

    got, want = outcomes(kernel, [-1, 0, 3])
    assert got == want


def test_an_error_after_a_caught_division_is_raised():
    def kernel(value):
        try:
            share = 12 // value
        except Exception:
            share = -1
        return checked(share)

    assert outcomes(kernel, [0, 4]) == ([ValueError, 3],) * 2


def test_an_inlined_raise_is_cleared_with_no_other_rule():
    def kernel(value):
        found = []
        for step in (value, 1):
            try:
                found.append(refuses(step))
            except Exception:
                found.append(99)
        return found

    with kshim.configured(disable="balanced-try-blocks"):
        assert outcomes(kernel, [-3]) == ([[99, 1]],) * 2


def test_inner_functions_and_comprehensions_stop_too():
    def kernel(value):
        log, last = [0], 7

        def noted(item):
            log.append(item)
            return item

        def inner(item):
            nonlocal last
            if item == -2:
                raise ValueError("refused")
            last = checked(item)
            try:
                noted(checked(item - 2))
            except Exception:
                noted(50)

        try:
            inner(value)
            made = [checked(2 - at) + noted(at) for at in range(value)]
        except Exception:
            return [*log, last, -1]
        return [*log, last, len(made)]

    got, want = outcomes(kernel, [-2, -1, 1, 2, 5])
    assert got == want


def test_nothing_uses_the_result_of_a_failed_step():
    def kernel(key):
        table, scaled = {1: (np.arange(3.0),)}, np.ones(2)

        def looked_up(key):
            item = table[key % 2][0][2]
            np.multiply(scaled, checked(key), scaled)
            return item

        try:
            return looked_up(key) + scaled[0]
        except Exception:
            return -scaled[0]

    got, want = outcomes(kernel, [0, -1, 3])
    assert got == want == [-1, -1, 5]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Numba raises an error of its own after `finally`")
def test_an_exception_that_is_passed_on_keeps_its_arguments():
    @njit
    def kernel(log, value):
        def inner(item):
            if item == 5:
                raise ValueError("inner", item)
            return item

        try:
            return len([inner(refuses(item)) for item in (1, value) if item])
        finally:
            log[0] += 1

    log = np.zeros(1)
    for value, arguments in ((-2, ("refused", -2)), (5, ("inner", 5)), (-3, ())):
        with pytest.raises(ValueError) as caught:
            kernel(log, value)
        assert caught.value.args == arguments
    assert (kernel(log, 0), log[0]) == (1, 4)


def test_an_inlined_prange_stays_parallel():
    def kernel(n):
        def threads(out):
            for i in prange(len(out)):
                out[i] = i

        out = np.empty(n)
        try:
            threads(out)
        except Exception:
            out[0] = -1
        return out.sum()

    compiled = njit(parallel=True)(kernel)
    assert compiled(4) == 6
    assert compiled.overloads[compiled.signatures[0]].metadata["parfors"]


@right((np.zeros(3), 4))
def test_inlined_code_that_does_not_raise(log, value):
    try:
        stores(log, value)
    except Exception:
        return log - 1
    return log * 2


def test_a_caught_raise_leaks_nothing(python):
    program = """
        import kshim
        from numba import njit
        from numba.core.runtime import rtsys

        @njit
        def kernel(value, text):
            def inner():
                if value: raise ValueError(text, value)

            caught = 0
            for _ in range(5):
                try: inner()
                except Exception: caught += 1
                try: inner()
                except: caught += 1
            return caught

        caught, counts = kernel(1, "hot"), rtsys.get_allocation_stats()
        print(caught, counts.alloc - counts.free)
    """
    assert python(program, NUMBA_NRT_STATS=1).stdout.split() == ["10", "0"]


@right((1.5, 2.5), callers=False)
def test_a_method_that_has_a_name(a, b):
    first, second = [0.0], [0.0]

    def fill():
        nonlocal first
        push = first.append
        first = second
        push(checked(a))
        push(checked(b))

    try:
        fill()
    except Exception:
        return -1
    return len(first)


test_the_advice = advice("numba/inlined_exception__store_after_failure", ('njit(inline="always")', "njit"))
