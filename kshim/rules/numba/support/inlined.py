"""Tell a function's own code from what was inlined into it, which may count on another error model."""

from kshim.ir.hints import FuncIR, Loc


def is_own(func_ir: FuncIR, loc: Loc) -> bool:
    code = func_ir.func_id.code
    last = max(line or 0 for _, _, line in code.co_lines())
    return bool(loc.filename == code.co_filename and code.co_firstlineno <= loc.line <= last)
