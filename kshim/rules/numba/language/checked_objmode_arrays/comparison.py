"""Generated code that compares what a block has returned with its declared type."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from kshim.ir.hints import PythonAPI, Type, Value
from kshim.rules.numba.language.checked_objmode_arrays.conversion import Block, arrays_in, dtype_of

_ORDER_FLAGS = {"A": 0, "C": 1, "F": 2}
_PY_EQ = 2


class _Comparison:
    """Emits the test of whether an object is exactly of its declared type."""

    def __init__(self, python: PythonAPI, constants: Value, declared: Type) -> None:
        self.python, self.builder, self.constants = python, python.builder, constants
        self.arrays = list(arrays_in(declared))
        self.differs = cgutils.alloca_once_value(self.builder, cgutils.false_bit)

    def _require(self, condition: Value) -> Any:
        """The context of the code that relies on the condition."""
        builder = self.builder
        builder.store(builder.or_(builder.load(self.differs), builder.not_(condition)), self.differs)
        return builder.if_then(condition, likely=True)

    def _is_a(self, value: Value, kind: Value) -> Value:
        signature = ir.FunctionType(cgutils.int32_t, [self.python.pyobj] * 2)
        test = cgutils.get_or_insert_function(self.builder.module, signature, "PyType_IsSubtype")
        return cgutils.is_not_null(self.builder, self.builder.call(test, [self.python.get_type(value), kind]))

    def compare(self, declared: Type, value: Value) -> None:
        python, builder = self.python, self.builder
        if not list(arrays_in(declared)):
            return
        if isinstance(declared, types.Array):
            with self._require(self._is_a(value, python.tuple_getitem(self.constants, 1))):
                self._compare_array(declared, value)
        elif isinstance(declared, types.Optional):
            with builder.if_then(builder.icmp_unsigned("!=", value, python.borrow_none())):
                self.compare(declared.type, value)
        elif isinstance(declared, types.List):
            with (
                self._require(self._is_a(value, python.get_c_object("PyList_Type"))),
                cgutils.for_range(builder, python.list_size(value)) as loop,
            ):
                self.compare(declared.dtype, python.list_getitem(value, loop.index))
        else:
            with self._require(self._is_a(value, python.get_c_object("PyTuple_Type"))):
                size = python.tuple_size(value)
                with self._require(builder.icmp_signed("==", size, size.type(len(declared)))):
                    for at, each in enumerate(declared):
                        self.compare(each, python.tuple_getitem(value, at))

    def _compare_array(self, declared: Type, value: Value) -> None:
        python, builder, integer, pointer = self.python, self.builder, cgutils.int32_t, self.python.pyobj
        # NumPy's `PyArrayObject_fields`: data, nd, dimensions, strides, base, descr and flags.
        layout = ir.LiteralStructType([pointer, integer, pointer, pointer, pointer, pointer, integer])
        fields = cgutils.pointer_add(builder, value, object.__basicsize__, layout.as_pointer())
        ndim, dtype, flags = (builder.load(cgutils.gep_inbounds(builder, fields, 0, at)) for at in (1, 5, 6))
        order = integer(_ORDER_FLAGS[declared.layout])
        is_same = builder.and_(
            builder.icmp_signed("==", ndim, integer(declared.ndim)),
            builder.icmp_signed("==", builder.and_(flags, order), order),
        )
        if dtype_of(declared) is not None:
            wanted = python.tuple_getitem(self.constants, 2 + self.arrays.index(declared))
            signature = ir.FunctionType(integer, [pointer, pointer, integer])
            test = cgutils.get_or_insert_function(builder.module, signature, "PyObject_RichCompareBool")
            is_equal = builder.call(test, [dtype, wanted, integer(_PY_EQ)])
            is_same = builder.and_(is_same, builder.icmp_signed("==", is_equal, integer(1)))
        with self._require(is_same):
            pass


def _loaded_once(python: PythonAPI, block: Block) -> Value:
    """Unpickling calls Python, so the constants are kept for the life of the code. Null if it fails."""
    builder = python.builder
    kept = cgutils.add_global_variable(builder.module, python.pyobj, "objmode_constants")
    kept.initializer, kept.linkage = python.get_null_object(), "internal"
    with builder.if_then(cgutils.is_null(builder, builder.load(kept)), likely=False):
        builder.store(python.unserialize(python.serialize_object(block)), kept)
    return builder.load(kept)


def checked(python: PythonAPI, block: Block, returned: Value) -> Value:
    """Takes over the reference to what the block returned. Null stands for an exception, in and out."""
    builder = python.builder
    result = cgutils.alloca_once_value(builder, python.get_null_object())
    with builder.if_then(cgutils.is_not_null(builder, returned), likely=True):
        constants = _loaded_once(python, block)
        with builder.if_then(cgutils.is_not_null(builder, constants), likely=True):
            comparison = _Comparison(python, constants, block.declared)
            comparison.compare(block.declared, returned)
            with builder.if_else(builder.load(comparison.differs), likely=False) as (differs, same):
                with differs:
                    convert = python.tuple_getitem(constants, 0)
                    builder.store(python.call_function_objargs(convert, [returned]), result)
                with same:
                    python.incref(returned)
                    builder.store(returned, result)
        python.decref(returned)
    return builder.load(result)
