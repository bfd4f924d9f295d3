"""Reports about NumPy's functions. Each program gets Numba as `nb`, or a stand-in."""

import numpy as np
from numpy import nan


def report_10026(nb):
    return nb.njit(lambda: np.signbit(np.array([-np.nan, 1.0, np.nan])))()


def report_9734(nb):
    return nb.njit(lambda rng: rng.binomial(320, 0.125, 6))(np.random.default_rng(4))


def report_10093(nb):
    return nb.njit(lambda v: np.histogram(v, 2))(np.full(3, 4.0))


def report_10025(nb):
    return nb.njit(lambda x: np.around(x, 307))(987.25)


def report_9991(nb):
    return nb.njit(lambda v, caps: np.clip(v, 0, caps))(np.array([[5], [1]]), np.array([2, 9]))


def report_9995(nb):
    return nb.njit(lambda v, low: np.clip(v, low, 5.0))(np.array([1.0, 7.0]), nan)


def report_10042(nb):
    return nb.njit(lambda: np.full(2, 3.0, dtype=bool))()


def report_9992(nb):
    return nb.njit(lambda a, b: np.kron(a, b))(np.array([True, False]), np.array([3, 4]))


def report_10069(nb):
    return nb.njit(lambda a, b: np.union1d(a, b))(np.array([1, nan]), np.array([nan, 2]))


def report_10092(nb):
    return nb.njit(lambda c: np.average(c, axis=(0, 1)))(np.arange(12).reshape(2, 3, 2))


def report_10095(nb):
    return nb.njit(lambda v: np.median(v))(np.array([4, nan, 6, 1, 3]))


def report_5788(nb):
    return nb.njit(lambda v: (np.max(v), np.argmax(v)))(np.array([1, 8, nan]))


def report_4125(nb):
    return nb.njit(lambda v: v.min())(np.array([3, nan]))


def report_10156(nb):
    return nb.njit(lambda a, v: np.searchsorted(a, v))(np.float32([1, 2, 3]), np.float32([7, 5, nan]))


def report_8768(nb):
    return nb.njit(lambda v, bins: np.digitize(v, bins))(np.array([nan, 2]), np.array([3, nan]))


def report_931(nb):
    return nb.njit(lambda v: v.mean())(np.full(9, 120, np.int8))


def report_1652(nb):
    return nb.njit(lambda flags: flags.sum())(np.ones(3, np.bool_))


def report_9684(nb):
    return nb.njit(lambda v: np.count_nonzero(v, axis=0))(np.array([2.0, 0, 5, 1]))


def report_6768(nb):
    return nb.njit(lambda step: np.arange(0, 1, step))(1 / 77) == np.arange(0, 1, 1 / 77)


def report_3499(nb):
    return nb.njit(lambda v: np.sqrt(v))(np.array([-4e60 + 0j]))


def report_2692(nb):
    return nb.njit(lambda v: np.var(v))(np.array([1j, 3, -2 - 2j]))


def report_3888(nb):
    @nb.njit
    def draw(v):
        np.random.seed(11)
        return np.random.choice(v, 3, False)

    return draw(np.arange(40))


def report_7715(nb):
    np.random.seed(11)
    return nb.njit(lambda: np.random.rand())()


def report_8938(nb):
    return nb.njit(lambda v: np.argsort(v))(np.arange(60) % 3)


def report_9840(nb):
    v = np.array([0.1, 0.1, 0.1, 0.1, 0.7, 0.7, 0.7])
    return nb.njit(lambda v, q: np.searchsorted(np.quantile(v, q), v))(v, np.linspace(0, 1, 24))
