import pytest

import kshim
from kshim import hooks
from kshim.core import journal
from tests.gpu import MARKS, gpu

pytestmark = MARKS


def overflows(a):
    a[1] = a[0] + 1 < a[0]


def ptx_of(function, **options):
    from numba import cuda, int64

    return cuda.compile(function, (int64[::1],), cc=(8, 0), abi="numba", **options)[0]


@pytest.mark.parametrize("options", [{}, {"output": "ltoir"}, {"debug": True, "opt": False}], ids=str)
def test_a_rewrite_reaches_nvvm_under_the_kernels_name(options):
    with kshim.configured(enable="wrapping-integers"), journal.listening() as events:
        ptx_of(overflows, **options)
    assert {(e.rule, e.action, e.kernel) for e in events} == {
        ("wrapping-integers", "fired", f"{__name__}.overflows")
    }


def test_a_rule_can_be_limited_to_a_kernel():
    assert "setp" not in ptx_of(overflows)
    with kshim.configured(enable="wrapping-integers@another"):
        assert "setp" not in ptx_of(overflows)
    with kshim.configured(enable="wrapping-integers@overflows"):
        assert "setp" in ptx_of(overflows)


def test_text_that_no_rule_matches_is_untouched(monkeypatch):
    from numba.cuda.cudadrv import nvvm

    def store(a):
        a[0] = 1

    given, added = [], []
    with kshim.configured(enable="*"):
        hooked, prepare = nvvm.compile_ir, nvvm.llvm_replace
        monkeypatch.setattr(
            nvvm, "compile_ir", lambda ir, **options: given.extend(ir) or hooked(ir, **options)
        )
        monkeypatch.setattr(nvvm, "llvm_replace", lambda text: added.append(text) or prepare(text))
        ptx_of(store)
        monkeypatch.undo()
    assert given and all(one is other for one, other in zip(given, added, strict=True))


def test_importing_and_compiling_are_silent_and_leave_the_driver_alone(python):
    done = python(
        """
        import kshim
        from numba import cuda
        cuda.compile_ptx(lambda: None, (), cc=(8, 0))
        print(cuda.cudadrv.driver.driver.pid, kshim.events())
        """
    )
    assert (done.stdout, done.stderr) == ("None []\n", "")


def test_the_simulator_is_left_alone(python):
    done = python("import kshim, numba.cuda; print(kshim.events())", NUMBA_ENABLE_CUDASIM=1)
    assert (done.stdout, done.stderr) == ("[]\n", "")


@pytest.mark.parametrize(("capability", "fires"), [(">=9", False), (">=8,<8.6", True)])
def test_the_gate_sees_the_capability_that_is_compiled_for(python, tmp_path, capability, fires):
    (tmp_path / "bug.toml").write_text(
        f"""
        format = 1
        [[bug]]
        id = "mine"
        summary = "Mine"
        host = "numba-cuda"
        rule = "wrapping-integers"
        evidence = "reported"
        versions = {{ compute-capability = "{capability}", cuda-toolkit = ">=11" }}
        """
    )
    done = python(
        """
        import kshim
        from numba import cuda, int64
        cuda.compile_ptx(lambda x: x + 1 < x, (int64,), device=True, cc=(8, 0))
        print(bool(kshim.events()))
        """,
        KSHIM_COMPAT=tmp_path / "bug.toml",
    )
    assert (done.stdout, done.stderr) == (f"{fires}\n", "")


def test_the_target_has_none_for_what_cannot_be_read():
    from numba import cuda

    target = hooks.hook("numba-cuda").target()
    assert target.versions["cuda-toolkit"]
    facts = target.versions["cuda-driver"], target.versions["compute-capability"], target.device.get("name")
    assert [fact is not None for fact in facts] == [cuda.is_available()] * 3


def test_cached_kernels_are_kept_apart(python):
    gpu()
    program = """
        import kshim, numpy as np
        from numba import cuda

        @cuda.jit(cache=True)
        def kernel(a):
            a[0, 0] = a[1].flat[-1]

        a = np.arange(4).reshape(2, 2)
        kernel[1, 1](a)
        print(a[0, 0], sum(kernel.stats.cache_hits.values()))
        """
    runs = [python(program, KSHIM=on).stdout for on in (0, 1, 1, 0)]
    assert runs == ["1 0\n", "3 0\n", "3 1\n", "1 1\n"]
