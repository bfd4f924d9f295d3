"""The analyses of Numba's IR, on functions that are typed and never run."""

from collections import namedtuple

import pytest

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")

from numba import types
from numba.core import compiler, ir, typed_passes
from numba.core.registry import cpu_target
from numba.experimental import jitclass

from kshim.ir.numba import effects, kinds, summaries
from kshim.ir.numba.aliasing import ANYWHERE, Aliases, Overlap
from kshim.ir.numba.code import between
from kshim.ir.numba.reading import read_code
from kshim.ir.numba.views import Views

pytestmark = pytest.mark.host("numba")

VECTOR, MATRIX = types.float64[::1], types.float64[:, ::1]
Named = namedtuple("Named", "shape size")


@jitclass([("data", types.float64[::1])])
class Box:
    def __init__(self, data):
        self.data = data

    def copy(self):
        return self.data


def typed(function, *arguments):
    contexts = cpu_target.typing_context, cpu_target.target_context
    for context in contexts:
        context.refresh()
    func_ir = compiler.run_frontend(function)
    return read_code(
        func_ir.blocks, typed_passes.type_inference_stage(*contexts, func_ir, arguments, None)[0]
    )


def with_result(expression, *arguments):
    """The code of a function of `a` and `b` that assigns the expression to `x`."""
    scope = {"np": np}
    exec(f"def function(a, b):\n    x = {expression}\n    return x, a, b", scope)
    return typed(scope["function"], *arguments)


@pytest.mark.parametrize(
    "expression",
    ["a[1:]", "a.T", "a[0]", "a.ravel()", "a.reshape(-1)", "np.asarray(a)", "(b, a)[1]", "[a][0]", "a.real"],
)
def test_a_view_shares_memory(expression):
    assert Aliases(with_result(expression, MATRIX, VECTOR)).overlap("x", "a") is Overlap.SHARED


@pytest.mark.parametrize("expression", ["a.copy()", "a + 1", "np.zeros_like(a)", "a[b > 0]", "a.shape"])
def test_a_new_value_shares_none(expression):
    assert Aliases(with_result(expression, MATRIX, VECTOR)).overlap("x", "a") is Overlap.NONE


def test_only_the_caller_knows_whether_arguments_overlap():
    assert Aliases(with_result("b[1:]", MATRIX, VECTOR)).overlap("x", "a") is Overlap.CALLER


@pytest.mark.parametrize(
    "expression, kind",
    [
        ("a.shape", types.NamedUniTuple(VECTOR, 2, Named)),
        ("a.size", types.NamedUniTuple(VECTOR, 2, Named)),
        ("a.copy()", Box.class_type.instance_type),
    ],
)
def test_a_name_proves_nothing(expression, kind):
    assert Aliases(with_result(expression, kind, VECTOR)).overlap("x", "a") is not Overlap.NONE


def test_a_list_leads_to_what_is_put_in_it_later():
    def function(a):
        items = [np.zeros(2)]
        first = items[-1]
        items.append(a)
        return first

    assert Aliases(typed(function, VECTOR)).overlap("first", "a") is Overlap.SHARED


def test_what_is_yielded_is_visible_outside():
    def function(n):
        shown, hidden = np.zeros(n), np.zeros(n)
        yield shown
        shown[0] = hidden[0]

    aliases = Aliases(typed(function, types.intp))
    assert aliases.sites("shown") <= aliases.visible_outside()
    assert not aliases.sites("hidden") & aliases.visible_outside()


def written(code):
    aliases = Aliases(code)
    sites = effects.written_sites(aliases, code.statements)
    return {name for name in "ab" if aliases.sites(name) & sites}


@pytest.mark.parametrize(
    "expression, names",
    [
        ("np.add(a, b)", set()),
        ("a.sum()", set()),
        ("np.add(a, a, b)", {"b"}),
        ("a[1:].sort()", {"a"}),
        ("b.fill(0)", {"b"}),
        ("np.random.shuffle(a)", {"a"}),
    ],
)
def test_what_a_library_call_writes(expression, names):
    assert written(with_result(expression, VECTOR, VECTOR)) == names


def test_a_call_through_a_pointer_may_write_anywhere():
    code = with_result("a(1.0)", types.FunctionType(types.float64(types.float64)), VECTOR)
    assert effects.Touch(ANYWHERE, write=True, deep=True) in effects.touches(code, code.statements)


def test_a_helper_is_judged_by_its_code():
    @numba.njit
    def helper(read, filled, returned):
        filled[1:][0] = read[0]
        return returned[::2]

    helper.compile((VECTOR,) * 3)
    assert summaries.summarise(helper, typed=True) == summaries.Summary({"filled"}, {"returned"})


def test_a_helper_that_takes_an_address_may_do_anything():
    helper = numba.njit(lambda a: a.ctypes.data)
    helper.compile((VECTOR,))
    assert summaries.summarise(helper, typed=True) is None


@pytest.mark.parametrize(
    "kind, holds",
    [
        (types.float64, False),
        (types.UniTuple(types.intp, 2), False),
        (types.Tuple([types.intp, VECTOR]), True),
        (types.voidptr, True),
        (None, True),
    ],
)
def test_which_types_lead_to_memory(kind, holds):
    assert kinds.holds_memory(kind) is holds


def test_views():
    def function(a, m, i, j):
        ahead, behind, again = a[1:], a[:-1], a[1:]
        row, other_row, column = m[i], m[j], m[:, j]
        return ahead, behind, again, row, other_row, column

    code = typed(function, VECTOR, MATRIX, types.intp, types.intp)
    views = Views(code, code.statements)
    assert views.same("ahead", "again") and not views.same("ahead", "behind")
    assert views.in_step("ahead", "behind", ordered=True)
    assert not views.in_step("behind", "ahead", ordered=True)
    assert not views.in_step("ahead", "behind", ordered=False)
    assert views.in_step("row", "other_row", ordered=False)
    assert not views.in_step("row", "column", ordered=True)


def test_between_holds_a_loop_and_no_branch_that_leaves():
    def kernel(n):
        first = 1
        if n < 0:
            left = 2
            return left
        while n:
            repeated = n = n - 1
        last = first + repeated
        return last

    blocks = compiler.run_frontend(kernel).blocks
    found = read_code(blocks).definitions
    passed = between(blocks, found["first"][0], found["last"][0])
    assigned = {each.target.name for each in passed if isinstance(each, ir.Assign)}
    assert assigned & {"first", "left", "repeated", "last"} == {"repeated"}
