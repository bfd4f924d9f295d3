"""What gets machine code of its own, and that what has none still works."""

import pytest

pytestmark = pytest.mark.host("numba")

PROGRAM = """
import kshim, numba, numpy as np

@numba.njit(cache=True)
def clipped(a, out):
    return np.clip(a, 0.5, 2.0, out)

@numba.njit(cache=True, parallel=True)
def rows(a, b):
    for i in numba.prange(len(a)):
        for j in range(2):
            a[i] += b[j]

a = np.arange(4.0)
print(clipped(a, np.empty(4)).tolist(), rows(a[2:], a), a.tolist())
try:
    clipped(a, np.empty(3))
except ValueError:
    print("refused")
"""


def test_cures_are_linked_into_their_callers_and_their_cache(python):
    cold, warm = (python(PROGRAM, KSHIM_STRICT=1) for _ in range(2))
    assert cold.returncode == warm.returncode == 0, cold.stderr + warm.stderr
    for run in (cold, warm):
        assert run.stdout.splitlines() == ["[0.5, 1.0, 2.0, 2.0] None [0.0, 1.0, 3.0, 4.0]", "refused"]


def test_only_what_a_rule_bears_on_goes_without_machine_code():
    import numba
    import numpy as np
    from numba.extending import overload

    def modules(word):
        engine = numba.core.registry.cpu_target.target_context.codegen()._engine._ee
        return sum(word in module.name for module in engine._modules)

    def of_the_program(x): ...

    def own_implementation(x):
        return x + 1

    overload(of_the_program)(lambda x: own_implementation)
    clipped = numba.njit(lambda a: np.clip(a, 0.5, of_the_program(1.0)))
    assert clipped(np.arange(4.0)).tolist() == [0.5, 1.0, 2.0, 2.0]
    assert (modules("own_implementation"), modules("np_clip"), modules("_choose")) == (1, 0, 0)


def test_a_cure_does_not_compile_numbas_function_again_for_an_argument_left_out():
    import numba
    import numpy as np
    from numba.core import event

    with event.install_recorder("numba:compile") as recorder:
        numba.njit(lambda a: np.clip(a, 0.5, 2.0))(np.ones((2, 2, 2), np.float32))
    names = [each.data["dispatcher"].__name__ for _, each in recorder.buffer if each.is_start]
    assert names.count("clip") == names.count("np_clip_ss") == 1


def test_debug_information_brings_no_warning_about_a_cure(python):
    program = "import kshim, numba, numpy; print(numba.njit(lambda a: numpy.median(a))(numpy.ones(3)))"
    run = python(program, NUMBA_DEBUGINFO=1)
    assert run.stdout == "1.0\n", run.stderr
    assert run.stderr.count("Could not find source") == 1  # the program's own lambda
