"""Numba IR, and numba-cuda's copy of it."""

from collections.abc import Callable, Iterator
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
    index_var: Var
    code: Any
    ty: Any
    def list_vars(self) -> list[Var]: ...

class Var(Expr):
    scope: Scope
    is_temp: bool

class Stmt:
    loc: Loc
    target: Var
    index: Var
    is_terminator: bool
    index_var: Var
    cond: Var
    truebr: int
    exception: Var | None
    exc_class: Any
    exc_args: Any
    @property
    def value(self) -> Var:
        """A store or a return has a variable here, so it is taken for one."""
    @value.setter
    def value(self, value: Expr) -> None: ...
    def list_vars(self) -> list[Var]: ...
    def get_targets(self) -> list[int]: ...

class Block:
    body: list[Stmt]
    scope: Scope
    loc: Loc
    terminator: Stmt
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def append(self, statement: Stmt) -> None: ...
    def prepend(self, statement: Stmt) -> None: ...
    def copy(self) -> Block: ...
    def find_insts(self, cls: Any) -> Iterator[Any]: ...
    def find_exprs(self, op: str) -> Iterator[Expr]: ...

Blocks: TypeAlias = dict[int, Block]
CallTypes: TypeAlias = dict[Expr | Stmt, Any]

class Parfor(Stmt):
    id: int
    init_block: Block
    loop_body: Blocks
    loop_nests: list[Any]
    params: Any
    races: set[str]
    redvars: list[str]
    patterns: list[Any]
    equiv_set: Any
    lowerer: Any

class FuncIR:
    blocks: Blocks
    arg_names: tuple[str, ...]
    is_generator: bool
    loc: Loc
    _definitions: dict[str, list[Expr]]
    func_id: Any
    variable_lifetime: Any
    get_definition: Any
    copy: Callable[..., Any]

class FlowGraph:
    def loops(self) -> dict[int, FlowLoop]: ...
    def dominators(self) -> dict[int, set[int]]: ...
    def predecessors(self, label: int) -> Iterator[tuple[int, Any]]: ...

class FlowLoop:
    header: int
    body: set[int]
    entries: set[int]
    exits: set[int]

AliasMap: TypeAlias = dict[str, set[str]]
CallTable: TypeAlias = dict[str, list[object]]
"""For each variable that is called, the attributes and the global that lead to its function."""
