"""The syntax tree of a program, with parents and positions, and where its parts stand in the text."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from ctypes import POINTER, byref, c_uint
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from kshim.ir.graphs import postorder, reverse
from kshim.ir.opencl import depth, libclang
from kshim.ir.opencl.lazy import cached_property
from kshim.ir.opencl.libclang import CONTINUE, RECURSE, Handle, cursor_kind, lib
from kshim.ir.opencl.native import on_large_stack
from kshim.ir.opencl.types import CType
from kshim.ir.source import Place, SourceError

MAIN = "kshim-program.cl"
MAIN_AFTER_HEADERS = "source"
"""What the program calls itself once its headers are written into it."""
LOOPS = ("FOR_STMT", "WHILE_STMT", "DO_STMT")
VARIABLES = ("VAR_DECL", "PARM_DECL")

_OPERATORS = ("UNARY_OPERATOR", "BINARY_OPERATOR", "COMPOUND_ASSIGNMENT_OPERATOR")
_MAY_BE_ARRAYS = (
    *("UNEXPOSED_EXPR", "MEMBER_REF_EXPR", "STRING_LITERAL", "COMPOUND_LITERAL_EXPR", "INIT_LIST_EXPR"),
    *("FIELD_DECL", "TYPEDEF_DECL", "TYPE_REF"),
)

Analysis = TypeVar("Analysis")

_FIRST_STATEMENT_KIND, _FIRST_REFERENCE_KIND = 100, 40
_COMMENT, _INTEGER_RESULT, _INTERNAL_LINKAGE = 4, 1, 2


@dataclass(frozen=True, order=True)
class Span:
    """A range of bytes in the program or in a file that it includes."""

    file: str
    start: int
    end: int


@dataclass(frozen=True)
class Token:
    text: str
    span: Span


class Node:
    """A node's descendants are those whose `index` lies above its own, up to `last`."""

    __slots__ = (
        *("_is_wrapper", "_referenced", "_type", "_variables"),
        *("children", "cursor", "index", "kind", "last", "operator", "parent"),
    )

    def __init__(self, cursor: Any, parent: Node | None, index: int) -> None:
        self.cursor, self.kind = cursor, cursor_kind(cursor.kind)
        self.operator = _operator(cursor, self.kind) if self.kind in _OPERATORS else ""
        """As written, for unary, binary and assigning operators; else empty."""
        self.parent: Node = parent or self
        self.children: list[Node] = []
        self.index = self.last = index
        self._is_wrapper: bool | None = None
        self._referenced: Any = None
        self._type: CType | None = None
        self._variables: dict[int, Node] = parent._variables if parent else {}
        if self.kind in VARIABLES:
            self._variables[cursor.declaration] = self

    def contains(self, other: Node) -> bool:
        return self.index <= other.index <= self.last

    @property
    def name(self) -> str:
        return str(lib.getCursorSpelling(self.cursor))

    @property
    def referenced(self) -> Any:
        """The cursor of the declaration that this name, member or call stands for."""
        if self._referenced is None:
            self._referenced = lib.getCursorReferenced(self.cursor)
        return self._referenced

    @property
    def type(self) -> CType:
        if self._type is None:
            shown = CType(lib.getCursorType(self.cursor))
            is_pointer = shown.is_array and not self._is_array(shown)
            self._type = shown.decayed(self._is_restrict_parameter()) if is_pointer else shown
        return self._type

    def _is_restrict_parameter(self) -> bool:
        """Of `int v[restrict]`, only the function's type tells."""
        if (self.kind, self.parent.kind) != ("PARM_DECL", "FUNCTION_DECL"):
            return False
        listed = lib.getTypeSpelling(lib.getCursorType(self.parent.cursor)).split(",")
        own = parameters(self.parent)
        return len(listed) == len(own) and "restrict" in listed[own.index(self)].rpartition("*")[2].split()

    def _is_array(self, shown: CType) -> bool:
        """libclang shows the pointer that `int v[]` declares as an array, in every expression that has it."""
        if self.is_wrapper:
            return self.children[0].type.is_array
        if self.kind == "DECL_REF_EXPR":
            variable = self._variables.get(self.referenced.declaration)
            return variable is None or variable.type.is_array
        if self.kind == "VAR_DECL":
            # `__typeof__(v) w` and `__auto_type w = v` take the pointer's type.
            return not any(one.type.is_decayed_from(shown) for one in self.children if one.is_expression)
        if self.kind == "ARRAY_SUBSCRIPT_EXPR" or (self.kind, self.operator) == ("UNARY_OPERATOR", "*"):
            return any(one.type.pointee.is_array for one in self.children)
        return self.kind in _MAY_BE_ARRAYS

    @property
    def is_expression(self) -> bool:
        return self.cursor.kind in libclang.EXPRESSIONS

    @property
    def result_type(self) -> CType:
        return CType(lib.getCursorResultType(self.cursor))

    @property
    def field_offset(self) -> int:
        """Of the member that this expression names, in bytes."""
        return int(lib.Cursor_getOffsetOfField(self.referenced)) // 8

    @property
    def is_bit_field(self) -> bool:
        return self.kind == "MEMBER_REF_EXPR" and bool(lib.Cursor_isBitField(self.referenced))

    @property
    def initializer(self) -> Node | None:
        return self.children[-1] if lib.Cursor_getVarDeclInitializer(self.cursor).statement else None

    @property
    def is_wrapper(self) -> bool:
        """Parentheses, or an implicit conversion."""
        if self._is_wrapper is None:
            self._is_wrapper = self.kind == "PAREN_EXPR" or (
                self.kind == "UNEXPOSED_EXPR"
                and len(self.children) == 1
                and lib.getCursorExtent(self.cursor).end == lib.getCursorExtent(self.children[0].cursor).end
            )
        return self._is_wrapper

    @property
    def inner(self) -> Node:
        node = self
        while node.is_wrapper:
            node = node.children[0]
        return node

    @property
    def outer(self) -> Node:
        node = self
        while node.parent.is_wrapper:
            node = node.parent
        return node

    @property
    def constant(self) -> int | None:
        """The value of an integer literal or enumerator, or of arithmetic on them."""
        pending = [self]
        while pending:
            node = pending.pop()
            # libclang would also fold `(i++, 1)`, and lose the side effect.
            if node.kind == "CALL_EXPR" or node.operator in (",", "=", "++", "--"):
                return None
            pending += node.children
        result = lib.Cursor_Evaluate(self.cursor) if self.is_expression else None
        if not result:
            return None
        value = (
            lib.EvalResult_getAsLongLong(result)
            if lib.EvalResult_getKind(result) == _INTEGER_RESULT
            else None
        )
        lib.EvalResult_dispose(result)
        return value


