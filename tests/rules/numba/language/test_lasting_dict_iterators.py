import pytest

numba = pytest.importorskip("numba")

from numba import njit
from numba.typed import Dict

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def table():
    found = Dict()
    for key in range(5):
        found[key * 7] = key / 2
    return found


def keys(d):
    for key in d:  # noqa: UP028
        yield key


def numbered(d):
    for at, (key, value) in enumerate(d.items()):
        yield at + key + value


def paired(d):
    for (a, b), c in zip(zip(d.keys(), d.values()), d):  # noqa: B905
        for inner in d.values():
            yield a + b + c + inner


@pytest.mark.parametrize("generator", [keys, numbered, paired])
def test_a_generator_goes_through_a_dictionary(generator):
    compiled, d = numba.njit(generator), table()
    assert list(zip(compiled(d), compiled(d), strict=True)) == [(each, each) for each in generator(d)]
    assert numba.njit(lambda d: list(compiled(d)))(d) == list(generator(d))


def test_stored_and_returned_iterators_keep_their_own_positions():
    start = numba.njit(lambda d: iter(d))

    @numba.njit
    def kernel(d):
        cursors = [start(d) for _ in range(3)]
        next(cursors[1])
        return [next(each) for each in cursors]

    d = table()
    assert kernel(d) == [0, 7, 0]
    assert d._opaque.refcount == 1


def test_a_plain_loop_over_a_dictionary_is_left_alone():
    def kernel(d):
        total = 0.0
        for at, key in enumerate(d):
            total += at * d[key]
        return total, max(zip(d.keys(), d.values())), list(enumerate(d))  # noqa: B905

    assert "lasting-dict-iterators" not in agree(kernel, lambda: [table()]).fired


@right.script
def test_a_generator_that_is_dropped_early():
    generator, d = njit(keys), table()

    @njit
    def first(d):
        for key in generator(d):
            return key
        return -1

    compiled = with_callers(first, d)
    return lambda: (next(generator(d)), compiled())


@right.script(fires=False)
def test_an_iterator_that_is_handed_to_a_helper_or_a_generator():
    skip, generator, d = njit(lambda items: next(items)), njit(keys), table()

    @njit
    def kernel(d):
        items = iter(d)
        return skip(items), next(generator(items)), next(items)

    return lambda: kernel(d)


def test_two_names_of_one_iterator_and_a_generator_within_another():
    def inner(d):
        items = iter(d)
        for first, second in zip(items, items):  # noqa: B905
            yield first + second
        yield len(list(items))

    def outer_of(generator):
        def outer(d):
            for each in generator(d):  # noqa: UP028
                yield each

        return outer

    assert list(njit(outer_of(njit(inner)))(table())) == list(outer_of(inner)(table()))


@right.script(fires=False)
def test_a_list_of_one_iterator_in_a_function_that_raises():
    d = table()

    @njit
    def kernel(d):
        cursors = [iter(d)]
        for key in cursors[0]:
            if key > 7:
                raise ValueError("too large")

    return lambda: pytest.raises(ValueError, kernel, d).typename


@right.script(fires=False)
def test_a_generator_in_object_mode():
    @numba.jit(forceobj=True, looplift=False)
    def halves(n):
        yield n / 2
        yield n / 4

    @numba.jit(forceobj=True)
    def lifted(n):
        total = 0
        for i in range(n):
            total += i
        yield total

    return lambda: [*halves(3), *lifted(4)]


@right.script(allocates="the position is on the heap")
def test_iterators_on_the_heap_when_a_step_raises():
    d = table()
    sixth = njit(lambda items: [next(items) for _ in range(6)][-1])

    @njit
    def kernel(d, count):
        cursors = [iter(d) for _ in range(count)]
        return sixth(cursors[0]) + len(cursors)

    return lambda: pytest.raises(StopIteration, kernel, d, 1).typename


test_the_advice = advice(
    "numba/dict_iterator__one_for_each_table",
    ("[iter(table) for", "[list(table) for"),
    ("next(cursor)", "cursor[0]"),
)
