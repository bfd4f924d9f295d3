"""The program so far. Steps add to it, and the interpreter tells which of them are well defined."""

from __future__ import annotations

import copy
import random
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from tools.programs import inputs, trial
from tools.programs.inputs import Element, Shape
from tools.programs.loading import load
from tools.programs.program import Program, words

T = TypeVar("T")
Scope = dict[str, Any]


class Unfit(Exception):
    """The step cannot be written here."""


class Dice:
    """Choices made from `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def pick(self, *options: T) -> T:
        if not options:
            raise Unfit
        return options[int(self._random() * len(options))]

    def weighted(self, weights: dict[T, int]) -> T:
        return self.pick(*(option for option, weight in weights.items() for _ in range(weight)))


@dataclass
class Draft:
    placements: dict[str, dict[str, str]]
    arrays: dict[Shape, list[str]]
    """Expressions with no effect, each for the same memory from now on."""
    effects: list[tuple[str, str]] = field(default_factory=list)
    """Expressions for an item that write to a vector, each with that vector."""
    functions: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=lambda: ["s"])
    results: list[str] = field(default_factory=lambda: ["s"])
    steps: list[str] = field(default_factory=list)
    yields: bool = False


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def block(head: str, *body: str) -> str:
    return f"{head}:\n" + indent("\n".join(body))


class Writer(Dice):
    """The kernel always has a float `s`, which statements add to and which it returns."""

    element: Element
    layouts: dict[str, str]
    options: dict[str, object]

    def start(self, element: Element, layouts: dict[str, str], empty: bool, **options: object) -> None:
        """With `empty`, each step must work on empty arrays too."""
        self.element, self.layouts, self.options = element, layouts, options
        self.parallel = bool(options.get("parallel"))
        self._required = {inputs.APART, inputs.EMPTY} if empty else {inputs.APART}
        arrays = {shape: [x for x in inputs.ARRAYS if inputs.ARRAYS[x] is shape] for shape in Shape}
        self.draft = Draft(inputs.placements(layouts), arrays)

    def attempt(self, step: Callable[[Writer], None], dependent: bool = False) -> bool:
        """Take the step if the program stays well defined, without the placements for which it does not.

        With `dependent`, the step must also use a variable that an earlier one has defined.
        """
        before = copy.deepcopy(self.draft)
        try:
            step(self)
            added = "\n".join(self.draft.lines[len(before.lines) :])
            if dependent and before.variables[1:] and not words(added) & set(before.variables[1:]):
                raise Unfit
            self.require(self._is_exact, among=self._distinct_placements())
        except Unfit:
            self.draft = before
            return False
        return True

    def add(self, *lines: str) -> None:
        self.draft.lines += lines

    def note(self, step: Callable[..., object]) -> None:
        self.draft.steps.append(step.__name__)

    def name(self, stem: str) -> str:
        self.draft.variables.append(f"{stem}{len(self.draft.variables)}")
        return self.draft.variables[-1]

    def bind(self, stem: str, value: str) -> str:
        name = self.name(stem)
        self.add(f"{name} = {value}")
        return name

    def offer(self, shape: Shape, *arrays: str) -> None:
        """Let later steps use these arrays."""
        self.draft.arrays[shape] += arrays

    def keep(self, value: str) -> str:
        """Compute a value here, and return it at the end."""
        self.draft.results.append(value if value.isidentifier() else self.bind("r", value))
        return self.draft.results[-1]

    def parameter(self, stem: str, value: str) -> str:
        """A new parameter. Its argument is `value`, in which `{a}` stands for the argument of `a`."""
        name = self.name(stem)
        for arguments in self.draft.placements.values():
            arguments[name] = value.format(**arguments)
        return name

    def variables_in(self, text: str) -> list[str]:
        known = dict.fromkeys([*self.draft.placements[inputs.APART], *self.draft.variables])
        return [name for name in known if name in words(text)]

    def recent(self, options: Sequence[T]) -> T:
        """The latest are likelier, so that statements depend on each other."""
        return self.pick(*(options[-2:] if self.chance(0.6) else options))

    def require(self, holds: Callable[[Scope], bool], among: Sequence[str] = ()) -> None:
        """Keep the placements for which the program runs to here, and its variables then pass a test."""
        body = [*self.draft.lines, "scopes.append(locals())"]
        every = list(self.draft.placements[inputs.APART])
        placements = {name: self._arguments(name, every) for name in among or self.draft.placements}
        offered = [x for arrays in self.draft.arrays.values() for x in arrays]
        names = load(self._source(every, body), placements[inputs.APART], *offered, compiled=False)

        def passes(placement: str, fill: int) -> bool:
            names["scopes"] = []
            try:
                trial.call(names, placement, fill)
                return all(holds(names | scope) for scope in names["scopes"])
            except (IndexError, ValueError, ZeroDivisionError):
                return False

        for name, placement in placements.items():
            if not all(passes(placement, fill) for fill in range(trial.FILLS)):
                if name in self._required:
                    raise Unfit
                del self.draft.placements[name]

    def require_items(self) -> None:
        self.require(lambda scope: scope["n"] > 0)

    def _is_exact(self, scope: Scope) -> bool:
        """Whether sums and products of the values will neither round nor overflow."""
        limit = 2**9 if self.element.name in ("float32", "complex64", "int32") else 2**20
        values = [scope.get(x) for x in (*inputs.ARRAYS, *self.draft.variables)]
        wide = [x for x in values if isinstance(x, np.ndarray) and x.dtype.kind in "fciu" and x.itemsize > 2]
        return abs(scope["s"]) <= 2**20 and not any((np.abs(x) > limit).any() for x in wide)

    def _arguments(self, placement: str, parameters: Sequence[str]) -> str:
        return f"dict({', '.join(f'{x}={self.draft.placements[placement][x]}' for x in parameters)})"

    def _source(self, parameters: Sequence[str], body: Sequence[str]) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        kernel = block(f"@njit({options})\ndef kernel({', '.join(parameters)})", "s = 1.0", *body)
        return "\n\n".join([*self.draft.functions, kernel, self.element.new_memory()])

    def _parameters(self) -> list[str]:
        used = words("\n".join([*self.draft.lines, *self.draft.results]))
        return [x for x in self.draft.placements[inputs.APART] if x in used]

    def _distinct_placements(self) -> list[str]:
        """Leaves out those that only move an array which overlaps no other that the kernel has."""
        arguments = self.draft.placements
        passed = " ".join(arguments[inputs.APART][x] for x in self._parameters())
        used = {x for x in inputs.ARRAYS if arguments[inputs.APART][x] in passed}
        return [name for name in arguments if words(name) & set(inputs.ARRAYS) <= used]

    def finish(self, seed: int) -> Program:
        draft = self.draft
        body = draft.lines if draft.yields else [*draft.lines, f"return {', '.join(draft.results)}"]
        parameters = self._parameters()
        placements = {x: self._arguments(x, parameters) for x in self._distinct_placements()}
        return Program(seed, self._source(parameters, body), placements, self.parallel, tuple(draft.steps))
