"""PyOpenCL: how to make a program again. At a link, that is done if its barriers depend on another."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from kshim.core.cures import STAGES, Kernel
from kshim.core.journal import Event
from kshim.core.stack import Stack
from kshim.hooks import pipeline
from kshim.rules import catalog

if TYPE_CHECKING:
    from kshim.ir.opencl.headers import Sources
    from kshim.ir.opencl.tree import Program

_ORIGIN = "_kshim_origin"

Reading = Callable[[], AbstractContextManager[tuple[str, ...]]]


@dataclass(frozen=True, eq=False)
class Unit:
    """A program's text as written and as compiled, `compile`'s arguments, and the options to parse it."""

    text: str
    compiled: str
    arguments: tuple[Any, ...]
    reading: Reading
    target: Stack
    compiler: str
    fired: Sequence[Event]
    options: str
    """As the driver got them."""
    sources: "Sources"
    """The headers, as they were then."""

    @contextmanager
    def as_it_was(self) -> Iterator["Unit"]:
        """The unit with copies of its headers, if those have changed or gone."""
        if (now := sources_of(self.text, self.reading)) == self.sources:
            yield self
            return
        with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
            text, compiled = (self.sources.restored(each, folder, now) for each in (self.text, self.compiled))
            yield replace(self, text=text, compiled=compiled)

    @property
    def parted(self) -> list[str]:
        """The kernels in which rules have changed where a group waits on PoCL."""
        is_cpu = self.target.device["type"] == "cpu"
        return [event.kernel for event in self.fired if is_cpu and _moves_barriers(event.rule)]

    def unparted(self, drops_barriers: bool) -> str:
        """The text with the other rules' edits alone."""
        from kshim.hooks import rewrite_cache

        events = {one.rule: one.kernel for one in self.fired if not _moves_barriers(one.rule)}

        def made() -> str:
            from kshim.rules.drivers.support.lone_item import without_barriers

            text = self.text
            for stage, (rule, name) in product(STAGES, events.items()):
                text = pipeline.apply(rule, "opencl-c", text, Kernel(name, self.target, options), stage)
            return str(without_barriers(text, options) if drops_barriers else text)

        with self.reading() as options:
            purpose = ascii((self.compiler, [*events], drops_barriers))
            return rewrite_cache.remembered(made, self.text, self.target, options, purpose)

    @property
    def gained_barrier(self) -> bool:
        return self.compiled.count("barrier(") > self.text.count("barrier(")

    def compile(self, context: Any, appended: str = "") -> Any:
        program = cl.Program(context, self.text + appended)
        # PyOpenCL warns if it has to make this itself, as it has already done for the user's own call.
        vars(program)["_prg"] = cl._cl._Program(context, self.text + appended)
        program.compile(*self.arguments)
        return program

    def may_wait(self) -> bool:
        from kshim.ir.opencl import BARRIER_WORDS, may_spell

        with self.reading() as options:
            return may_spell(self.text, options, BARRIER_WORDS)

    def calls_any(self, words: Sequence[str]) -> bool:
        """Whether it calls a builtin whose name holds one of the words."""
        from kshim.ir.opencl import may_spell

        with self.reading() as options:
            if not may_spell(self.text, options, words):
                return False
        program = self.read("")
        calls = (one for one in program.nodes if one.kind == "CALL_EXPR" and program.target(one) is None)
        return any(word in call.name for call in calls for word in words)

    def read(self, appended: str) -> "Program":
        from kshim.ir.opencl.parser import parse

        with self.reading() as options:
            return parse(self.text + appended, options)


@dataclass(frozen=True, eq=False)
class Library:
    """How to make a library again. Each part is a `Unit`, a `Library`, or a program that has no source."""

    parts: tuple[Any, ...]
    link: Callable[[list[Any]], Any]


def _moves_barriers(rule: str) -> bool:
    return rule in catalog.RULES and catalog.RULES[rule].moves_barriers


