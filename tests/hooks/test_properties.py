"""What must always hold, on the real Numba. Unknown versions are in tests/test_gate.py."""

import gc
import warnings
import weakref

import pytest
import tomli_w

import kshim
from kshim.core import journal, tables
from kshim.hooks import patching, policy

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")
pytestmark = pytest.mark.host("numba")

KERNEL = """
import numba, numpy as np
def last(a):
    return a.flat[-1]
ARRAY = np.arange(12)[4:10].reshape(2, 3)
"""


def last(a):
    return a.flat[-1]


def answer(function=last):
    """9 is right. Without the cure Numba reads the element before the view, 3."""
    return numba.njit(function)(np.arange(12)[4:10].reshape(2, 3))


def test_narrow():
    def both(a, i):
        return a.flat[0] + a.flat[i]

    with journal.listening() as events:
        numba.njit(lambda a: a.flat[0])(np.ones(2))
        numba.njit(both)(np.ones(2), 1)
    assert [(e.rule, e.kernel.rpartition(".")[2]) for e in events] == [("negative-flat-index", "both")]


def test_untouched(python):
    """With every rule on, LLVM gets the very text that it gets without kshim."""
    program = """
        import hashlib, kshim, numba, numpy as np
        from numba.core.codegen import CPUCodeLibrary

        original = CPUCodeLibrary._optimize_functions
        def watch(self, module):
            if "scale" in module.name:
                print(hashlib.sha256(str(module).encode()).hexdigest())
            original(self, module)
        CPUCodeLibrary._optimize_functions = watch

        @numba.njit
        def scale(a, x):
            return a[0] * x if x > 0 else x
        scale(np.ones(2), 2.0)
    """
    plain, patched = python(program, KSHIM=0), python(program, KSHIM_ENABLE="*")
    assert patched.stdout == plain.stdout != ""
    assert patched.stderr == ""


def test_never_silent_when_a_rule_fails(monkeypatch):
    from kshim.rules.numba.support import flat_indices

    def fail(compiler, state, statement, flats):
        state.func_ir.blocks.clear()
        raise RuntimeError("no such luck")

    monkeypatch.setattr(flat_indices, "_wrapped", fail)
    with pytest.warns(kshim.KshimWarning, match="negative-flat-index .*last: .*no such luck") as caught:
        assert answer() == answer() == 3
    assert len(caught) == 1
    with kshim.configured(strict=True), pytest.raises(kshim.KshimError, match="no such luck"):
        answer()


def test_never_silent_when_a_result_does_not_verify(monkeypatch):
    from kshim.rules.drivers import wrapping_integers

    nonsense = kshim.Rewrite(lambda text, kernel: text + "\nnonsense")
    monkeypatch.setattr(wrapping_integers, "CURES", {"llvm": (nonsense,)})
    with kshim.configured(enable="wrapping-integers"), pytest.warns(kshim.KshimWarning, match="wrapping-int"):
        assert numba.njit(lambda x: x + 1)(1) == 2


@pytest.mark.parametrize(
    "target, params, cause",
    [
        ("numba.core.ir:Loc.strformat", ("self", "other"), "kshim expects"),
        ("numba.core.ir:Loc.gone", ("self",), "gone"),
        ("numba.core.gone:name", None, "is gone"),
    ],
)
def test_never_silent_when_a_seam_moved(target, params, cause):
    with pytest.warns(kshim.KshimWarning, match=cause):
        patching.add_seam(kshim.Patch(target, params, lambda original: pytest.fail("it was installed")))


def test_caches(python):
    program = (
        f"import kshim{KERNEL}f = numba.njit(cache=True)(last)\nprint(f(ARRAY), len(f.stats.cache_hits))"
    )
    off, disabled = {"KSHIM": 0}, {"KSHIM_DISABLE": "negative-flat-index"}
    runs = [python(program, **variables).stdout.split() for variables in (off, {}, {}, off, disabled, {})]
    assert runs == [["3", "0"], ["9", "0"], ["9", "1"], ["3", "1"], ["3", "0"], ["9", "1"]]


def test_a_warm_start_loads_no_table_and_no_rule(python):
    program = f"""import kshim, sys{KERNEL}
print(numba.njit(cache=True)(last)(ARRAY), end=" ")
print("kshim.core.tables" in sys.modules, "kshim.rules.numba" in sys.modules)
print(numba.njit(lambda a: a.flat[-1])(ARRAY))
"""
    assert [python(program).stdout for _ in range(2)] == ["9 True True\n9\n", "9 False False\n9\n"]


def test_a_loop_built_round_a_cached_kernel_is_cured(python):
    program = """
        import kshim, numba

        @numba.vectorize(["i8(i8, i8)"], target="parallel", cache=True)
        def add(a, b):
            return a + b
        print(*(event.rule for event in kshim.events()))
    """
    assert [python(program).stdout for _ in range(2)] == ["ordered-ufunc-loops raise-from-threads\n"] * 2


def test_a_users_table_gets_a_cache_of_its_own(python, tmp_path):
    bug = next(bug for bug in policy.bugs() if bug.rule == "negative-flat-index")
    program = f"import kshim{KERNEL}print(numba.njit(cache=True)(last)(ARRAY))"
    answers = []
    for default in (True, False):
        table = {"format": 1, "bug": [{**tables.entry(bug), "default": default}]}
        (tmp_path / "mine.toml").write_text(tomli_w.dumps(table))
        answers.append(python(program, KSHIM_COMPAT="mine.toml").stdout)
    assert answers == ["9\n", "3\n"]


