"""Kernels of one matrix, for the rules on numba-cuda's copy of Numba's compiler."""

from numpy.testing import assert_array_equal

from kshim.core import journal
from kshim.rules import catalog
from tests.gpu import gpu, numbers


def own_events(events):
    return [event for event in events if event.rule in catalog.ids("numba-cuda")]


def check_events(program, rule):
    """Of numba-cuda's rules only that one fires, or none. This needs no GPU."""
    from numba import cuda, float64

    with journal.listening() as events:
        cuda.compile_ptx(program, (float64[:, ::1],), cc=(8, 0))
    assert {(e.rule, e.action, e.kernel) for e in own_events(events)} == (
        {(rule, "fired", f"{program.__module__}.{program.__name__}")} if rule else set()
    )


def check_result(program, kernel=None):
    cuda, want = gpu(), numbers(3, 3)
    device = cuda.to_device(want)
    (kernel or cuda.jit(program))[1, 1](device)
    program(want)
    assert_array_equal(device.copy_to_host(), want)
    return device.copy_to_host()


def checked(program):
    """For a right program: a function that runs it as a kernel, and as a device function of another."""
    cuda = gpu()
    kernel, inner = cuda.jit(program), cuda.jit(program, device=True)

    @cuda.jit
    def caller(m):
        inner(m)

    return lambda: (check_result(program, kernel), check_result(program, caller))
