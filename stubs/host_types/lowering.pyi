"""What Numba makes LLVM IR with."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from .llvm import Builder, LLVMFunction, LLVMModule, Value, Values
from .numba_ir import Blocks, CallTypes, FunctionIR
from .numba_types import Signature, Type, TypeMap

class CallConv:
    def return_user_exc(self, builder: Builder, error: type, args: tuple[object, ...]) -> None: ...

class Runtime:
    """Numba's allocator and its counts of references."""

    def incref(self, builder: Builder, kind: Type, value: Value) -> None: ...
    def decref(self, builder: Builder, kind: Type, value: Value) -> None: ...

class Struct:
    """The fields of an array or a string."""

    data: Value
    shape: Value
    strides: Value
    itemsize: Value
    nitems: Value
    meminfo: Value
    parent: Value
    def _getvalue(self) -> Value: ...
    def _setvalue(self, value: Value) -> None: ...

class Context:
    """A target context."""

    call_conv: CallConv
    nrt: Runtime
    enable_nrt: bool
    def cast(self, builder: Builder, value: Value, given: Type, wanted: Type) -> Value: ...
    def get_dummy_value(self) -> Value: ...
    def get_function(self, function: object, signature: Signature) -> Callable[[Builder, Values], Value]: ...
    def get_python_api(self, builder: Builder) -> PythonAPI: ...
    def make_array(self, kind: Type) -> Callable[..., Struct]: ...
    def make_tuple(self, builder: Builder, kind: Type, items: Iterable[Value]) -> Value: ...

Intrinsic: TypeAlias = tuple[Signature, Callable[..., Value | None]]
"""What the function under `@intrinsic` returns."""

class Descriptor:
    """Of a function."""

    args: tuple[str, ...]
    argtypes: tuple[Type, ...]
    restype: Type
    typemap: TypeMap
    calltypes: CallTypes
    modname: str
    qualname: str

class Library:
    name: str

class Lowerer:
    context: Context
    call_conv: CallConv
    builder: Builder
    module: LLVMModule
    function: LLVMFunction
    library: Library
    func_ir: FunctionIR
    fndesc: Descriptor
    blocks: Blocks
    def typeof(self, name: str) -> Type: ...
    def getvar(self, name: str) -> Value: ...
    def loadvar(self, name: str) -> Value: ...
    def storevar(self, value: Value, name: str) -> None: ...
    def incref(self, kind: Type, value: Value) -> None: ...
    def decref(self, kind: Type, value: Value) -> None: ...

class YieldLowerer:
    lower: Lowerer
    builder: Builder

class PythonAPI:
    context: Context
    builder: Builder
    def incref(self, obj: Value) -> None: ...
    def decref(self, obj: Value) -> None: ...
    def get_null_object(self) -> Value: ...
    def borrow_none(self) -> Value: ...

class CallWrapper:
    """Writes the function through which Python calls a compiled one."""

    context: Context
    fndesc: Descriptor

class GufuncWrapper:
    context: Context
    signature: Signature
    fndesc: Descriptor

class Indexer:
    """Of a subscript with arrays, or of one of its axes."""

    context: Context
    builder: Builder

class Container:
    """A list or a set."""

    _builder: Builder
    _ty: Type

class Status:
    """How a call has ended."""

    is_error: Value
