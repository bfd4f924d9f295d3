"""Small array programs from a seed: views, in-place updates, masks, comprehensions and `prange`.

All values are small whole numbers, so that no order of summation changes a result. A `prange` is written
only where the real inputs make it free of races.
"""

from __future__ import annotations

import ast
import random
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

N = 6

HELPERS = """
def same(x):
    return x[:]

def bump(x):
    x[0] += 3.0
    return 2.0

def peek(x):
    return x[1]

def put(x, i):
    x[i] = i + 2.0
"""

# Where `a` and `b` start in one buffer; the matrix starts at 24. Most calls pass distinct arrays.
_PLACES = [(0, 12)] * 6 + [(0, 0), (0, 1), (2, 0), (0, 30)]
_VIEWS = [
    *("{x}[::-1]", "{x}[:]", "np.asarray({x})", "same({x})", "{x}.T", "np.flip({x})", "({x}, {x})[k]"),
    *("m[{j}]", "m[:, {j}]", "m.T[{j}]", "m[k]", "m.ravel()[3:9]", "[{x}][0]"),
]
_SLICES = [
    ("[:]", "[:]", "[::-1]"),
    ("[1:]", "[:-1]", "[k:]", "[:n - k]"),
    ("[:3]", "[3:]", "[::2]", "[1::2]", "[1:4]"),
    ("[2:]", "[1:-1]", "[:-2]"),
]


@dataclass(frozen=True)
class Program:
    seed: int
    source: str
    parallel: bool
    places: tuple[int, int]

    def inputs(self) -> tuple[Any, tuple[Any, ...]]:
        """One buffer, and the kernel's arguments, which are views of it."""
        memory = np.arange(24.0 + N * N) * 7 % 11 - 3
        a, b = (memory[start : start + N] for start in self.places)
        return memory, (a, b, memory[24:].reshape(N, N), 1)

    def load(self, prange: Any = range, jit: Callable[[Any], Any] | None = None) -> Any:
        """The kernel as a Python function. `jit` is applied to the helpers that it calls."""
        names: dict[str, Any] = {"np": np, "prange": prange, "__name__": __name__}
        tree = ast.parse(HELPERS + self.source)
        exec(compile(tree if jit else _copying_sources(tree), f"<program {self.seed}>", "exec"), names)
        if jit:
            names.update({name: jit(names[name]) for name in ("same", "bump", "peek", "put")})
        return names["kernel"]


