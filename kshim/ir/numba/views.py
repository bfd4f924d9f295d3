"""Tell when two variables are the very same view, by giving equal keys to equal computations."""

import operator
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from numba.core import ir, types
from numba.parfors.parfor import Parfor

from kshim.ir.hints import Expr, Stmt, Var
from kshim.ir.numba.code import Code, all_blocks, index_of

Key = tuple[Any, ...]
_NONE, _ZERO, _ONE = ("constant", None), ("constant", 0), ("constant", 1)


class Views:
    """The keys of variables once these statements of one block have run."""

    def __init__(self, code: Code, statements: Iterable[Stmt]) -> None:
        self._code = code
        self._latest: dict[str, Any] = {}
        self._inputs: dict[int, dict[str, Any]] = {}
        self._keys: dict[int, Key] = {}
        self._types: dict[Key, Any] = {}
        """The type of each array that a view is cut from."""
        self._arguments: set[Key] = set()
        self._run(statements)

    def _run(self, statements: Iterable[Stmt]) -> None:
        for statement in statements:
            for step in statement.init_block.body if isinstance(statement, Parfor) else [statement]:
                if isinstance(step, ir.Assign):
                    self._inputs[id(step)] = {v.name: self._latest.get(v.name) for v in step.list_vars()}
                    self._latest[step.target.name] = step

    @classmethod
    def along(cls, code: Code, statements: Iterable[Stmt], inclusive: bool) -> Iterator[tuple[Any, "Views"]]:
        """Each of these statements in the code's order, with keys that hold until the next one is asked for.

        They are those as a parallel loop begins, or as another statement has just run; or else just before.
        """
        wanted = set(map(id, statements))
        for block in all_blocks(code.blocks):
            views, done = cls(code, ()), 0
            for position in [at for at, statement in enumerate(block.body) if id(statement) in wanted]:
                views._run(block.body[done : (done := position + inclusive)])
                yield block.body[position], views

    @classmethod
    def at(cls, code: Code, loop: Parfor) -> "Views":
        """As a parallel loop begins."""
        return next((views for _, views in cls.along(code, [loop], True)), None) or cls(code, [loop])

    def key(self, name: str) -> Key:
        return self._key(name, self._latest.get(name))

    def same(self, first: str, second: str) -> bool:
        return first == second or self.key(first) == self.key(second)

    def in_step(self, source: str, target: str, ordered: bool, of_two_arguments: bool = False) -> bool:
        """Whether a loop over both, item by item, is sure to read no item after it has written it.

        That holds for two rows or two columns of one array, which are the same or share nothing. If the loop
        goes from first to last, it also holds where the source lies ahead. `of_two_arguments` asks it of
        views of two arguments, supposing that those turn out to be the same view.
        """
        (base, parts), (other_base, other_parts) = (self._cut(self.key(name)) for name in (source, target))
        kind = self._types.get(base) or self._types.get(other_base)
        if not (base == other_base or (of_two_arguments and {base, other_base} <= self._arguments)):
            return False
        if kind is None:
            return base == other_base
        # Other strides may lay several items on one place.
        is_dense = kind.layout != "A" or kind.ndim == 1
        for axis, pair in enumerate(zip_longest(parts, _replaced(other_parts, other_base, base))):
            size = ("size", base, ("constant", axis))
            one, other = (part or ("slice", _ZERO, size, _ONE) for part in pair)
            if one[0] != other[0] or one[0] not in ("index", "slice"):
                return False
            if one != other and not (
                is_dense and (one[0] == "index" or (ordered and _ahead(one, other, size)))
            ):
                return False
        return True

    @staticmethod
    def _cut(key: Key) -> tuple[Key, tuple[Key, ...]]:
        return (key[1], key[2]) if key[0] == "view" else (key, ())

    def displaced(self, first: str, second: str) -> bool:
        """Whether one is a shifted, mirrored or partial view of the other, and so all but sure to meet it."""
        one, other = self.key(first), self.key(second)
        for whole, part in ((one, other), (other, one)):
            if part[0] in ("view", "transpose") and part[1] == whole:
                return part[0] == "transpose" or any(p[0] != "slice" or p[1] != _ZERO for p in part[2])
        if one[0] != "view" or other[0] != "view" or one[1] != other[1]:
            return False
        pairs = [(a, b) for a, b in zip(one[2], other[2], strict=False) if a != b]
        if not all(a[0] == b[0] == "slice" and a[3] == b[3] == _ONE for a, b in pairs):
            return False
        return any(a[1] != b[1] for a, b in pairs) and not any(a[1] == b[2] or a[2] == b[1] for a, b in pairs)

    def _key(self, name: str, statement: Stmt | None) -> Key:
        if statement is None:
            definitions = self._code.definitions.get(name, ())
            if len(definitions) != 1:
                return ("variable", name)
            statement = definitions[0]
        if id(statement) not in self._keys:
            self._keys[id(statement)] = ("statement", id(statement))
            inputs = self._inputs.get(id(statement))
            used = [var.name for var in statement.list_vars()]
            # In another block, a variable with several definitions may have had another value.
            if inputs is not None or all(len(self._code.definitions.get(n, ())) == 1 for n in used):
                self._keys[id(statement)] = self._derive(statement, inputs or {}) or self._keys[id(statement)]
        return self._keys[id(statement)]

    def _derive(self, statement: Stmt, inputs: dict[str, Any]) -> Key | None:
        def key(var: Var) -> Key:
            return self._key(var.name, inputs.get(var.name))

        code, value = self._code, statement.value
        if isinstance(value, ir.Var):
            return key(value)
        if isinstance(value, ir.Arg):
            self._arguments.add(("argument", value.index))
            return ("argument", value.index)
        if isinstance(value, ir.Const):
            return _constant(value.value)
        op = value.op if isinstance(value, ir.Expr) else None
        if op == "inplace_binop" and code.is_array(value.lhs.name):
            return key(value.lhs)
        if op == "binop" and isinstance(code.type(statement.target.name), types.Integer):
            plain = not any(code.holds_memory(var.name) for var in value.list_vars())
            return (value.fn, key(value.lhs), key(value.rhs)) if plain else None
        if op == "build_tuple":
            return ("tuple", *map(key, value.items))
        if op == "getattr" and code.is_array(value.value.name) and value.attr in ("shape", "T"):
            return ("shape" if value.attr == "shape" else "transpose", key(value.value))
        if op == "call" and code.global_value(value.func.name) is slice:
            parts = [*map(key, value.args)]
            return ("slice", *([_NONE, *parts, _NONE] if len(parts) == 1 else [*parts, _NONE])[:3])
        if op in ("getitem", "static_getitem"):
            base = key(value.value)
            index = key(value.index) if op == "getitem" else _constant(value.index)
            if base[0] == "shape" and index is not None:
                return ("size", base[1], index)
            is_view = code.is_array(value.value.name) and code.is_array(statement.target.name)
            if is_view and index is not None and not (index_of(value) and code.selects_copy(value)):
                self._types[base] = code.type(value.value.name)
                return _view(base, self._parts(value, index))
        return None

    def _parts(self, load: Expr, index: Key) -> tuple[Key, ...]:
        """One key for each part of a subscript. Those that are sure to be integers say so."""
        parts = index[1:] if index[0] == "tuple" else (index,)
        kind = self._code.type(index_of(load).name) if index_of(load) else None
        kinds = list(kind) if isinstance(kind, types.BaseTuple) else [kind]
        if len(kinds) != len(parts):
            return parts
        return tuple(
            ("index", p) if isinstance(k, types.Integer) else p for p, k in zip(parts, kinds, strict=True)
        )


