"""Seeded kernels with a flag set in a loop, and their answers from a C compiler without optimisation.

`python -m tools.flag_kernels SEED` prints one as a case for compat/cases/clspv.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LENGTH = 8

_TYPES = ["bool"] * 4 + ["int", "uint", "uint", "char", "uchar", "short", "ushort", "long", "flag_t"]
_BOUNDS = ["i", "j", "i", "j", "n"]
_MATCHES = ["a[k] == v", "out[k] == j", "(a[k] & 3) == (v & 3)", "a[k] > v", "a[k] + k == v", "out[k] == v"]
_UPDATES = [
    "if (v > at) at = v;",
    "if (v < acc) { acc = v; at = j; }",
    "acc = acc * 3 + v;",
    "if (v > at) { at = v; acc ^= j; }",
    "acc += v; at++;",
    "acc += v;",
    "if (v < acc) acc = v;",
    "at = j;",
]
_FORMS = [
    *("for", "for", "for", "while", "do", "forever", "condition", "while-condition", "no-break", "else"),
    *("goto", "goto-past", "two-exits", "guarded", "nested", "switch", "tested-inside", "chosen", "gives-up"),
]
_HOMES = ["inline"] * 5 + ["macro", "address", "returned", "beside", "early-return", "counter"]
_PRELUDE = """#include <stdbool.h>
#include <stdio.h>
#define kernel static
#define global
#define private
typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned uint;
"""


@dataclass(frozen=True)
class Generated:
    seed: int
    source: str
    values: tuple[int, ...]
    traits: tuple[str, ...]

    @property
    def buffers(self) -> list[list[int]]:
        return [[LENGTH], list(self.values), [0] * LENGTH]


def generate(seed: int) -> Generated:
    """A kernel `k(size, a, out)` with one or two search loops inside up to two other loops."""
    rng = random.Random(seed)
    top = [f"typedef {rng.choice(['int', 'uchar', 'bool'])} flag_t;"]
    body: list[str] = []
    tests, traits = [], []
    for name in ["hit", "seen"][: rng.choice([1, 1, 1, 2])]:
        kind, form, home = rng.choice(_TYPES), rng.choice(_FORMS), rng.choice(_HOMES)
        start = rng.randrange(2)
        form = "for" if (form, home) == ("gives-up", "returned") else form
        body += _search(rng, name, kind, form, home, start, top)
        tests.append(rng.choice([name, f"!{name}", f"{name} == {start}", f"{name} != {start}"]))
        traits += [kind, form, home]
    test, update = rng.choice([" && ", " || "]).join(tests), rng.choice(_UPDATES)
    uses = {
        "if": f"if ({test}) {{ {update} }}",
        "skip": f"if (!({test})) continue; {update}",
        "and": f"if (({test}) && v < acc) {{ acc = v; at = j; }}",
        "either": f"if ({test}) {{ {update} }} else {{ {rng.choice(_UPDATES)} }}",
        "leave": f"if (({test}) && j > 2) break; {update}",
        "choose": f"acc = ({test}) ? acc + v : acc ^ j;",
    }
    use = rng.choice(["if", "skip", "and", *uses])
    outer = rng.choice(["for (uint i = 0; i < n; ++i) {"] * 4 + ["{ uint i = n - 3;"])
    lines = [
        *top,
        "kernel void k(global const uint *size, global const uint *a, global uint *out) {",
        "  uint n = size[0];",
        f"  {outer}",
        "    uint acc = 1000, at = 0;",
        "    for (uint j = 0; j < n; ++j) {",
        "      uint v = a[j];",
        *(f"      {line}" for line in [*body, uses[use]]),
        "    }",
        f"    out[i] = {rng.choice(['acc', 'at', 'acc + at', 'acc + at'])};",
        "  }",
        "}",
    ]
    values = tuple(rng.randrange(1, 14) for _ in range(LENGTH))
    return Generated(seed, "\n".join(lines) + "\n", values, (*traits, use))


def _search(
    rng: random.Random, name: str, kind: str, form: str, home: str, start: int, top: list[str]
) -> list[str]:
    """The statements that declare and set one flag. Helpers and macros go to `top`."""
    flag = {"address": "*flag", "returned": "flag", "macro": "(FLAG)"}.get(home, name)
    bound, match = rng.choice(_BOUNDS), rng.choice(_MATCHES)
    loop = _loop(form, flag, start, bound, match, f"done_{name}")
    # A second loop in the same scope needs a counter of its own; a block changes the CFG that clang emits.
    if name != "hit" or rng.random() < 0.3:
        loop = f"{{ {loop} }}"
    parameters = "global const uint *a, global uint *out, uint n, uint i, uint j, uint v"
    arguments = "a, out, n, i, j, v"
    declaration = f"{kind} {name} = {start};"
    if home == "address":
        top.append(f"void find_{name}({parameters}, {kind} *flag) {{ {loop} }}")
        return [declaration, f"find_{name}({arguments}, &{name});"]
    if home == "returned":
        top.append(f"{kind} find_{name}({parameters}) {{ {kind} flag = {start}; {loop} return flag; }}")
        return [f"{kind} {name} = find_{name}({arguments});"]
    if home == "early-return":
        search = f"for (uint k = 0; k < {bound}; ++k) if ({match}) return {1 - start}; return {start};"
        top.append(f"{kind} find_{name}({parameters}) {{ {search} }}")
        return [f"{kind} {name} = find_{name}({arguments});"]
    if home == "counter":
        search = f"uint k_{name}; for (k_{name} = 0; k_{name} < {bound}; ++k_{name})"
        search += f" {{ uint k = k_{name}; if ({match}) break; }}"
        return [search, f"{kind} {name} = k_{name} < {bound};"]
    if home == "macro":
        top.append(f"#define FIND_{name}(FLAG) {kind} FLAG = {start}; {loop}")
        return [f"FIND_{name}({name})"]
    if home == "beside":
        declaration = f"{kind} one_{name} = 1, {name} = {start}, zero_{name} = 0;"
        return [declaration, loop, f"at += one_{name} & zero_{name};"]
    return [declaration, loop]


def _loop(form: str, flag: str, start: int, bound: str, match: str, label: str) -> str:
    mark, unset, head = f"{flag} = {1 - start};", f"{flag} == {start}", f"for (uint k = 0; k < {bound}; ++k)"
    leave = f"if ({match}) {{ {mark} break; }}"
    return {
        "for": f"{head} {{ {leave} }}",
        "while": f"uint k = 0; while (k < {bound}) {{ {leave} ++k; }}",
        "do": f"uint k = 0; do {{ {leave} }} while (++k < {bound});",
        "forever": f"for (uint k = 0;; ++k) {{ if (k >= {bound}) break; {leave} }}",
        "condition": f"for (uint k = 0; k < {bound} && {unset}; ++k) {{ if ({match}) {mark} }}",
        "while-condition": f"uint k = 0; while ({unset} && k < {bound}) {{ if ({match}) {mark} else ++k; }}",
        "no-break": f"{head} {{ if ({match}) {mark} }}",
        "else": f"{head} {{ if (!({match})) continue; {mark} break; }}",
        "goto-past": f"{head} {{ if ({match}) {{ {mark} goto {label}; }} }} v += 2; {label}:;",
        "two-exits": f"{head} {{ if (a[k] == 13) break; {leave} }}",
        "gives-up": f"{head} {{ if (a[k] + j == 19) return; {leave} }}",
        "guarded": f"if (v > 2) {{ {head} {{ {leave} }} }}",
        "nested": f"for (uint m = 0; m < j && {unset}; ++m) {{ {head} {{ if (k == m) continue; {leave} }} }}",
        "switch": f"{head} {{ switch (({match}) + (k & 2)) {{ case 1: {mark} break; case 2: ++k; }} }}",
        "tested-inside": f"{head} {{ if ({match}) {mark} if (!({unset})) break; }}",
        "chosen": f"for (uint k = 0; k < {bound} && {unset}; ++k) {flag} = {match} ? {1 - start} : {start};",
        "goto": f"{head} {{ if ({match}) {{ {mark} goto {label}; }} }} {label}:;",
    }[form]


def answers(kernels: Sequence[Generated]) -> list[list[int]]:
    """Each kernel's `out`, from `cc -O0`. All go into one program, each under names of its own."""
    parts, calls = [_PRELUDE], []
    shared = ["k", "flag_t", "find_hit", "find_seen"]
    for number, kernel in enumerate(kernels):
        parts += [f"#define {name} {name}_{number}" for name in shared]
        parts += [kernel.source, *(f"#undef {name}" for name in [*shared, "FIND_hit", "FIND_seen"])]
        values = ", ".join(map(str, kernel.values))
        calls.append(
            f"{{ uint n = {LENGTH}, a[] = {{{values}}}, out[{LENGTH}] = {{0}}; k_{number}(&n, a, out);"
            ' for (uint i = 0; i < n; i++) printf("%u ", out[i]); puts(""); }'
        )
    program = "\n".join([*parts, "int main(void) {", *calls, "}"])
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "reference")
        subprocess.run(["cc", "-O0", "-w", "-xc", "-", "-o", binary], input=program, text=True, check=True)
        printed = subprocess.run([binary], capture_output=True, text=True, check=True).stdout
    return [[int(word) for word in line.split()] for line in printed.splitlines()]


def as_case(kernel: Generated) -> str:
    header = [*(("buffer", one) for one in kernel.buffers), ("want", answers([kernel])[0])]
    return "".join(f"// {tag}: {' '.join(map(str, words))}\n" for tag, words in header) + kernel.source


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    print(as_case(generate(parser.parse_args().seed)), end="")
