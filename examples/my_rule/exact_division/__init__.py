"""A rule from another package: under `fastmath`, keep divisions from becoming multiplications."""

from pathlib import Path

import kshim


def drop_fast_flags(text: str, kernel: kshim.Kernel) -> str:
    from kshim.ir.llvm import Editor, Function, read, rewrite_functions

    def rewrite(function: Function) -> str:
        editor = Editor(function)
        for one in function.instructions:
            if one.opcode == "fdiv" and one.tokens[0] == "fast":
                editor.replace(one, f"{one.result} = fdiv {' '.join(one.tokens[1:])}")
        return editor.render()

    return rewrite_functions(read(text), rewrite)


RULE = kshim.Rule(
    id="exact-division",
    doc="Divisions stay divisions under fastmath.",
    cures={"llvm": [kshim.Rewrite(drop_fast_flags)]},
    tables=[str(Path(__file__).with_name("bugs.toml"))],
)