def _operator(cursor: Any, kind: str) -> str:
    if kind == "UNARY_OPERATOR":
        return _spelled("Unary", lib.getCursorUnaryOperatorKind(cursor))
    return _spelled("Binary", lib.getCursorBinaryOperatorKind(cursor))


@cache
def _spelled(arity: str, kind: int) -> str:
    return str(getattr(lib, f"get{arity}OperatorKindSpelling")(kind))


def _identity(cursor: Any) -> int:
    return int((cursor.statement if cursor.kind >= _FIRST_STATEMENT_KIND else cursor.declaration) or 0)


def _symbol(function: Any) -> int:
    """Equal for a function's prototypes and its definition."""
    return int(lib.getCanonicalCursor(function).declaration)


def _is_private_helper(function: Any) -> bool:
    """Whether only this program can call it. A kernel has an attribute, and may be `inline` too."""
    is_private = lib.getCursorLinkage(function) == _INTERNAL_LINKAGE or lib.Cursor_isFunctionInlined(function)
    return bool(is_private) and not lib.Cursor_hasAttrs(function)


def _position(cursor: Any) -> tuple[str, int]:
    file, line = libclang.presumed_location(lib.getCursorLocation(cursor))
    return "" if file in (MAIN, MAIN_AFTER_HEADERS) else file, line