def _copying_sources(tree: ast.Module) -> ast.Module:
    """NumPy means a source to be read in full first, but skips the copy in `v[::2] = v[:3]`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and all(
            isinstance(n, ast.Subscript) for n in (*node.targets, node.value)
        ):
            node.value = ast.UnaryOp(ast.UAdd(), node.value)
    return ast.fix_missing_locations(tree)


class _Writer:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.parallel = self.random.random() < 0.5
        self.places = self.random.choice(_PLACES)
        self.lines = ["n = len(a)", "s = 1.0"]
        self.vectors = ["a", "b"]
        self.results = ["s"]

    def program(self, result: str) -> Program:
        body = textwrap.indent("\n".join([*self.lines, f"return {result}"]), "    ")
        return Program(self.seed, f"\ndef kernel(a, b, m, k):\n{body}\n", self.parallel, self.places)

    def pick(self, *options: Any) -> Any:
        return self.random.choice(options)

    def vector(self) -> str:
        # The latest is likelier, so that statements depend on each other.
        return str(self.pick(*self.vectors, self.vectors[-1]))

    def name(self, letter: str) -> str:
        return f"{letter}{len(self.lines)}"

    def define(self, value: str, new: bool) -> str:
        name = self.name("t" if new else "v")
        self.lines.append(f"{name} = {value}")
        self.vectors.append(name)
        if new and self.random.random() < 0.7:
            self.results.append(name)
        return name

    def unrelated(self, target: str, same_view: bool) -> str | None:
        """A vector that an iteration may read while others write the target."""
        program = self.program(f"[{', '.join(self.vectors)}]")
        values = dict(zip(self.vectors, program.load()(*program.inputs()[1]), strict=True))
        written = values[target]

        def allowed(value: Any) -> bool:
            alike = (value.ctypes.data, value.strides) == (written.ctypes.data, written.strides)
            return (same_view and alike) or not np.shares_memory(value, written)

        names = [name for name, value in values.items() if allowed(value)]
        return self.pick(*names) if names else None

    def view(self) -> None:
        self.define(self.pick(*_VIEWS).format(x=self.vector(), j=self.random.randrange(N)), new=False)

    def fresh(self) -> None:
        x, y = self.vector(), self.vector()
        plain = ("np.zeros(n)", f"{x}.copy()", f"{x} * 2.0", f"{x} + {y}", f"{x} - {y}[::-1] + s")
        self.define(self.pick(*plain, f"{x} * 2.0 + bump({y})", f"({x} + {y}) * peek({x})"), new=True)

    def assign(self) -> None:
        group = self.pick(*_SLICES)
        target, x, y = (self.vector() + self.pick(*group) for _ in range(3))
        self.lines.append(f"{target} = {self.pick(x, f'{x} * 2.0', f'{x} + {y}', 's')}")

    def update(self) -> None:
        group = self.pick(*_SLICES)
        x, y, z = self.vector(), self.vector(), self.vector()
        sliced = f"{x}{self.pick(*group)} {self.pick('+=', '-=')} {y}{self.pick(*group)}"
        self.lines.append(
            self.pick(sliced, f"{x} += {y}", f"{x} -= {y}[::-1]", f"{x} *= 2.0", f"np.add({x}, {y}, {z})")
        )

    def matrix(self) -> None:
        x = self.vector()
        whole = ("m += m.T", f"m -= {x}", f"m[:, :] = m - {x}", "m[1:] += m[:-1]", "m[:, 1:] = m[:, :-1]")
        rows = (f"for row in m:\n    row[k] = {x}[2]", f"for j, row in enumerate(m):\n    row[j] += {x}[j]")
        self.lines.append(self.pick(*whole, *rows, "m[:, 0] += m[:, 1]", f"m[k] = {x} * 2.0"))

    def item(self) -> None:
        x, y = self.vector(), self.vector()
        self.lines.append(
            self.pick(f"{x}[k] = s + 4.0", f"{x}[0] = {y}[-1]", f"s += {x}[2]", f"s += {x}.sum()")
        )

    def mask(self) -> None:
        mask, kept, x, y = self.name("mask"), self.name("kept"), self.vector(), self.vector()
        self.lines.append(f"{mask} = {self.vector()} > 1.0")
        change = self.pick(f"{y}[:] = 0.0", f"{kept} += 1.0", f"bump({y})", "s += 1.0")
        saved = f"{kept} = {y}[{mask}]\n{change}\n{x}[{mask}] = {kept}"
        self.lines.append(self.pick(f"{x}[{mask}] = s", f"{x}[{mask}] = {y}[{mask}]", saved))

    def comprehension(self) -> None:
        x, items = self.vector(), self.name("items")
        form = self.random.randrange(5)
        if form == 0:
            self.lines.append(f"{items} = [q * 2.0 for q in range(3)]\n{x}[k] = {items}[2]")
        elif form == 1:
            self.define(
                f"np.array([{x}[q] + {self.pick('q', f'{x}[n - 1 - q]')} for q in range(n)])", new=True
            )
        elif form == 2:
            self.lines.append(f"for part in [{x}[q:] for q in range(2)]:\n    part[k] = s")
        else:
            loop = f"for j in range({{}}):\n    {self.pick('', f's += {x}[j]; ')}{items}.append({x}[j] + s)"
            self.lines += [f"{items} = []", *([loop.format("n")] if form == 3 else [loop.format(3)] * 2)]
            self.define(f"np.array({items})", new=True)

    def closure(self) -> None:
        x, inner, count = self.vector(), self.name("inner"), self.name("count")
        body = self.pick(f"nonlocal {count}\n    {count} += 2.0", f"{x}[k] = 5.0")
        extra = self.pick("", "\n    unused = [q for q in (1, 2)]")
        self.lines.append(f"{count} = 1.0\ndef {inner}():\n    {body}{extra}\n    return 1.0")
        self.lines.append(f"s += {count} + {inner}() + {count}")

    def loop(self) -> None:
        x = self.vector()
        y, whole = self.unrelated(x, same_view=True) or x, self.unrelated(x, same_view=False)
        total, low, old, new = (self.name(word) for word in ("total", "low", "old", "new"))
        bodies = [f"{x}[i] = i + 1.0", f"{x}[i] += {y}[i]", f"put({x}, i)", f"{x}[i] = {y}[i] * 2.0"]
        bodies.append(f"{old} = {y}[i]\n{x}[i] = {old} + 1.0\n{total} += {y}[i]")
        bodies.append(f"{total} += {self.vector()}[i] * i")
        bodies.append(f"{low}[i] = {y}[i] * 0.5\n{x}[i] = {low}[i]")
        step = f"{new} = np.empty(2)\n    {new}[0] = {old}[1] + i\n    {new}[1] = {old}[0]\n    {old} = {new}"
        bodies.append(f"{old} = np.ones(2)\nfor _ in range(3):\n    {step}\n{x}[i] = {old}[1]")
        if whole:
            bodies += [f"{x}[i] = {whole}[n - 1 - i]", f"for e in {whole}:\n    {x}[i] += e"]
        body = self.pick(*bodies)
        self.lines += [f"{total} = 0.0"] * (total in body) + [f"{low} = np.empty(n, np.int64)"] * (
            low in body
        )
        self.lines.append("for i in prange(n):\n" + textwrap.indent(body, "    "))
        self.results += [total] * (total in body)


def generate(seed: int) -> Program:
    w = _Writer(seed)
    for _ in range(w.random.randint(0, 2)):
        w.pick(w.view, w.view, w.view, w.fresh)()
    common = (w.fresh, w.assign, w.update, w.update, w.matrix, w.item, w.mask, w.comprehension, w.closure)
    for _ in range(w.random.randint(1, 2)):
        step = w.pick(*common, *[w.loop] * (5 if w.parallel else 1))
        step()
        if step == w.loop and w.random.random() < 0.5:
            w.loop()
    return w.program(f"({', '.join(w.results)},)")
