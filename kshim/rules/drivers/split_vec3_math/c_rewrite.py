"""Send each three-wide call to a helper that calls the scalar builtin three times."""

from collections.abc import Sequence

from kshim.ir.opencl.edits import Edits
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import Node, Program, Span
from kshim.rules.drivers.split_vec3_math.builtins import ARITY

_TYPES = ("float", "float2", "float3", "float4", "float8", "float16")


def rewrite(text: str, options: Sequence[str]) -> str:
    program = parse(text, options)
    edits = Edits(program)
    # `static` came with OpenCL C 1.2. It keeps two programs that are linked from defining one name.
    static = "" if {"-cl-std=CL1.0", "-cl-std=CL1.1"}.intersection(options) else "static "
    for name, spellings in sorted(_calls(program).items()):
        wide = [span for span, types in spellings.items() if "float3" in types]
        if any(span is None or spellings[span] != {"float3"} for span in wide):
            # A macro pastes the name together, or serves several widths, so no one place can be edited.
            overloads = (f"{static}__attribute__((overloadable)) {_helper(name, of)}" for of in _TYPES)
            edits.prepend(*overloads, f"#undef {name}", f"#define {name} kshim_{name}")
        elif wide:
            edits.prepend(static + _helper(name, "float3"))
            for span in filter(None, wide):
                edits.replace(span, f"kshim_{name}")
    return edits.render()


def _calls(program: Program) -> dict[str, dict[Span | None, set[str | None]]]:
    """For each builtin, the places that spell it, with the types that it is called on there."""
    found: dict[str, dict[Span | None, set[str | None]]] = {}
    for call in program.nodes:
        if call.kind == "CALL_EXPR" and call.name in ARITY and program.target(call) is None:
            spellings = found.setdefault(call.name, {})
            spellings.setdefault(_spelling(program, call), set()).add(call.type.builtin_name)
    return found


def _spelling(program: Program, call: Node) -> Span | None:
    token = program.first_token(call.children[0].inner)
    return token.span if token else None


def _helper(name: str, of: str) -> str:
    arguments = "ab"[: ARITY[name]]
    if of == "float3":
        lanes = (f"{name}({', '.join(f'{one}.{lane}' for one in arguments)})" for lane in "xyz")
        value = f"(float3)({', '.join(lanes)})"
    else:
        value = f"{name}({', '.join(arguments)})"
    return f"{of} kshim_{name}({', '.join(f'{of} {one}' for one in arguments)}) {{ return {value}; }}"
