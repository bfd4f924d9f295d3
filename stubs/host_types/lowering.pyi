"""What Numba makes LLVM IR with."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from .llvm import Builder, LLVMBlock, LLVMFunction, LLVMModule, Value, Values
from .numba_ir import Block, Blocks, CallTypes, Expr, FuncIR, Loc, Stmt
from .numba_types import Signature, Type, TypeMap

class CallConv:
    call_function: Callable[..., Any]
    check_try_status: Callable[..., Any]
    decode_arguments: Callable[..., Any]
    get_arguments: Callable[..., Any]
    get_function_type: Callable[..., Any]
    get_return_type: Callable[..., Any]
    raise_error: Callable[..., Any]
    return_exc: Callable[..., Any]
    return_status_propagate: Callable[..., Any]
    _get_return_status: Callable[..., Any]
    def return_user_exc(self, builder: Builder, error: type, args: tuple[object, ...]) -> None: ...

class Runtime:
    """Numba's allocator and its counts of references."""

    allocate: Callable[..., Any]
    free: Callable[..., Any]
    get_meminfos: Callable[..., Any]
    meminfo_alloc: Callable[..., Any]
    meminfo_alloc_aligned: Callable[..., Any]
    meminfo_alloc_dtor: Callable[..., Any]
    meminfo_data: Callable[..., Any]
    eh_end_try: Callable[..., Any]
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
    kind: Value
    length: Value
    sycl_queue: Value
    def _getvalue(self) -> Value: ...
    def _setvalue(self, value: Value) -> None: ...

class Context:
    """A target context."""

    call_conv: CallConv
    nrt: Runtime
    enable_nrt: bool
    active_code_library: Library
    aot_mode: bool
    fastmath: Any
    cached_internal_func: dict[object, object]
    enable_boundscheck: bool
    data_model_manager: Any
    error_model: Any
    typing_context: Any
    add_dynamic_addr: Callable[..., Any]
    add_linking_libs: Callable[..., Any]
    call_internal: Callable[..., Any]
    compile_internal: Callable[..., Value]
    compile_subroutine: Callable[..., Any]
    get_constant: Callable[..., Value]
    get_constant_generic: Callable[..., Value]
    codegen: Callable[..., Any]
    declare_function: Callable[..., Any]
    get_abi_sizeof: Callable[..., Any]
    get_arg_packer: Callable[..., Any]
    get_data_type: Callable[..., Any]
    get_value_type: Callable[..., Any]
    insert_const_string: Callable[..., Any]
    make_helper: Callable[..., Any]
    subtarget: Callable[..., Any]
    def cast(self, builder: Builder, value: Value, given: Type, wanted: Type) -> Value: ...
    def get_dummy_value(self) -> Value: ...
    def get_function(self, function: object, signature: Signature) -> Callable[[Builder, Values], Value]: ...
    def declare_env_global(self, module: object, name: str) -> Value: ...
    def get_env_name(self, fndesc: Descriptor) -> str: ...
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
    unique_name: str
    inline: bool
    noalias: bool
    llvm_func_name: str
    mangled_name: str

class Library:
    name: str
    _final_module: Any
    _shared_module: Any
    _linking_libraries: list[Library]
    create_ir_module: Callable[..., Any]
    get_function: Callable[..., Any]
    _ensure_finalized: Callable[..., Any]
    _get_module_for_linking: Callable[..., Any]

class Lower:
    context: Context
    call_conv: CallConv
    builder: Builder
    module: LLVMModule
    function: LLVMFunction
    library: Library
    func_ir: FuncIR
    fndesc: Descriptor
    blocks: Blocks
    loc: Loc
    flags: Any
    fnargs: Values
    blkmap: dict[int, LLVMBlock]
    varmap: dict[str, Value]
    _blk_local_varmap: dict[str, Value]
    _cur_ir_block: Block
    _singly_assigned_vars: set[str]
    generator_info: Any
    genlower: Any
    lower_inst: Callable[[Stmt], None]
    extract_function_arguments: Callable[[], Values]
    delvar: Callable[..., Any]
    fold_call_args: Callable[..., Any]
    lower_dynamic_raise: Callable[..., Any]
    _cast_var: Callable[..., Any]
    def typeof(self, name: str) -> Type: ...
    def getvar(self, name: str) -> Value: ...
    def loadvar(self, name: str) -> Value: ...
    def storevar(self, value: Value, name: str) -> None: ...
    def incref(self, kind: Type, value: Value) -> None: ...
    def decref(self, kind: Type, value: Value) -> None: ...

class LowerYield:
    lower: Lower
    builder: Builder
    gentype: Type
    gen_state_ptr: Value
    inst: Expr
    live_vars: list[str]
    live_var_indices: list[int]

class PythonAPI:
    context: Context
    builder: Builder
    pyobj: Any
    cstring: Any
    py_unicode_4byte_kind: int
    from_native_return: Any
    to_native_generator: Any
    from_native_value: Callable[..., Any]
    to_native_value: Callable[..., Any]
    call_function_objargs: Callable[..., Any]
    err_clear: Callable[..., Any]
    err_push: Callable[..., Any]
    err_set_string: Callable[..., Any]
    err_write_unraisable: Callable[..., Any]
    get_c_object: Callable[..., Any]
    get_type: Callable[..., Any]
    gil_ensure: Callable[..., Any]
    gil_release: Callable[..., Any]
    list_getitem: Callable[..., Any]
    list_size: Callable[..., Any]
    err_occurred: Callable[..., Any]
    tuple_getitem: Callable[..., Any]
    tuple_setitem: Callable[..., Any]
    tuple_size: Callable[..., Any]
    long_as_voidptr: Callable[..., Any]
    long_from_ssize_t: Callable[..., Any]
    nrt_meminfo_as_pyobject: Callable[..., Any]
    object_getattr_string: Callable[..., Any]
    object_istrue: Callable[..., Any]
    serialize_object: Callable[..., Any]
    unserialize: Callable[..., Any]
    string_from_kind_and_data: Callable[..., Any]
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
    is_parfors: bool
    sin: list[tuple[str, ...]]
    sout: list[tuple[str, ...]]
    py_func: Any
    cache: Any
    gen_loop_body: Any

class Indexer:
    """Of a subscript with arrays, or of one of its axes."""

    context: Context
    builder: Builder
    indexers: list[Any]
    shapes: Values
    strides: Values

class Container:
    """A list or a set."""

    _builder: Builder
    _ty: Type
    payload: Any
    _payload: Any
    _datamodel: Any
    zfill: Callable[..., Any]
    getitem: Callable[..., Any]
    decref_value: Callable[..., Any]

class Status:
    """How a call has ended."""

    is_error: Value
    code: Value
    excinfoptr: Value
    is_user_exc: Value