def _tree(function: Any) -> list[Node]:
    """A function's nodes, parents first, numbered from zero."""
    nodes = [Node(function, None, 0)]
    stack = [(_identity(function), nodes[0])]

    def visit(cursor: Any, parent: Any) -> int:
        wanted = _identity(parent)
        while len(stack) > 1 and stack[-1][0] != wanted:
            stack.pop()[1].last = len(nodes) - 1
        if len(stack) > depth.LIMIT:
            file, line = _position(cursor)
            raise SourceError(depth.TOO_DEEP, line, file or None)
        node = Node(cursor, stack[-1][1], len(nodes))
        nodes.append(node)
        node.parent.children.append(node)
        if _FIRST_REFERENCE_KIND <= cursor.kind < _FIRST_STATEMENT_KIND:
            return CONTINUE
        stack.append((_identity(cursor), node))
        return RECURSE

    libclang.visit(function, visit)
    for _, node in stack:
        node.last = len(nodes) - 1
    return nodes


class Program:
    """A parsed program."""

    def __init__(self, unit: Handle, parse_with_directives: Callable[[], Program]) -> None:
        self.unit, self._parse_with_directives = unit, parse_with_directives
        self._file_names: dict[int | None, str] = {None: ""}
        self._contents: dict[str, bytes] = {}
        self._spellings: dict[str, Counter[Token | None]] = {}
        self._analyses: dict[Callable[..., Any], Any] = {}

    @cached_property
    def with_directives(self) -> Program:
        """The program with its `#include` lines and uses of macros. Only an edit is worth their cost."""
        return self._parse_with_directives()

    def analysis(self, make: Callable[[Program], Analysis]) -> Analysis:
        """`make(self)`, worked out once for all the rules that ask."""
        if make not in self._analyses:
            self._analyses[make] = make(self)
        return self._analyses[make]

    def cursors(self, kind: str) -> list[Any]:
        """What the program itself holds of one kind at its top level."""
        cursors: list[Any] = []

        def visit(cursor: Any, *_: Any) -> int:
            if cursor_kind(cursor.kind) == kind:
                cursors.append(cursor)
            return CONTINUE

        libclang.visit(lib.getTranslationUnitCursor(self.unit), visit)
        return [one for one in cursors if not lib.Location_isInSystemHeader(lib.getCursorLocation(one))]

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of every function and prototype, parents first.

        `static` and `inline` functions that nothing calls are left out. Headers hold many.
        """
        return on_large_stack(self._read_functions)  # one thread for all of them

    def _read_functions(self) -> list[Node]:
        cursors = self.cursors("FUNCTION_DECL")
        waiting: dict[int, list[int]] = {}
        pending = []
        for at, cursor in enumerate(cursors):
            if _is_private_helper(cursor):
                waiting.setdefault(_symbol(cursor), []).append(at)
            else:
                pending.append(at)
        trees = {}
        for at in pending:
            trees[at] = _tree(cursors[at])
            for node in trees[at] if waiting else ():
                if node.kind == "DECL_REF_EXPR" and cursor_kind(node.referenced.kind) == "FUNCTION_DECL":
                    pending += waiting.pop(_symbol(node.referenced), ())
        nodes: list[Node] = []
        for at in sorted(trees):
            start = len(nodes)
            nodes += trees[at]
            for node in trees[at]:
                node.index += start
                node.last += start
        return nodes

    def inside(self, node: Node) -> list[Node]:
        return self.nodes[node.index : node.last + 1]

    @cached_property
    def functions(self) -> list[Node]:
        """Definitions and prototypes."""
        return [node for node in self.nodes if node.kind == "FUNCTION_DECL"]

    def calls_in(self, node: Node) -> list[Node]:
        return [one for one in self.inside(node) if one.kind == "CALL_EXPR"]

    def label(self, goto: Node) -> Node:
        return self._labels[self.function_of(goto), goto.children[0].name]

    @cached_property
    def _labels(self) -> dict[tuple[Node, str], Node]:
        return {(self.function_of(one), one.name): one for one in self.nodes if one.kind == "LABEL_STMT"}

    def declarations_of(self, function: Node) -> list[Node]:
        """A function's prototypes and definition."""
        return self._by_symbol[_symbol(function.cursor)]

    @cached_property
    def _by_symbol(self) -> dict[int, list[Node]]:
        found: dict[int, list[Node]] = {}
        for function in self.functions:
            found.setdefault(_symbol(function.cursor), []).append(function)
        return found

    def target(self, reference: Node) -> Node | None:
        """The local variable or function that a name or call stands for; None for a built-in."""
        return self._declared.get(reference.referenced.declaration)

    @cached_property
    def _declared(self) -> dict[int, Node]:
        found = {node.cursor.declaration: node for node in self.nodes if node.kind in VARIABLES}
        for group in self._by_symbol.values():
            definition = next((one for one in group if body(one)), group[0])
            found.update({one.cursor.declaration: definition for one in group})
        return found

    @cached_property
    def uses(self) -> dict[Node, list[Node]]:
        """The references to each local variable and function."""
        found: dict[Node, list[Node]] = {}
        for node in self.nodes:
            if node.kind == "DECL_REF_EXPR" and (target := self.target(node)):
                found.setdefault(target, []).append(node)
        return found

    def contents(self, file: str) -> bytes:
        if file not in self._contents:
            self._contents[file] = libclang.contents(self.unit, self._handle(file))
        return self._contents[file]

    def text(self, span: Span) -> str:
        return self.contents(span.file)[span.start : span.end].decode(errors="surrogateescape")

    def place(self, location: Any) -> tuple[str, int, int]:
        """The file, line and offset. Within a macro's body, they are those of the macro's use."""
        file, line, offset = libclang.file_location(location)
        if file.value not in self._file_names:
            self._file_names[file.value] = lib.getFileName(file)
        return self._file_names[file.value], line, offset

    def position(self, node: Node) -> tuple[str, int]:
        """The header, if any, and the line that a driver's messages would give."""
        return _position(node.cursor)

    def line(self, node: Node) -> int:
        return self.position(node)[1]

    def line_at(self, span: Span) -> int:
        location = lib.getLocationForOffset(self.unit, self._handle(span.file), span.start)
        return libclang.presumed_location(location)[1]

    def places(self, nodes: Iterable[Node]) -> list[Place]:
        """For each kernel that runs any of the nodes, the first. An uncalled helper stands for itself."""
        firsts: dict[Node, Node] = {}
        for node in sorted(nodes, key=lambda node: node.index):
            firsts.setdefault(self.function_of(node), node)
        found: dict[str, Place] = {}
        callers = reverse(self.callees)
        for function, node in firsts.items():
            kernels = [one for one in postorder([function], callers) if self.is_kernel(one)]
            for kernel in sorted(kernels, key=lambda one: one.index) or [function]:
                found.setdefault(kernel.name, Place(kernel.name, *self.position(node)))
        return list(found.values())

    def function_of(self, node: Node) -> Node:
        return self.functions[bisect_right(self.functions, node.index, key=lambda one: one.index) - 1]

    @cached_property
    def callees(self) -> dict[Node, list[Node]]:
        """The program's own functions that each function calls."""
        found: dict[Node, dict[Node, None]] = {function: {} for function in self.functions}
        for function in self.functions:
            for reference in self.uses.get(function, ()):
                found[self.function_of(reference)][function] = None
        return {function: list(called) for function, called in found.items()}

    def loop_condition(self, loop: Node) -> Node | None:
        """libclang leaves out the missing parts of a `for`, so the text before each tells which it is."""
        *head, last = loop.children
        if loop.kind != "FOR_STMT" or len(head) == 3:
            return last if loop.kind == "DO_STMT" else head[len(head) // 2]
        start = self.first_token(loop)
        for part in (one for one in head if one.kind != "DECL_STMT"):
            token = self.first_token(part)
            if start and token and token.span.file == start.span.file and start.span.start < token.span.start:
                before = self.tokens(Span(start.span.file, start.span.start, token.span.start))
                semicolons = sum(one.text == ";" for one in before)
                if semicolons == 1:
                    return part
                if semicolons in (0, 2) and before[-1].text in ("(", ";"):
                    continue
            # A macro's body or argument spells the part.
            if part.kind != "COMPOUND_ASSIGNMENT_OPERATOR" and part.operator not in ("=", ",", "++", "--"):
                return part
        return None

    def is_kernel(self, function: Node) -> bool:
        words = (self.first_token(one) for one in function.children if one.kind == "UNEXPOSED_ATTR")
        return any(word and word.text in ("kernel", "__kernel") for word in words)

    def span(self, node: Node) -> Span:
        """Where a node stands. One that comes from a macro's body takes the range of the macro's use."""
        extent = lib.getCursorExtent(node.cursor)
        file, _, start = self.place(lib.getRangeStart(extent))
        return Span(file, start, self.place(lib.getRangeEnd(extent))[2])

    def first_token(self, node: Node) -> Token | None:
        """Where it is really spelled, which may be in a macro's definition. None for a pasted token."""
        return self._spelling(lib.getRangeStart(lib.getCursorExtent(node.cursor)))

    def name_token(self, node: Node) -> Token | None:
        return self._spelling(lib.getCursorLocation(node.cursor))

    def starts_in_macro(self, node: Node) -> bool:
        """Whether the node's first token comes from a macro's body, not from the text or an argument."""
        token, span = self.first_token(node), self.span(node)
        return token is None or (token.span.file, token.span.start) != (span.file, span.start)

    def macro_tokens(self, node: Node) -> list[Token]:
        """A macro's definition from where it spells `node`; nothing if it is expanded more than once."""
        first = self.first_token(node)
        if node.kind not in self._spellings:
            self._spellings[node.kind] = Counter(
                self.first_token(n) for n in self.nodes if n.kind == node.kind
            )
        if first is None or self._spellings[node.kind][first] > 1:
            return []
        contents, end = self.contents(first.span.file), first.span.start
        while (end := contents.find(b"\n", end + 1)) >= 0 and contents.endswith((b"\\", b"\\\r"), 0, end):
            pass
        return self.tokens(Span(first.span.file, first.span.start, end if end >= 0 else len(contents)))

    def tokens(self, span: Span) -> list[Token]:
        """The tokens that start in the range, before preprocessing and without comments."""
        handle = self._handle(span.file)
        ends = (lib.getLocationForOffset(self.unit, handle, offset) for offset in (span.start, span.end))
        return [token for token in self._tokens(lib.getRange(*ends)) if token.span.start < span.end]

    def spellings(self, cursor: Any) -> list[str]:
        """The tokens of a macro's definition, which need not be in a file."""
        return [token.text for token in self._tokens(lib.getCursorExtent(cursor))]

    def _spelling(self, location: Any) -> Token | None:
        found = self._tokens(lib.getRange(location, location))
        return found[0] if found and found[0].span.file else None

    def _tokens(self, extent: Any) -> list[Token]:
        array, count = POINTER(libclang.Token)(), c_uint()
        lib.tokenize(self.unit, extent, byref(array), byref(count))
        found = []
        for raw in (array[at] for at in range(count.value)):
            if lib.getTokenKind(raw) != _COMMENT:
                file, _, start = self.place(lib.getTokenLocation(self.unit, raw))
                found.append(
                    Token(lib.getTokenSpelling(self.unit, raw), Span(file, start, start + raw.numbers[2]))
                )
        lib.disposeTokens(self.unit, array, count)
        return found

    def _handle(self, file: str) -> Any:
        return lib.getFile(self.unit, file.encode(errors="surrogateescape"))


def ancestors(node: Node) -> Iterator[Node]:
    """From its parent up to its function."""
    while node.parent is not node:
        node = node.parent
        yield node


def body(function: Node) -> Node | None:
    return next((child for child in function.children if child.kind == "COMPOUND_STMT"), None)


def is_exported(function: Node) -> bool:
    return bool(lib.getCursorLinkage(function.cursor) != _INTERNAL_LINKAGE)


def parameters(function: Node) -> list[Node]:
    return [child for child in function.children if child.kind == "PARM_DECL"]


def declaration_of(reference: Node) -> Node:
    """A tree of its own for what a name stands for, which may be declared outside every function."""
    return _tree(reference.referenced)[0]
