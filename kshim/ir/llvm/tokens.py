"""The tokens of LLVM IR."""

import re
import sys
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(
    r"""
      ;[^\n]*
    | /\*(?s:.*?)\*/
    | [%@!$c]?"[^"]*":?
    | -?\d+\.\d*[eE][-+]?\d+
    | [%@!$\#]?[-\w$.]+:?
    | \S
    """,
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)

Token = tuple[str, int, int]
"""Its text, start and end."""

NESTING = {"(": 1, "[": 1, "{": 1, "<": 1, ")": -1, "]": -1, "}": -1, ">": -1}


def scan(text: str) -> Iterator[Token]:
    """Each token with its range, comments left out. Needless quotes go, so that a name has one spelling."""
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token[0] in ";/":
            continue
        if '"' in token:
            token = _unquoted(token)
        yield sys.intern(token), match.start(), match.end()


def _unquoted(token: str) -> str:
    if token[0] in "%@" and _PLAIN_NAME.fullmatch(token[2:-1]):
        return token[0] + token[2:-1]
    if token[0] == '"' and token[-1] == ":" and _PLAIN_NAME.fullmatch(token[1:-2]):
        return token[1:-2] + ":"
    return token


def split(tokens: Sequence[str]) -> list[Sequence[str]]:
    """The parts between commas that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for at, token in enumerate(tokens):
        depth += NESTING.get(token, 0)
        if token == "," and depth == 0:
            parts.append(tokens[start:at])
            start = at + 1
    return [*parts, tokens[start:]] if tokens else []


def closing(tokens: Sequence[str], at: int) -> int:
    """The index of the bracket that closes the one at `at`."""
    depth = 0
    for index in range(at, len(tokens)):
        depth += NESTING.get(tokens[index], 0)
        if depth == 0:
            return index
    raise ValueError(f"'{tokens[at]}' is never closed")


def join(tokens: Sequence[str]) -> str:
    """Text that scans to `tokens` again."""
    parts = []
    for previous, token in zip(["(", *tokens], tokens, strict=False):
        tight = previous in ("(", "[", "<") or token in (",", "(", ")", "]", ">", "*")
        parts.append(token if tight else " " + token)
    return "".join(parts)
