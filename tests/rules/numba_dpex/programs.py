"""Run one function on NumPy arrays and, under `@dpjit`, on the same views of device arrays."""

import numpy as np
import pytest

from kshim.core import journal

dpnp = pytest.importorskip("dpnp")
dx = pytest.importorskip("numba_dpex")


def upload(base):
    return dpnp.asarray(base, order="F" if np.isfortran(base) else "C")


def download(result):
    return dpnp.asnumpy(result) if isinstance(result, dpnp.ndarray) else result


def check(program, *bases, views=lambda *arrays: arrays, reference=None):
    """Compare the result, and every element of the arrays behind the arguments."""
    compiled = program if hasattr(program, "py_func") else dx.dpjit(program)
    host = [base.copy(order="K") for base in bases]
    device = [upload(base) for base in bases]
    want = (reference or compiled.py_func)(*views(*host))
    np.testing.assert_array_equal(download(compiled(*views(*device))), want)
    for got, expected in zip(device, host, strict=True):
        np.testing.assert_array_equal(download(got), expected)
    return compiled


def numbers(*shape, order="C", dtype=np.float64):
    return np.array(np.arange(1, 1 + np.prod(shape)).reshape(shape), dtype, order=order)


def fired(rule, run):
    """The details of what the rule did during `run`."""
    with journal.listening() as events:
        run()
    return [event.detail for event in events if (event.rule, event.action) == (rule, "fired")]


def checked(program, base):
    """For a right program of one array: a function that runs it from a compiled caller, and checks it."""
    inner = dx.dpjit(program)
    caller = dx.dpjit(lambda a: inner(a))

    def run():
        host, device = base.copy(order="K"), upload(base)
        got = download(caller(device)), download(device)
        np.testing.assert_equal(got, (program(host), host))
        return got

    return run
