"""Rows that exist only for the call that appends them."""

from numba.typed import List


def rows_of(make):
    rows = make()
    for n in range(5):
        rows.append([n])
    others = [[-1] for _ in range(1000)]
    return [rows[n][0] for n in range(5)], len(others)


def compiled():
    return rows_of(List)


def reference():
    return rows_of(list)