def test_a_cache_made_under_kshim_is_not_loaded_without_it(python):
    program = f"import kshim{KERNEL}print(numba.njit(cache=True)(last)(ARRAY))"
    assert [python(program, KSHIM=on).stdout for on in (1, 0)] == ["9\n", "3\n"]


def test_code_from_before_the_import_does_not_reach_kshims_cache(python):
    program = f"""import os{KERNEL}
inner = numba.njit(last)
if os.environ["LATE"]:
    inner(ARRAY)
import kshim
@numba.njit(cache=True)
def outer(a):
    return inner(a)
print(outer(ARRAY))
"""
    late, early = python(program, LATE="yes"), python(program, LATE="")
    assert (late.stdout, early.stdout) == ("3\n", "9\n")
    assert "compiled kernels before kshim hooked it" in late.stderr
    assert early.stderr == ""


def test_any_order_with_threads():
    from concurrent.futures import ThreadPoolExecutor

    functions = [eval(f"lambda a: a.flat[-1] + {n}") for n in range(12)]
    with journal.listening() as events, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(answer, functions)) == [9 + n for n in range(12)]
    assert {event.action for event in events} == {"fired"}


def test_uninstall_restores_numba_and_install_cures_again():
    from numba.core.typed_passes import NopythonTypeInference

    assert answer() == 9
    patched = NopythonTypeInference.run_pass
    kshim.uninstall()
    try:
        assert answer() == 3 and not kshim.installed()
        assert not hasattr(NopythonTypeInference.run_pass, "__wrapped__") and hasattr(patched, "__wrapped__")
    finally:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", kshim.KshimWarning)
            kshim.install()
    assert answer() == 9


def test_after_uninstall_no_cured_code_reaches_numbas_own_cache(python):
    program = """
        import kshim, numba, numpy as np

        last = numba.njit(lambda a: a.flat[-1])
        ARRAY = np.arange(12)[4:10].reshape(2, 3)
        last(ARRAY)
        kshim.uninstall()

        @numba.njit(cache=True)
        def caller(a):
            return last(a)

        print(caller(ARRAY), len(caller.stats.cache_hits))
    """
    runs = [python(program, KSHIM=switch).stdout.split() for switch in (1, 0, 1)]
    assert runs == [["9", "0"], ["3", "0"], ["9", "1"]]


def test_a_warning_outlives_a_call_that_numba_rejects(monkeypatch):
    from kshim.rules.numba.support import flat_indices

    monkeypatch.setattr(flat_indices, "_wrapped", lambda *_: 1 / 0)
    callee = numba.njit(lambda a: a.flat[-1])

    def stub(a): ...

    # The first of these compiles the callee, and is then refused.
    numba.extending.overload(stub)(lambda a: lambda a: callee(a).missing)
    numba.extending.overload(stub)(lambda a: lambda a: 1)
    with pytest.warns(kshim.KshimWarning, match="negative-flat-index was not applied"):
        numba.njit(lambda a: stub(a))(np.ones(2))


def test_a_compilation_does_not_hold_its_callers_variables():
    """Numba raises and catches errors as it compiles, and their tracebacks lead to every frame."""

    def caller():
        large = np.ones(3)
        assert answer(lambda a: a.flat[-1] * 2) == 18
        return weakref.ref(large)

    answer(lambda a: a.flat[-1] * 3)  # the first compilation imports modules
    gc.disable()
    try:
        assert caller()() is None
    finally:
        gc.enable()


def test_helpers_nest_as_deeply_as_without_kshim(python):
    code = """
        import sys, kshim, numba

        def chain(depth):
            inner = chain(depth - 1) if depth else abs
            return numba.njit(lambda x: inner(x) + 1)

        print(chain(24)(0), sys.getrecursionlimit())
        try:
            chain(60)(0)
        except (RecursionError, numba.TypingError):
            print("too deep", sys.getrecursionlimit())
    """
    done = python(code)
    assert done.stdout == "25 1000\ntoo deep 1000\n" and "kshim" not in done.stderr


def test_a_request_for_a_literal_compiles_no_more_often_than_in_numba():
    def compilations():
        @numba.njit
        def caller(k):
            return np.array([2 * i for i in range(k - 1)]).size + numba.literally(k)

        with numba.core.event.install_recorder("numba:run_pass") as passes:
            caller(2)
        kernel = caller.py_func.__qualname__
        return sum(
            each.is_start and each.data["qualname"] == kernel and "translate_bytecode" in each.data["name"]
            for _, each in passes.buffer
        )

    with kshim.configured(disable="empty-comprehensions"):
        plain = compilations()
    assert compilations() == plain > 0


def test_a_rule_can_spare_one_kernel():
    with kshim.configured(disable="negative-flat-index@last"):
        assert (answer(), answer(lambda a: a.flat[-1])) == (3, 9)


def test_log_and_dump(python, tmp_path):
    done = python(f"import kshim{KERNEL}numba.njit(last)(ARRAY)", KSHIM_LOG="info", KSHIM_DUMP="dump")
    assert done.stderr == f"kshim: negative-flat-index rewrote __main__.last at {tmp_path / 'program.py'}:4\n"
    assert sorted(path.suffix for path in (tmp_path / "dump").iterdir()) == [".after", ".before", ".diff"]
    assert "_from_start" in next((tmp_path / "dump").glob("*.diff")).read_text()


@pytest.mark.host("numba")
def test_numba_tries_an_operators_declarations_in_its_own_order(python):
    code = """
        import operator, kshim, numba
        numba.njit(lambda: 0)()
        context = numba.core.registry.cpu_target.typing_context
        for each in (operator.getitem, operator.setitem, operator.eq, len):
            print([t.__module__ for t in context.resolve_value_type(each).templates])
    """
    assert python(code).stdout == python(code, KSHIM=0).stdout != ""
