"""Make the condition of each loop that PoCL would cut by mistake depend on the work-item."""

from collections.abc import Callable
from functools import partial

from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.tree import Node, Program
from kshim.rules.drivers.support.builtin_names import unhide
from kshim.rules.drivers.support.cut_loops import CutLoops

_FLOATS = ("half", "float", "double")


def changes(program: Program, is_wanted: Callable[[Node], bool] = lambda loop: True) -> list[Change]:
    loops = filter(is_wanted, program.analysis(CutLoops).mistaken)
    conditions = filter(None, map(program.loop_condition, loops))
    return [Change(condition, "the loop", partial(_make_uneven, condition)) for condition in conditions]


def _make_uneven(condition: Node, writer: Writer) -> None:
    unhide("get_local_id", writer.program.function_of(condition), writer)
    # The compiler no longer sees that such a loop never ends, and may be unable to follow a loop's pragma.
    if condition.inner.constant:
        writer.silence("return-type")
    if condition.parent.parent.kind == "UNEXPOSED_STMT":
        writer.silence("pass-failed")
    # OpenCL C 1.1 has no `&&` for floats.
    test = " != 0" * (condition.type.builtin_name in _FLOATS)
    writer.wrap(condition, "(", f"){test} && get_local_id(0) < 0x40000000")
