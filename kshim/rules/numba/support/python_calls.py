"""Generated code that calls a function of the interpreter."""

from functools import reduce

from numba.core import cgutils

from kshim.ir.hints import Func, PythonAPI, Value


def call_python(python: PythonAPI, function: Func, objects: list[Value]) -> Value:
    """Call a module-level function and release its arguments. A null argument gives a null result."""
    builder = python.builder
    result = cgutils.alloca_once_value(builder, python.get_null_object())
    present = (cgutils.is_not_null(builder, item) for item in objects)
    with builder.if_then(reduce(builder.and_, present, cgutils.true_bit)):
        callee = python.unserialize(python.serialize_object(function))
        builder.store(python.call_function_objargs(callee, objects), result)
        python.decref(callee)
    for item in objects:
        python.decref(item)
    return builder.load(result)
