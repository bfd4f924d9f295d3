"""Numba's dispatchers, and what its passes work with."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeAlias

from .lowering import Context, Descriptor, Library
from .numba_ir import AliasMap, Block, CallTypes, FuncIR, Loc, Stmt
from .numba_types import Signature, Type, TypeMap

Func: TypeAlias = Callable[..., Any]
"""Any function, such as the host's own that a wrapper or an override gets."""

class Typing:
    callstack: Any
    can_convert: Callable[..., Any]
    resolve_getattr: Callable[..., Any]
    unify_types: Callable[..., Any]
    def refresh(self) -> None: ...
    def resolve_value_type(self, value: object) -> Type: ...
    def resolve_function_type(self, function: object, args: Sequence[Type], kws: TypeMap) -> Signature: ...

class Typed:
    """A typed function, as the compiler's state and several passes hold it."""

    func_ir: FuncIR
    typemap: TypeMap
    calltypes: CallTypes
    typingctx: Typing

class State(Typed):
    """Numba's passes for parallel loops have most of it too."""

    args: tuple[Type, ...]
    return_type: Type
    targetctx: Context
    flags: Any
    func_id: Any
    locals: dict[str, Type]
    metadata: dict[str, Any]
    diagnostics: Any
    replace_functions_map: Any
    def __contains__(self, name: str) -> bool: ...

class CompileResult:
    signature: Signature
    fndesc: Descriptor
    library: Library
    objectmode: bool
    type_annotation: Any
    entry_point: object
    target_context: Any
    reload_init: list[Callable[[], None]] | None
    _replace: Callable[..., CompileResult]

class Jitted:
    """A dispatcher."""

    py_func: FunctionType
    overloads: dict[Sequence[Type] | None, CompileResult]
    targetoptions: dict[str, Any]
    typingctx: Typing
    targetctx: Context
    __name__: str
    __defaults__: Any
    is_compiling: bool
    locals: dict[str, Type]
    _can_compile: bool
    _compiler: Any
    _numba_type_: Type
    compile: Callable[..., Any]
    add_overload: Callable[..., Any]
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...

class Analysis:
    """The analysis of shapes that parallel loops are made from."""

    func_ir: FuncIR
    typemap: TypeMap
    calltypes: CallTypes
    context: Typing
    alias_map: AliasMap
    object_attrs: dict[tuple[str, str], Any]
    AnalyzeResult: Callable[..., Any]
    _define: Callable[..., Any]
    _gen_shape_call: Callable[..., Any]
    _index_to_shape: Callable[..., Any]
    _isarray: Callable[..., Any]

class EquivSet:
    """What that analysis knows in one block."""

    defs: dict[str, int]
    obj_to_ind: dict[str, int]
    rel_map: Any
    ind_to_var: dict[int, list[Any]]
    define: Callable[..., Any]
    get_equiv_const: Callable[..., Any]
    get_equiv_set: Callable[..., Any]
    get_equiv_var: Callable[..., Any]
    get_rel: Callable[..., Any]
    get_shape: Callable[..., Any]
    has_shape: Callable[..., Any]
    insert_equiv: Callable[..., Any]
    is_equiv: Callable[..., Any]
    _get_names: Callable[..., Any]
    _get_or_add_ind: Callable[..., Any]

class Stencil:
    options: dict[str, Any]
    neighborhood: Any
    copy_ir_with_calltypes: Callable[..., Any]

class StencilPass(Typed): ...

class Rewriter:
    """The pass that merges array expressions."""

    typemap: TypeMap
    array_assigns: dict[str, Stmt]
    crnt_block: Block

class Interpreter:
    """Makes Numba IR of bytecode."""

    bytecode: ByteCode
    current_block: Block
    loc: Loc
    func_id: Any
    assigner: Any
    get: Callable[..., Any]
    store: Callable[..., Any]

class ByteCode:
    exception_entries: Sequence[object]
    find_exception_entry: Callable[[int], Any]
    def __getitem__(self, offset: int) -> ByteCodeStep: ...

class ByteCodeStep:
    opname: str
    next: int
