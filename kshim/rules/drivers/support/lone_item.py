"""Leave PoCL no barrier in a program, for groups of one work-item. It then has no code to run twice."""

from collections.abc import Iterator, Sequence
from functools import partial

from kshim.ir.opencl.barriers import BARRIERS, Barriers
from kshim.ir.opencl.changes import Change, Writer, make_changes
from kshim.ir.opencl.tree import Node, Program, body
from kshim.rules.drivers.support.builtin_names import unhide


def without_barriers(text: str, options: Sequence[str]) -> str:
    """A program stays as it is if it also waits in other builtins, or has a function of a barrier's name."""
    left: list[Change] = []
    result = make_changes(text, options, _changes, lambda _, change, reason: left.append(change))
    return text if left else result


def _changes(program: Program) -> Iterator[Change]:
    barriers = program.analysis(Barriers)
    is_plain = all(barriers.is_plain(call) or program.target(call) for call in barriers.calls)
    if is_plain and not any(function.name in BARRIERS for function in program.functions):
        for kernel in (one for one in program.functions if program.is_kernel(one) and body(one)):
            yield Change(kernel, "the kernel", partial(_guard, kernel))


def _guard(kernel: Node, writer: Writer) -> None:
    """PoCL adds no barriers of its own to the loops after a test on the work-item."""
    writer.edits.prepend(*(f"#define {name}(...) ((void)(__VA_ARGS__))" for name in BARRIERS))
    unhide("get_local_id", kernel, writer)
    writer.declare(kernel, "if (get_local_id(0) >= 0x40000000) return;")
