"""Numba IR, and numba-cuda's copy of it."""

from collections.abc import Iterator
from typing import Any, TypeAlias

class Loc:
    filename: str
    line: int
    def with_lineno(self, line: int) -> Loc: ...

class Scope:
    def redefine(self, name: str, loc: Loc) -> Var: ...
    def get_exact(self, name: str) -> Var: ...

class Expr:
    """The right side of an assignment: an operation, a constant, a global, an argument or a variable."""

    op: str
    loc: Loc
    name: str
    value: Any
    index: Any
    attr: str
    fn: Any
    lhs: Var
    rhs: Var
    func: Var
    args: list[Var]
    kws: Any
    vararg: Any
    items: list[Any]
    incoming_values: list[Var]
    incoming_blocks: list[int]
    _kws: dict[str, Any]
    def list_vars(self) -> list[Var]: ...

class Var(Expr):
    scope: Scope
    is_temp: bool

class Statement:
    loc: Loc
    target: Var
    value: Expr
    index: Var
    is_terminator: bool
    def list_vars(self) -> list[Var]: ...
    def get_targets(self) -> list[int]: ...

class Block:
    body: list[Statement]
    scope: Scope
    loc: Loc
    terminator: Statement
    def append(self, statement: Statement) -> None: ...
    def prepend(self, statement: Statement) -> None: ...
    def copy(self) -> Block: ...
    def find_insts(self, cls: Any) -> Iterator[Any]: ...
    def find_exprs(self, op: str) -> Iterator[Expr]: ...

Blocks: TypeAlias = dict[int, Block]
CallTypes: TypeAlias = dict[Expr | Statement, Any]

class Parfor(Statement):
    id: int
    init_block: Block
    loop_body: Blocks
    loop_nests: list[Any]

class FunctionIR:
    blocks: Blocks
    arg_names: tuple[str, ...]
    is_generator: bool
    loc: Loc
    _definitions: dict[str, list[Expr]]

class FlowGraph:
    def loops(self) -> dict[int, FlowLoop]: ...
    def dominators(self) -> dict[int, set[int]]: ...
    def predecessors(self, label: int) -> Iterator[tuple[int, Any]]: ...

class FlowLoop:
    header: int
    body: set[int]
    entries: set[int]
    exits: set[int]