def sources_of(text: str, reading: Reading) -> "Sources":
    from kshim.ir.opencl.headers import gather

    with reading() as options:
        return gather(text, options)


def remember(program: Any, origin: Unit | Library) -> None:
    vars(program)[_ORIGIN] = origin


def library(programs: Sequence[Any], link: Callable[[list[Any]], Any]) -> Library:
    return Library(tuple(map(_origin, programs)), link)


def built_again(origin: Any, context: Any, text_of: Callable[[Unit], str], is_part: bool = False) -> Any:
    """The program from another text for each unit, past the rules and without the compiler's warnings."""
    if isinstance(origin, Library):
        return origin.link([built_again(part, context, text_of, is_part=True) for part in origin.parts])
    if not isinstance(origin, Unit):
        return origin
    _, devices, headers = origin.arguments
    options = os.fsencode(f"{origin.options} -w")
    with origin.as_it_was() as unit:
        program = cl._cl._Program(context, _for_driver(text_of(unit)))
        if is_part:
            program.compile(options, devices, [(name, header._get_prg()) for name, header in headers])
        else:
            program._build(options, devices)
    return cl.Program(program)


def _for_driver(text: str) -> str | bytes:
    """PyOpenCL 2024 takes no bytes. In later releases, a source of bytes need not be UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return os.fsencode(text)
    return text


def remember_library(linked: Any, programs: Sequence[Any], link: Callable[[list[Any]], Any]) -> None:
    """Do nothing unless `link` made a library of the programs, and a rule may yet edit one of them."""
    made = library(programs, link)
    if units(made):
        devices = linked.get_info(cl.program_info.DEVICES)
        kinds = (linked.get_build_info(one, cl.program_build_info.BINARY_TYPE) for one in devices)
        if cl.program_binary_type.LIBRARY in kinds:
            remember(linked, made)


def knowing_barriers(context: Any, programs: Sequence[Any]) -> list[Any]:
    """The programs to link. One that the rules treat no differently for what it calls stays as it is."""
    origins = list(map(_origin, programs))
    parts = [unit for origin in origins for unit in units(origin)]
    with ExitStack() as copies:
        restored = [copies.enter_context(unit.as_it_was()) for unit in parts]
        marked = _compiled_again(context, restored)
    again = {unit: marked[each] for unit, each in zip(parts, restored, strict=True) if each in marked}

    def made(origin: Any) -> Any:
        if isinstance(origin, Unit):
            with origin.as_it_was() as unit:
                return again.get(origin) or unit.compile(context)
        if not isinstance(origin, Library):
            return origin
        parts = list(map(made, origin.parts))
        linked = origin.link(parts)
        remember_library(linked, parts, origin.link)
        return linked

    return [
        made(origin) if any(unit in again for unit in units(origin)) else program
        for program, origin in zip(programs, origins, strict=True)
    ]


def _compiled_again(context: Any, parts: Sequence[Unit]) -> dict[Unit, Any]:
    if len(parts) < 2 or not any(unit.may_wait() or unit.gained_barrier for unit in parts):
        return {}
    from kshim.ir.opencl.units import barrier_marks, caller_marks

    again, readers = {}, [unit.read for unit in parts]
    for unit, marks in zip(parts, barrier_marks(readers), strict=True):
        if unit.gained_barrier:
            marks += caller_marks(unit.read, readers)
        if marks:
            marked = unit.compile(context, marks)
            if os.fsdecode(vars(marked)["_source"]).removesuffix(marks) != unit.compiled:
                again[unit] = marked
    return again


def _origin(program: Any) -> Any:
    return vars(program).get(_ORIGIN, program)


def has_all_sources(origin: Any) -> bool:
    return (
        all(map(has_all_sources, origin.parts)) if isinstance(origin, Library) else isinstance(origin, Unit)
    )


def units(origin: Any) -> list[Unit]:
    if isinstance(origin, Library):
        return [unit for part in origin.parts for unit in units(part)]
    return [origin] if isinstance(origin, Unit) else []
