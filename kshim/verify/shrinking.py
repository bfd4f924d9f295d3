"""Shrink a finding to the few lines that a maintainer of Numba wants: small, made-up data and few statements.

General reducers work on lines or tokens, and would spend the budget on programs that do not parse.
"""

import ast
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from kshim.verify import reproducer
from kshim.verify.replay import Outcome, Server

_LENGTHS = (2, 4, 16, math.inf)


@dataclass(frozen=True)
class Shrunk:
    text: str
    outcome: Outcome
    has_own_data: bool


def shrink(server: Server, script: str, seconds: float) -> Shrunk | None:
    """None if the call cannot be written as a program that fails without kshim."""
    deadline = time.monotonic() + seconds
    parts = server.ask("as_program", {}, script=script).value if seconds else None
    if not parts:
        return None

    def tried(functions: list[str], data: list[str], is_own: bool) -> Shrunk | None:
        if (left := deadline - time.monotonic()) <= 0:
            return None
        text = reproducer.render("minimal.py.jinja", head=parts["head"], functions=functions, data=data)
        outcome = server.ask("check_program", {"disable": "*"}, left, text=text)
        return Shrunk(text, outcome, is_own) if outcome.status == "wrong" else None

    functions = parts["functions"]
    choices = {
        tuple(_data(parts["arguments"], most, is_own)): is_own
        for is_own, most in product((True, False), _LENGTHS)
    }
    # Made-up data comes first, and the smallest of it.
    for data in sorted(filter(None, choices), key=choices.__getitem__):
        if best := tried(functions, list(data), choices[data]):
            break
    else:
        return None
    skipped = 0
    while time.monotonic() < deadline and skipped < len(smaller := list(_with_less(functions))):
        if found := tried(smaller[skipped], list(data), choices[data]):
            best, functions = found, smaller[skipped]
        else:
            skipped += 1
    return best


def _made_up(size: int, dtype: str) -> str:
    return f"(np.arange({size}) * 7 % 11 + 1).astype({dtype!r})"


def _data(arguments: list[Any], most: float, is_own: bool) -> list[str]:
    """The lines of a function that returns the arguments, no axis longer than `most`; if any can."""
    buffers, values = {}, []
    for each in arguments:
        if isinstance(each, str):
            values.append(each)
            continue
        if is_own and not each["values"]:
            return []
        shape, dtype = tuple(int(min(length, most)) for length in each["shape"]), each["dtype"]
        if "buffer" in each:
            name = f"memory{each['buffer']}"
            buffers[name] = each["values"] if is_own else _made_up(each["size"], dtype)
            values.append(
                f"np.ndarray({shape}, {dtype!r}, {name}, {each['offset']}, {tuple(each['strides'])})"
            )
        elif is_own:
            cut = f"[{', '.join(f':{n}' for n in shape)}]" * (list(shape) != each["shape"])
            values.append(f"{each['values']}{cut}.copy({each['order']!r})")
        else:
            values.append(f"{_made_up(math.prod(shape), dtype)}.reshape({shape}, order={each['order']!r})")
    return [*(f"{name} = {text}" for name, text in buffers.items()), f"return [{', '.join(values)}]"]


def _with_less(functions: list[str]) -> Iterator[list[str]]:
    """The functions without one of them, or without one statement; the later and the outer ones first."""
    for at in reversed(range(len(functions))):
        before, after = functions[:at], functions[at + 1 :]
        tree = ast.parse(functions[at])
        bodies = [getattr(node, part, None) for node in ast.walk(tree.body[0]) for part in ("body", "orelse")]
        if after and not any(getattr(tree.body[0], "name", "") in other for other in after):
            yield [*before, *after]
        for body in (body for body in bodies if isinstance(body, list) and len(body) > 1):
            for index in reversed(range(len(body))):
                removed = body.pop(index)
                yield [*before, ast.unparse(tree), *after]
                body.insert(index, removed)
