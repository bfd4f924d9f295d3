"""Numba's dispatchers, and what its passes work with."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeAlias

from .lowering import Context, Descriptor, Library
from .numba_ir import CallTypes, FunctionIR
from .numba_types import Signature, Type, TypeMap

Original: TypeAlias = Callable[..., Any]
"""The host's own function, as a wrapper or an override gets it."""

class Typing:
    def refresh(self) -> None: ...
    def resolve_value_type(self, value: object) -> Type: ...
    def resolve_function_type(self, function: object, args: Sequence[Type], kws: TypeMap) -> Signature: ...

class Typed:
    """A typed function, as the compiler's state and several passes hold it."""

    func_ir: FunctionIR
    typemap: TypeMap
    calltypes: CallTypes
    typingctx: Typing

class State(Typed):
    """Numba's passes for parallel loops have most of it too."""

    args: tuple[Type, ...]
    return_type: Type
    targetctx: Context
    def __contains__(self, name: str) -> bool: ...

class CompileResult:
    signature: Signature
    fndesc: Descriptor
    library: Library
    objectmode: bool

class Jitted:
    """A dispatcher."""

    py_func: FunctionType
    overloads: dict[tuple[Type, ...], CompileResult]
    targetoptions: dict[str, Any]
    typingctx: Typing
    targetctx: Context

class Analysis:
    """The analysis of shapes that parallel loops are made from."""

    func_ir: FunctionIR
    typemap: TypeMap
    calltypes: CallTypes
    context: Typing

class EquivSet:
    """What that analysis knows in one block."""

class Stencil:
    options: dict[str, Any]

class StencilPass(Typed): ...

class Rewriter:
    """The pass that merges array expressions."""

    typemap: TypeMap

class Interpreter:
    """Makes Numba IR of bytecode."""

class ByteCode:
    def __getitem__(self, offset: int) -> ByteCodeStep: ...

class ByteCodeStep:
    opname: str
    next: int
