import sys

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from kshim.core import journal
from tests.harm import right
from tests.rules.advice import advice

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.skipif(
        sys.version_info < (3, 11), reason="the rule is for the bytecode of Python 3.11 and later"
    ),
]


def one(fails):
    if fails:
        raise ValueError("failed")
    return 1


inlined = numba.njit(inline="always")(lambda fails: one(fails) + 1)
one = numba.njit(one)


def after_a_comprehension(first, second):
    count = len([x for x in range(4) if x > first]) + len({x: 1 for x in range(3) if x})
    return count + one(second)


def after_a_handler(first, second):
    try:
        total = one(first)
    except Exception:
        total = 5
    return total + one(second)


def two_handlers(first, second):
    total = 0
    try:
        total += one(first)
    except Exception:
        total += 10
    try:
        total += one(second)
    except Exception:
        total += 100
    return total


def loop_in_try(first, second):
    total = 0
    try:
        for k in range(3):
            if k:
                total += one(first and k == 2)
    except Exception:
        total += 10
    return total + one(second)


def choice_in_try(first, second):
    total = 0
    for k in range(2):
        try:
            total += one(first if k else False)
            total += 6 // (k if second else 1)
            total += one(False if k == 0 else len([x for x in range(2) if x == second]) > 1)
        except Exception:
            total += 10
    return total + one(second and first)


def try_in_loop(first, second):
    total = 0
    for k in range(4):
        try:
            if k == 1:
                continue
            if first and k == 2:
                raise KeyError
            total += one(first)
        except Exception:
            total += 10
    return total + one(second)


def nested(first, second):
    try:
        try:
            total = one(first)
        except Exception:
            total = 10
        total += one(second)
    except Exception:
        total = 100
    return total + one(first and second)


def inlined_in_try(first, second):
    try:
        total = len([x for x in range(3) if x]) + inlined(first)
    except Exception:
        total = 10
    return total + one(second)


def division_in_try(first, second):
    try:
        total = 1 / (1 - first)
    except Exception:
        total = 10.0
    return total + one(second)


def next_in_try(first, second):
    items, total = iter(range(2 + first)), 0
    while True:
        try:
            total += next(items)
        except Exception:
            break
    return total + one(second)


def raised_in_a_comprehension(first, second):
    return len([one(x) for x in (first, second) if x != 7])


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError:
        return "raised"


@pytest.mark.parametrize(
    "kernel",
    [
        *(after_a_comprehension, after_a_handler, two_handlers, loop_in_try, try_in_loop, nested),
        *(choice_in_try, inlined_in_try, division_in_try, next_in_try, raised_in_a_comprehension),
    ],
)
def test_each_exception_goes_where_python_sends_it(kernel):
    compiled = numba.njit(kernel)
    for arguments in [(first, second) for first in (False, True) for second in (False, True)]:
        assert outcome(compiled, *arguments) == outcome(kernel, *arguments), arguments


def test_a_function_without_handlers_is_left_alone():
    with journal.listening() as events:
        assert numba.njit(lambda n: len([x for x in range(n)]))(3) == 3  # noqa: C416
    assert "balanced-try-blocks" not in {event.rule for event in events}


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


@right((np.arange(4), 1), (np.arange(4), 0))
def test_a_caught_error_with_nothing_after_it(v, n):
    total = v * 2
    for each in v:
        try:
            total[each] += int(each) // n
        except Exception:
            total[each] = -1
    return total


@right((2,), (6,))
def test_an_operand_of_a_failed_step_is_released(n):
    try:
        items = list(range(n))
        found = items[3]
    except Exception:
        found = -1
    return found


test_the_advice = advice(
    "numba/lost_exception__after_comprehension",
    (
        "    return checked(len([x for x in values if x > 0]))",
        "    kept = []\n"
        "    for x in values:\n"
        "        if x > 0:\n"
        "            kept.append(x)\n"
        "    return checked(len(kept))",
    ),
)
