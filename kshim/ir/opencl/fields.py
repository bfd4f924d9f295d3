"""Replace a private struct or array by one variable for each scalar in it.

The aggregate itself stays, under another name, only where a whole value must be taken apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from kshim.ir.opencl.declarations import declared_with
from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.tree import Node, Program, Span, body
from kshim.ir.opencl.types import CType
from kshim.ir.opencl.uses import assignment

PREFIX = "kshim_"

Path = tuple[str | int, ...]
"""Member names and indices."""


@dataclass(frozen=True)
class _Access:
    """The longest chain of `.member` and `[index]` on one mention. A variable index stays a node."""

    node: Node
    steps: tuple[str | int | Node, ...]
    type: CType


def split_aggregate(program: Program, variable: Node) -> Edits:
    """Raise Uneditable if its address is taken, or a macro's body spells one of its uses."""
    return _Splitter(program, variable).edits()


def leaves(of: CType, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if of.is_volatile:
        raise Uneditable("it is volatile")
    if of.kind == "CONSTANTARRAY":
        for index in range(of.count):
            yield from leaves(of.element, (*path, index))
    elif of.kind == "RECORD" and not of.is_union:
        for name, field in of.fields:
            if field is None:
                raise Uneditable("it has a bit-field or an unnamed member")
            yield from leaves(field, (*path, name))
    elif name := of.builtin_name or "":
        yield path, name
    else:
        raise Uneditable("it holds a union or a pointer")


def suffix(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


class _Splitter:
    def __init__(self, program: Program, variable: Node) -> None:
        self._program, self._variable = program, variable
        self._types = dict(leaves(variable.type))
        self._holder = PREFIX + variable.name
        self._names = {path: "_".join([self._holder, *map(str, path)]) for path in self._types}
        if len(set(self._names.values())) < len(self._names):
            self._names = {path: f"{self._holder}_{number}" for number, path in enumerate(self._types)}
        self._temporaries: list[str] = []
        self._needs_holder = False
        #: Each expression to be written anew: an access, or the assignment to one.
        self._sites: dict[Node, _Access] = {}
        self._written: dict[Node, str] = {}

    def edits(self) -> Edits:
        program, edits = self._program, Edits(self._program)
        for reference in program.uses.get(self._variable, ()):
            self._expect(program.span(reference), self._variable.name)
            if self._only_names_it(reference):
                self._needs_holder = True
                self._written[reference] = self._holder
            else:
                access = self._access(reference)
                self._sites[assignment(access.node) or access.node] = access
        for site in sorted(self._sites, key=lambda node: -node.index):
            self._written[site] = self._rewritten(site, self._sites[site])
        made: dict[Span, str] = {}
        for site in self._outermost(sorted(self._written, key=lambda node: node.index)):
            if made.setdefault(program.span(site), self._written[site]) != self._written[site]:
                raise Uneditable("a macro repeats one of its uses")
            edits.replace(program.span(site), self._written[site])
        self._declare(edits)
        return edits

    def _expect(self, span: Span, *texts: str) -> None:
        if "".join(token.text for token in self._program.tokens(span)) not in texts:
            raise Uneditable("a macro's body spells one of its uses")

    def _only_names_it(self, reference: Node) -> bool:
        """Within `sizeof`, or within its own declaration, where the scalars do not exist yet."""
        node = reference
        while not node.kind.endswith("_STMT") and node.kind != "CXX_UNARY_EXPR":
            node = node.parent
        return node.kind == "CXX_UNARY_EXPR" or node is self._variable.parent

    def _access(self, reference: Node) -> _Access:
        node, of = reference, self._variable.type
        steps: list[str | int | Node] = []
        while of.is_aggregate and (parent := node.outer.parent).children[0] is node.outer:
            base, whole = self._program.span(node.outer), self._program.span(parent)
            if parent.kind == "MEMBER_REF_EXPR" and of.kind == "RECORD":
                self._expect(Span(whole.file, base.end, whole.end), f".{parent.name}")
                steps.append(parent.name)
            elif parent.kind == "ARRAY_SUBSCRIPT_EXPR":
                index = parent.children[1]
                self._expect(Span(whole.file, base.end, self._program.span(index).start), "[")
                known = index.constant
                steps.append(known if known is not None and 0 <= known < of.count else index)
            else:
                break
            node, of = parent, parent.type
        parent = node.outer.parent
        if of.kind == "CONSTANTARRAY" or (parent.kind, parent.operator) == ("UNARY_OPERATOR", "&"):
            raise Uneditable(f"its address is taken on line {self._program.line(node)}")
        is_variable = any(isinstance(step, Node) for step in steps)
        if (
            is_variable
            and of.kind == "EXTVECTOR"
            and parent.kind in ("UNEXPOSED_EXPR", "ARRAY_SUBSCRIPT_EXPR")
        ):
            raise Uneditable("it holds vectors under a variable index")
        return _Access(node, tuple(steps), of)

    @staticmethod
    def _outermost(nodes: list[Node]) -> Iterator[Node]:
        last = -1
        for node in nodes:
            if node.index > last:
                last = node.last
                yield node

    def _text(self, node: Node) -> str:
        """An operand's text, with the uses within it already replaced."""
        program, whole = self._program, self._program.span(node)
        parts, done = [], whole.start
        for site in self._outermost([one for one in program.inside(node) if one in self._written]):
            span = program.span(site)
            if span.start >= done:
                parts += [program.text(Span(whole.file, done, span.start)), self._written[site]]
                done = span.end
        return "".join([*parts, program.text(Span(whole.file, done, whole.end))])

    def _temporary(self, of: str) -> str:
        name = f"{self._holder}_t{len(self._temporaries)}"
        self._temporaries.append(f"{of} {name};")
        return name

    def _rewritten(self, site: Node, access: _Access) -> str:
        """Each variable index is evaluated once, and then chooses among the paths that it can mean."""
        steps: list[str] = []
        options: list[list[tuple[str | int, str]]] = []
        for depth, step in enumerate(access.steps):
            if isinstance(step, Node):
                name = self._temporary("int")
                steps.append(f"{name} = ({self._text(step)})")
                count = 1 + max(int(path[depth]) for path in self._matching(access.steps[:depth]))
                options.append([(index, f"{name} == {index}") for index in range(count)])
            else:
                options.append([(step, "")])
        choices = {
            tuple(step for step, _ in choice): " && ".join(test for _, test in choice if test)
            for choice in product(*options)
        }
        if site is access.node:
            steps.append(self._value(access.type, choices))
        elif access.type.is_aggregate:
            steps += self._whole_write(site, access, choices)
        else:
            steps += self._scalar_write(site, access, choices)
        return steps[0] if len(steps) == 1 and steps[0][:6] == PREFIX else f"({', '.join(steps)})"

    def _matching(self, steps: tuple[str | int | Node, ...]) -> list[Path]:
        return [
            path
            for path in self._types
            if all(isinstance(step, Node) or step == own for step, own in zip(steps, path, strict=False))
        ]

    def _pick(self, choices: dict[Path, str], rest: Path = ()) -> str:
        *others, last = choices
        of, name = self._types[last + rest], self._names[last + rest]
        if len(others) < 2:
            return (
                "".join(f"({of})({choices[one]} ? {self._names[one + rest]} : {name})" for one in others)
                or name
            )
        # A chain of `?:` would become a switch, with three times the instructions.
        value = self._temporary(of)
        steps = (f"{value} = {choices[one]} ? {self._names[one + rest]} : {value}" for one in others)
        return f"({value} = {name}, {', '.join(steps)})"

    def _value(self, of: CType, choices: dict[Path, str]) -> str:
        if not of.is_aggregate:
            return self._pick(choices)
        if of.record_name:
            return f"({of.record_name}){self._braced(of, choices, ())}"
        self._needs_holder = True
        place = self._holder + suffix(next(iter(choices)))
        fills = [f"{place}{suffix(rest)} = {self._pick(choices, rest)}" for rest, _ in leaves(of)]
        return f"({', '.join(fills)}, {place})"

    def _braced(self, of: CType, choices: dict[Path, str], rest: Path) -> str:
        if not of.is_aggregate:
            return self._pick(choices, rest)
        parts: list[tuple[str | int, CType | None]] = [*of.fields] if of.kind == "RECORD" else []
        parts = parts or [(index, of.element) for index in range(of.count)]
        return (
            "{" + ", ".join(self._braced(part, choices, (*rest, step)) for step, part in parts if part) + "}"
        )

    def _updated(self, site: Node, access: _Access, place: str) -> str:
        """The assignment, `++` or `--`, on `place` instead."""
        whole, own = self._program.span(site), self._program.span(access.node.outer)
        if site.kind == "UNARY_OPERATOR":
            is_prefix = whole.start < own.start
            operator = (
                Span(whole.file, whole.start, own.start) if is_prefix else Span(own.file, own.end, whole.end)
            )
            self._expect(operator, site.operator)
            return site.operator + place if is_prefix else place + site.operator
        self._expect(Span(own.file, own.end, self._program.span(site.children[1]).start), site.operator)
        return f"{place} {site.operator} {self._text(site.children[1])}"

    def _put(self, choices: dict[Path, str], rest: Path, value: str) -> Iterator[str]:
        for path, test in choices.items():
            name = self._names[path + rest]
            yield f"{name} = {test} ? {value} : {name}" if test else f"{name} = {value}"

    def _scalar_write(self, site: Node, access: _Access, choices: dict[Path, str]) -> list[str]:
        first = next(iter(choices))
        if not choices[first]:
            return [self._updated(site, access, self._names[first])]
        value = self._temporary(self._types[first])
        steps = [f"{value} = {self._pick(choices)}"] if site.operator != "=" else []
        if _is_discarded(site):
            return [*steps, self._updated(site, access, value), *self._put(choices, (), value)]
        result = self._temporary(self._types[first])
        return [
            *steps,
            f"{result} = ({self._updated(site, access, value)})",
            *self._put(choices, (), value),
            result,
        ]

    def _whole_write(self, site: Node, access: _Access, choices: dict[Path, str]) -> list[str]:
        self._needs_holder = True
        place = self._holder + suffix(next(iter(choices)))
        steps = [self._updated(site, access, place)]
        for rest, _ in leaves(access.type):
            steps += self._put(choices, rest, place + suffix(rest))
        return steps if _is_discarded(site) else [*steps, place]

    def _declare(self, edits: Edits) -> None:
        program, variable = self._program, self._variable
        name = program.name_token(variable)
        is_parameter = variable.kind == "PARM_DECL"
        anchor = body(variable.parent) if is_parameter else variable.parent
        if name is None or anchor is None or anchor.parent.kind == "FOR_STMT":
            raise Uneditable("it is declared in the head of a loop")
        span = program.span(anchor)
        span = Span(span.file, span.start, span.start + 1) if is_parameter else span
        self._expect(Span(span.file, span.end - 1, span.end), "{", ";")
        if name.span.file != span.file or not (is_parameter or span.start <= name.span.start < span.end):
            raise Uneditable("a macro's body declares it")

        values = None if is_parameter else self._initial_values()
        is_alone = len(variable.parent.children) == len(declared_with(variable)) == 1
        keeps = self._needs_holder or values is None or not is_alone
        if keeps:
            has_value = is_parameter or variable.initializer
            values = {path: self._holder + suffix(path) for path in self._types} if has_value else {}
        assert values is not None
        declared = [
            f"{of} {self._names[path]}{f' = {values[path]}' if path in values else ''};"
            for path, of in self._types.items()
        ]
        text = " ".join([*declared, *self._temporaries])
        if keeps:
            edits.replace(name.span, self._holder)
            edits.insert_after(span, f" {text}")
        else:
            edits.replace(span, text)

    def _initial_values(self) -> dict[Path, str] | None:
        """Each scalar's initialiser, if they stand in a plain list."""
        given = self._variable.initializer
        if given is None:
            return {}
        items = given.children
        is_flat = all(len(path) == 1 and of[-1].isalpha() for path, of in self._types.items())
        if given.kind != "INIT_LIST_EXPR" or not is_flat or not all(item.type.builtin_name for item in items):
            return None
        whole = self._program.span(given)
        spans = [self._program.span(item) for item in items]
        if len(set(spans)) < len(spans) or not all(whole.start < span.start < whole.end for span in spans):
            return None
        texts = [self._program.text(span) for span in spans]
        return {path: texts[at] if at < len(texts) else "0" for at, path in enumerate(self._types)}


def _is_discarded(expression: Node) -> bool:
    """Whether nothing reads its value. A wrong "no" only costs a temporary."""
    parent = expression.parent
    if parent.kind == "COMPOUND_STMT":
        return parent.parent.kind != "StmtExpr"
    return parent.kind in ("FOR_STMT", "WHILE_STMT", "IF_STMT") and expression is parent.children[-1]