def _replaced(key: Any, old: Key, new: Key) -> Any:
    if key == old:
        return new
    return tuple(_replaced(part, old, new) for part in key) if isinstance(key, tuple) else key


def _ahead(one: Key, other: Key, size: Key) -> bool:
    """Whether two slices are as long as each other for any size, and the first starts no sooner."""

    def margins(part: Key) -> tuple[int, int] | None:
        _, start, stop, step = part
        short: Key = _ZERO if stop == size else stop[2] if stop[:2] == (operator.add, size) else _NONE
        known = step == _ONE and start[0] == short[0] == "constant" and short != _NONE
        return (start[1], -short[1]) if known and start[1] >= 0 >= short[1] else None

    first, second = margins(one), margins(other)
    return bool(first and second and sum(first) == sum(second) and first[0] >= second[0])


def _constant(value: Any) -> Key | None:
    if isinstance(value, slice | tuple):
        items = (value.start, value.stop, value.step) if isinstance(value, slice) else value
        parts = [*map(_constant, items)]
        return None if None in parts else ("slice" if isinstance(value, slice) else "tuple", *parts)
    return ("constant", value) if value is None or type(value) is int else None


def _view(base: Key, parts: tuple[Key, ...]) -> Key:
    """Numba's shape analysis spells out the open ends of some slices and not of others."""
    spelled, whole = [], True
    for axis, part in enumerate(parts):
        size = ("size", base, ("constant", axis))
        if part[0] == "slice" and part[3] in (_NONE, _ONE):
            ends: list[Key] = [_ZERO if part[1] == _NONE else part[1], size if part[2] == _NONE else part[2]]
            ends = [(operator.add, size, end) if end[0] == "constant" and end[1] < 0 else end for end in ends]
            part = ("slice", *ends, _ONE)
        whole = whole and part == ("slice", _ZERO, size, _ONE)
        spelled.append(part)
    return base if whole else ("view", base, tuple(spelled))
