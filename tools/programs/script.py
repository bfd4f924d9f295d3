"""One file that holds a program and its check, and needs only NumPy and Numba."""

from __future__ import annotations

import inspect
import re

from kshim.memory import compare
from tools.programs.program import Program, definitions_for, text_of

_MAIN = """
if __name__ == "__main__":
    import os
    import sys

    if not ENVIRONMENT.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **ENVIRONMENT})
    compiled, interpreted = {"__name__": __name__}, {"__name__": __name__}
    exec(WITH_NUMBA, compiled)
    exec(WITHOUT_NUMBA, interpreted)
    execute(LIBRARY + PROGRAM, compiled, compiled=True)
    execute(LIBRARY + PROGRAM, interpreted, compiled=False)
    compile_kernel(compiled, next(iter(PLACEMENTS.values())))
    outcomes = set()
    for name, placement in PLACEMENTS.items():
        print(f"{name}: ", end="", flush=True)
        found = run(compiled, interpreted, placement)
        print(found["outcome"], found.get("message") or f"(bits {found['bits']})")
        outcomes.add(found["outcome"])
    sys.exit(outcomes != {"right"})
"""


def standalone(program: Program) -> str:
    def quoted(name: str, text: str) -> str:
        return f"{name} = r'''\n{text}'''\n"

    placements = "".join(f"    {name!r}: {text!r},\n" for name, text in program.placements.items())
    parts = [
        f'"""Seed {program.seed}. Exits 0 if all is right. Run it with `python`, and with `kshim run`."""\n',
        quoted("PROGRAM", program.source),
        f"PLACEMENTS = {{\n{placements}}}\n",
        quoted("LIBRARY", "\n".join(definitions_for(program.source, *program.placements.values()))),
        "# The rest is the same for every seed.\n",
        quoted("WITH_NUMBA", text_of("with_numba")),
        quoted("WITHOUT_NUMBA", text_of("without_numba")),
        inspect.getsource(compare),
        re.sub(r"from kshim.*\n", "", text_of("trial").split('"""\n', 1)[1]),
        _MAIN,
    ]
    return "\n".join(parts)
