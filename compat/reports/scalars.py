"""Reports about arithmetic on single numbers. Each program gets Numba as `nb`, or a stand-in."""

import numpy as np

ONE = 1


def report_9986(nb):
    return nb.njit(lambda x: np.left_shift(x, 2))(np.uint8(200))


def report_10151(nb):
    return nb.njit(lambda now, start: now >= start + 10)(np.uint64(2**60 + 5), np.uint64(2**60))


def report_4124(nb):
    return nb.njit(lambda a, b: a * b % 1000003)(np.uint64(2**32 - 5), np.uint64(2**32 - 17))


def report_1386(nb):
    return nb.njit(lambda micros: int((10**15 + micros) * 1000))(np.uint64(654321))


def report_143(nb):
    return nb.njit(lambda a, b: a % b)(np.uint32(2**30 + 3), np.uint32(2**31 + 9))


def report_4665(nb):
    return nb.njit(lambda a, b: np.mod(a, b))(np.uint64(2**64 - 3), np.uint64(10))


def report_9929(nb):
    return nb.njit(lambda v: abs(int(v[0]) - int(v[1])))(np.array([10, 200], np.uint8))


def report_8169(nb):
    return nb.njit(lambda n: n**-1)(4)


def report_7012(nb):
    return nb.njit(lambda places: pow(10, places))(-2)


def report_2306(nb):
    return nb.njit(lambda grams, ten: grams * ten**-3)(2500.0, 10)


def report_538(nb):
    return nb.njit("uint64(uint64)")(lambda n: -n)(7)


def report_2624(nb):
    return nb.njit(lambda n: -(n == 3))(3)


def report_1304(nb):
    return nb.njit(lambda n: (1 << n, True << n))(40)


def report_151(nb):
    return nb.njit(lambda a, b: a % b)(np.int16(-900), np.int16(-30))


def report_535(nb):
    return nb.njit(lambda a, b: a == b)(0.25 + 0j, 2 + 0j)


def report_256(nb):
    return nb.njit(lambda a, b: (a != b, a != a))(1 + 1j, 1 + 2j)


def report_288(nb):
    return nb.njit(lambda start, stop: list(range(start, stop, 3)))(5, 4)


def report_10010(nb):
    return nb.njit(lambda v: np.sin(v))(np.array([20, 50], np.uint8))


def report_9628(nb):
    return nb.njit(lambda n: n + 2)(2**63 - 1)


def report_9066(nb):
    return nb.njit(lambda bits: 2**bits % 1000)(70)


def report_1089(nb):
    return nb.njit(lambda ends: list(range(ends[0], ends[1])))(np.array([2**32, 2**32 + 2], np.uint64))


def report_9990(nb):
    return nb.njit(lambda n: np.add(n, 2))(np.uint64(2**64 - 1))


def report_4327(nb):
    return nb.njit(lambda v: np.array([v[0] * v[0]]).itemsize)(np.ones(1, np.int32))


def report_784(nb):
    return nb.njit(lambda x: bool(x))(np.nan)


def report_5133(nb):
    return nb.njit(lambda n: n is ONE)(1)
