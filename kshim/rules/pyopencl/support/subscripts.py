"""Read how a user's element-wise operation, reduction or scan subscripts each of its arrays."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyopencl as cl
from pyopencl.tools import VectorArg, dtype_to_ctype

from kshim.ir.hints import Launcher
from kshim.ir.notes import Note
from kshim.ir.opencl.divergence import statement_of
from kshim.ir.opencl.options import split
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import Node, Program, parameters
from kshim.ir.opencl.uses import assignment
from kshim.ir.source import ReaderMissing, SourceError

_PROBE = "kshim_probe"
_LOOP_VARIABLES = ("n", "start", "stop", "step", "lid", "gsize", "work_group_start")
_STORE_ONE_ELEMENT = ("atomic_", "atom_", "fract", "frexp", "lgamma_r", "modf", "remquo", "sincos")
_COMPLEX = "#define PYOPENCL_DEFINE_CDOUBLE\n#include <pyopencl-complex.h>\n"
_usage = Note["Usage | str"]("usage")


@dataclass
class Usage:
    """The arrays by name. One that is `used` but neither `shifted` nor `free` appears only as `x[i]`.

    `shifted` arrays also appear as `x[i + 1]` and the like, `free` ones in any other way.
    `reads_index` says that `i` is more than a subscript. Each of `together` holds the arrays that one
    statement takes as `x[i]`.
    """

    used: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    shifted: set[str] = field(default_factory=set)
    free: set[str] = field(default_factory=set)
    reads_index: bool = False
    together: list[set[str]] = field(default_factory=list)


def usage(kernel: Launcher, kind: str, declared: Sequence[Any]) -> Usage | str:
    """How the kernel uses its arrays, or why that cannot be told. A kernel is read once."""
    if kernel not in _usage:
        preamble, statements, options = _TEXTS[kind](kernel, declared)
        listed = "".join(f", {_declarator(parameter)}" for parameter in declared)
        text = f"{preamble}\nvoid {_PROBE}(long i{listed})\n{{\n{statements};\n}}\n"
        try:
            _usage[kernel] = _read(parse(text, _options(options)))
        except (SourceError, ReaderMissing) as error:
            _usage[kernel] = f"its operation cannot be parsed ({error})"
    return _usage[kernel]


def _declarator(parameter: Any) -> str:
    if isinstance(parameter, VectorArg):
        return f"__global {dtype_to_ctype(parameter.dtype)} *{parameter.name}"
    return str(parameter.declarator())


def _options(given: Any) -> list[str]:
    """PyOpenCL splits a string as a shell would, and hands the driver all the words in one line."""
    words = shlex.split(given) if isinstance(given, str) else list(given or ())
    line = " ".join([*words, os.environ.get("PYOPENCL_BUILD_OPTIONS", "")])
    return [*split(line), "-I", os.path.join(os.path.dirname(cl.__file__), "cl")]


def _elementwise(kernel: Launcher, declared: Sequence[Any]) -> tuple[str, str, Any]:
    extra = kernel.kwargs
    is_complex = any(parameter.dtype.kind == "c" for parameter in declared)
    preamble = (
        f"{_COMPLEX * is_complex}{extra.get('preamble', '')}\n#define PYOPENCL_ELWISE_CONTINUE continue"
    )
    names = {parameter.name for parameter in declared}
    own = [name for name in _LOOP_VARIABLES if name not in names]
    loop = (
        f"{extra.get('loop_prep', '')};\nfor (;;) {{\n{kernel.operation};\n}}\n{extra.get('after_loop', '')}"
    )
    return preamble, f"long {', '.join(own)};\n{{\n{loop};\n}}", kernel.options


def _reduction(kernel: Launcher, _: Sequence[Any]) -> tuple[str, str, Any]:
    # The expressions survive only as macros in the generated program.
    first = kernel.stage_1_inf
    built = first.program.get_build_info(first.context.devices[0], cl.program_build_info.OPTIONS)
    return (
        first.source,
        "long n; pcl_out_type pcl_acc; pcl_acc = PCL_REDUCE(pcl_acc, PCL_READ_AND_MAP(i))",
        built,
    )


def _scan(kernel: Launcher, _: Sequence[Any]) -> tuple[str, str, Any]:
    code = kernel.code_variables
    item, index = dtype_to_ctype(kernel.dtype), dtype_to_ctype(kernel.index_dtype)
    types = f"typedef {item} scan_type; typedef {index} index_type;"
    fetches = [
        f"{code['arg_ctypes'][array]} {name} = {array}[i{f' + {offset}' if offset else ''}];"
        for name, array, offset in kernel.input_fetch_exprs
    ]
    lines = [
        "{ index_type N; scan_type item, prev_item, last_item;",
        *fetches,
        f"({kernel.input_expr});",
        f"{{ scan_type a; ({kernel.is_segment_start_expr or 0}); }}",
        f"{{ scan_type a, b; bool across_seg_boundary; ({code['scan_expr']}); }}",
        f"for (;;) {{\n{kernel.output_statement};\n}} }}",
    ]
    return f"{code['preamble']}\n{types}", "\n".join(lines), kernel.options


_TEXTS = {"elementwise": _elementwise, "reduction": _reduction, "scan": _scan}


def _read(program: Program) -> Usage:
    index, *declared = parameters(next(function for function in program.functions if function.name == _PROBE))
    found, subscripts, by_statement = Usage(), set(), dict[Node, set[str]]()

    def is_index(node: Node) -> bool:
        return node.inner.kind == "DECL_REF_EXPR" and program.target(node.inner) is index

    def is_near_index(node: Node) -> bool:
        if node.inner.operator not in ("+", "-"):
            return False
        left, right = node.inner.children
        return is_index(left) and right.constant is not None

    index_uses = program.uses.get(index, [])
    index_changes = any(assignment(use) or _is_unary(use.outer.parent, "&") for use in index_uses)
    for array in (parameter for parameter in declared if parameter.type.is_pointer):
        for reference in program.uses.get(array, ()):
            found.used.add(array.name)
            element, subscript = _element(reference)
            access = _access(element) if element else "escapes"
            if access != "read":
                found.written.add(array.name)
            if subscript is None or access == "escapes" or index_changes:
                found.free.add(array.name)
            elif is_index(subscript):
                subscripts.add(subscript.inner)
                by_statement.setdefault(statement_of(reference), set()).add(array.name)
            else:
                (found.shifted if is_near_index(subscript) else found.free).add(array.name)
    found.reads_index = any(use not in subscripts for use in index_uses)
    found.together = list(by_statement.values())
    return found


def _element(pointer: Node) -> tuple[Node | None, Node | None]:
    """The element and its subscript, for `x[k]` and `*(x + k)`."""
    parent = pointer.outer.parent
    if parent.kind == "ARRAY_SUBSCRIPT_EXPR":
        element = parent
    elif parent.operator == "+" and _is_unary(parent.outer.parent, "*"):
        element = parent.outer.parent
    else:
        return None, None
    return element, next(child for child in parent.children if child is not pointer.outer)


def _access(element: Node) -> str:
    """Whether the element or a part of it is "read" or "written", or its address "escapes"."""
    node = element.outer
    # A vector's component is an unexposed expression.
    while node.parent.kind in ("MEMBER_REF_EXPR", "ARRAY_SUBSCRIPT_EXPR", "UNEXPOSED_EXPR"):
        if node.parent.children[0] is not node:
            return "read"
        node = node.parent.outer
    if _is_unary(node.parent, "&") or node.inner.type.kind == "CONSTANTARRAY":
        # Built-ins such as `sincos` and the atomics store to that one element; `vload` and `vstore` go on.
        call = node.parent.outer.parent
        stores_one = call.kind == "CALL_EXPR" and call.name.startswith(_STORE_ONE_ELEMENT)
        return "written" if stores_one else "escapes"
    return "written" if assignment(node) else "read"


def _is_unary(node: Node, operator: str) -> bool:
    return node.kind == "UNARY_OPERATOR" and node.operator == operator
