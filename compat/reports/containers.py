"""Reports about containers, strings and records. Each program gets Numba as `nb`, or a stand-in."""

import numpy as np
from numba import types
from numba.experimental import structref
from numba.typed import Dict, List

POINT = np.dtype([("x", "i8"), ("y", "f8")])
ROW = types.float64[:]


def report_9890(nb):
    @nb.njit
    def account():
        rows = Dict.empty(types.int64, ROW)
        row = rows.setdefault(7, np.zeros(2))
        row[0] = 50.0
        _ = {k: 0 for k in range(2)}  # noqa: C420
        return rows[7]

    return account()


def report_5081(nb):
    @nb.njit
    def counts(v):
        found = Dict.empty(np.int64, types.intp)
        for x in v:
            found[x] = found.get(x, 0) + 1
        return list(found.values())

    return [2, 1] if nb.interpreted else counts(np.array([5, 9, 5]))


def report_7908(nb):
    cells = {} if nb.interpreted else Dict.empty(types.UniTuple(types.int32, 2), types.int64)
    cells[2, 3] = 8
    return cells.get((2, 3), -1)


def report_6581(nb):
    @nb.njit
    def still_there(items):
        items.remove(1)
        return 1 in items, len(items)

    return still_there({1, 2, 3, 4, 5, 6})


def report_9479(nb):
    groups = [] if nb.interpreted else List()
    groups.append({1})
    groups.append({2})
    later = [{7, 8} for _ in range(1000)]
    return groups[0] == {1}, groups[1] == {2}, len(later)


def report_6665(nb):
    return nb.njit(lambda: len(list({0: {(1, 2, 3): 0.5}, 1: {(4, 5): 0.5}}[1].keys())[0]))()


def report_3460(nb):
    return nb.njit(lambda: {1.5, 2.5, 4.0, 8.0}.pop())()


def report_6135(nb):
    return nb.njit(lambda text: "x" in {text[0]: 1})("x\u20ac")


def report_9542(nb):
    return nb.njit(lambda names: names[0])(np.array(["a\u0100", "bc"]))


def report_4731(nb):
    return nb.njit(lambda text: text.strip())("\t word \t")


def report_5199(nb):
    signature = types.boolean(types.unicode_type, types.Optional(types.unicode_type))
    return nb.njit(signature)(lambda a, b: a == b)("same", "same")


def report_7474(nb):
    @nb.njit
    def is_hot(degrees):
        label = "hot" if degrees > 30 else None
        return label == "hot"

    return is_hot(35)


def report_6947(nb):
    return nb.njit(lambda: np.zeros(1, POINT)[0])()


def report_3711(nb):
    @nb.njit
    def second():
        points = np.zeros(2, POINT)
        points[1]["x"], points[1]["y"] = 4, 0.5
        return points[1]

    return second()


def report_9698(nb):
    @nb.njit
    def first_of_two():
        a = np.zeros(1, POINT)[0]
        a["x"] = 1
        b = np.zeros(1, POINT)[0]
        b["x"] = 2
        return a["x"]

    return first_of_two()


def report_7693(nb):
    @nb.njit
    def fill(record):
        record["pair"] = np.arange(2) + 5

    records = np.zeros(1, [("pair", "i8", (2,))])
    fill(records[0])
    return records


def report_10336(nb):
    @nb.jitclass([])
    class Token:
        def __init__(self):
            pass

    token = Token()
    return nb.njit(lambda each: each)(token) is token


def report_9936(nb):
    @structref.register
    class Cell(types.StructRef):
        pass

    kind = Cell([("value", types.int64)])

    @nb.njit
    def is_itself():
        cell = structref.new(kind)
        return cell is cell

    return nb.interpreted or is_itself()
