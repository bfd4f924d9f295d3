"""Edit whole instructions. All other text stays as it was written."""

from collections.abc import Callable, Iterable, Mapping

from kshim.ir.llvm.reader import Function, Instruction, Module, read_function
from kshim.ir.llvm.tokens import scan
from kshim.ir.source import splice

_PREFIX = "kshim."


class Editor:
    """Collects edits to one function. New values need names from `fresh`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._before: dict[Instruction, list[str]] = {}
        self._instead: dict[Instruction, list[str]] = {}
        self._aliases: dict[str, str] = {}
        names = [*function.parameters, *function.definitions, *(block.name for block in function.blocks)]
        suffixes = [name.rpartition(".")[2] for name in names if name.startswith("%" + _PREFIX)]
        self._count = max((int(suffix) for suffix in suffixes if suffix.isdigit()), default=0)

    def fresh(self) -> str:
        self._count += 1
        return f"%{_PREFIX}{self._count}"

    def source(self, instruction: Instruction) -> str:
        """The instruction as it was written."""
        return self.function.text[instruction.start : instruction.end]

    def insert_before(self, instruction: Instruction, *lines: str, first: bool = False) -> None:
        """`lines` follow what was inserted there earlier, unless they must come `first`."""
        inserted = self._before.setdefault(instruction, [])
        at = 0 if first else len(inserted)
        inserted[at:at] = lines

    def replace(self, instruction: Instruction, *lines: str) -> None:
        """Put `lines` in the instruction's place. With none, it is removed."""
        self._instead[instruction] = list(lines)

    def add_flag(self, instruction: Instruction, flag: str, after: str = "") -> None:
        """Put a word such as `volatile` after the opcode, or after the flag `after` if that comes first."""
        text = self.source(instruction)
        previous = after if instruction.tokens[0] == after else instruction.opcode
        end = next(end for token, _, end in scan(text) if token == previous)
        self.replace(instruction, f"{text[:end]} {flag}{text[end:]}")

    def substitute(self, name: str, value: str) -> None:
        """Make every use of `name`, old or new, a use of `value`."""
        # Only unreachable code can define a value by itself.
        self._aliases[name] = "undef" if self.resolve(value) == name else value

    def resolve(self, value: str) -> str:
        path = []
        while value in self._aliases:
            path.append(value)
            value = self._aliases[value]
        self._aliases.update(dict.fromkeys(path, value))
        return value

    def render(self) -> str:
        text = self.function.text
        newline = "\r\n" if "\r\n" in text else "\n"
        edits = []
        for instruction in {**self._before, **self._instead}:
            lines = self._before.get(instruction, []) + self._instead.get(
                instruction, [self.source(instruction)]
            )
            start = instruction.start
            while not lines and text[start - 1] in " \t":
                start -= 1
            if not lines and text.startswith(newline, instruction.end) and text.endswith(newline, 0, start):
                start -= len(newline)
            edits.append((start, instruction.end, (newline + "  ").join(lines)))
        numbers = self._renumbered()
        values = {name: self.resolve(name) for name in list(self._aliases)}
        names = numbers | {name: numbers.get(value, value) for name, value in values.items()}
        return rename(self.function, splice(text, edits), names)

    def apply(self) -> Function:
        """The edited function, read again."""
        return read_function(self.render(), self.function.layout)

    def _renumbered(self) -> dict[str, str]:
        """LLVM before 18 wants numbered values without gaps."""
        gone = {
            one.result
            for one, lines in self._instead.items()
            if one.result and one.result[1:].isdigit() and not self._still_defines(one, lines)
        }
        if not gone:
            return {}
        names = list(self.function.parameters)
        for block in self.function.blocks:
            names += [block.name, *(one.result for one in block.instructions if one.result)]
        kept = (name for name in names if name[1:].isdigit() and name not in gone)
        return {name: f"%{number}" for number, name in enumerate(kept)}

    def _still_defines(self, instruction: Instruction, lines: Iterable[str]) -> bool:
        if not self.source(instruction).startswith("%"):
            return any(not line.startswith("%") for line in lines)
        return any(line.partition("=")[0].strip() == instruction.result for line in lines)


def rename(function: Function, text: str, names: Mapping[str, str]) -> str:
    """`text`, a part of `function` or an edit of it, with local values and labels renamed."""
    if not names:
        return text
    scanned = list(scan(text))
    tokens = [token for token, _, _ in scanned]
    edits = []
    for at, (token, start, end) in enumerate(scanned):
        if token in names and function.is_local(tokens, at):
            edits.append((start, end, names[token]))
        elif token[-1] == ":" and "%" + token[:-1] in names:
            edits.append((start, end, names["%" + token[:-1]][1:] + ":"))
    return splice(text, edits)


def rewrite_functions(module: Module, rewrite: Callable[[Function], str]) -> str:
    """The module's text, with each definition replaced by what `rewrite` returns for it."""
    return splice(module.text, [(*module.ranges[one.name], rewrite(one)) for one in module.functions])
