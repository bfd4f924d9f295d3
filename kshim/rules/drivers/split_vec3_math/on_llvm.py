"""The rule on LLVM IR, for the builtins under their OpenCL C names and under the SPIR-V translator's."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.llvm import Editor, Function, read, rewrite_functions
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.builder import Builder
from kshim.ir.llvm.tokens import join, scan
from kshim.ir.llvm.types import parse_type
from kshim.rules.drivers.split_vec3_math.builtins import ARITY, PREFIXES

_SCALAR_FORMS = {
    f"@_Z{len(full)}{full}Dv3_{code}{'S_' * (arity - 1)}": f"@_Z{len(full)}{full}{code * arity}"
    for name, arity in ARITY.items()
    for full in (name, f"__spirv_ocl_{name}")
    for code in ("f", "Dh")
}
"""The mangled name of each three-wide builtin, and of its scalar form."""


def apply(text: str, kernel: Kernel) -> str:
    if "Dv3_" not in text or not any(prefix in text for prefix in PREFIXES):
        return text
    module = read(text)
    declarations: dict[str, str] = {}

    def rewrite(function: Function) -> str:
        editor = Editor(function)
        for call in (one for one in function.instructions if one.opcode == "call"):
            callee, arguments = op.call(call)
            # A module that defines the name has its own function, not the driver's.
            if callee not in _SCALAR_FORMS or callee in module.ranges:
                continue
            vector, scalar, builder = parse_type(call.tokens)[0], _SCALAR_FORMS[callee], Builder(editor)
            if vector.kind != "vector" or any(argument.type != vector for argument in arguments):
                continue
            of = vector.parts[0]
            convention = "spir_func " * ("spir_func" in op.flags(call))
            place = "".join(f", {key} {value}" for key, value in op.metadata(call).items() if key == "!dbg")
            head = " ".join(["call", *filter(None, [join(op.flags(call))]), f"{of} {scalar}"])
            lanes = zip(*(list(builder.disassembled(argument)) for argument in arguments), strict=True)
            results = [
                op.Operand(of, builder.emit(f"{head}({', '.join(map(str, one))}){place}")) for one in lanes
            ]
            editor.substitute(str(call.result), builder.assembled(vector, iter(results)).value)
            editor.replace(call, *builder.lines)
            declarations[scalar] = (
                f"declare {convention}{of} {scalar}({', '.join([of.text] * len(arguments))})"
            )
        return editor.render()

    result = rewrite_functions(module, rewrite)
    if not declarations:
        return text
    named = {token for token, _, _ in scan(text) if token in declarations}
    newline = "\r\n" if "\r\n" in text else "\n"
    return result + "".join(
        newline + line + newline for name, line in declarations.items() if name not in named
    )


CURES = (Rewrite(apply, stage="last"),)
