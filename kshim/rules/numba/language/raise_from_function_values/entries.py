"""A hash table from the C wrapper of a compiled function to the function itself.

Function values keep their layout and their addresses, so code that is compiled without the rule can share
them. The table is a common symbol of the generated code, since no rule is loaded at a start from a warm
cache. Numba never unloads code, so entries are never changed or removed, and reading needs no lock.
"""

import ctypes
from dis import get_instructions
from threading import Lock
from typing import Any
from zlib import crc32

from llvmlite import ir
from numba.core import cgutils
from numba.core.dispatcher import Dispatcher

from kshim.ir.hints import Builder, Context, Jitted, Signature, Type, Value
from kshim.rules.numba.support.python_calls import call_python

_SYMBOL = "kshim_function_entries"
_BUCKETS = 1024
_ALIGNMENT = 16
_WORD = cgutils.intp_t
_WRAPPER, _RESULT, _FUNCTION, _NEXT = _FIELDS = range(4)

_entries: list[Any] = []
_lock = Lock()


def _code(context: Context, result: Type) -> int:
    """A caller may declare a result type of another layout, and must then keep to the wrapper."""
    return crc32(str(context.call_conv.get_return_type(result)).encode())


def _function_of(value: Jitted, sig: Signature, code: int) -> int:
    if not isinstance(value, Dispatcher):
        return 0
    cres = value.get_compile_result(sig)
    # Numba gives a function that always raises the result type None, but it fits any.
    can_return = any(each.opname.startswith("RETURN") for each in get_instructions(value.py_func))
    if cres.objectmode or (can_return and _code(value.targetctx, cres.signature.return_type) != code):
        return 0
    return int(cres.library.get_pointer_to_function(cres.fndesc.llvm_func_name))


def add(value: Jitted, sig: Signature, wrapper: int, code: int, bucket: int) -> None:
    """Cached code calls this by name."""
    function, head = _function_of(value, sig, code), ctypes.c_size_t.from_address(bucket)
    with _lock:
        _entries.append(entry := (ctypes.c_size_t * len(_FIELDS))(wrapper, code, function, head.value))
        head.value = ctypes.addressof(entry)


def _bucket(builder: Builder, wrapper: Value) -> Value:
    if (heads := builder.module.globals.get(_SYMBOL)) is None:
        heads = ir.GlobalVariable(builder.module, ir.ArrayType(_WORD, _BUCKETS), _SYMBOL)
        heads.linkage, heads.initializer = "common", heads.value_type(None)
    return builder.gep(
        heads, [_WORD(0), builder.urem(builder.udiv(wrapper, _WORD(_ALIGNMENT)), _WORD(_BUCKETS))]
    )


def _search(builder: Builder, wrapper: Value, code: int, missing: int) -> Value:
    found = cgutils.alloca_once_value(builder, _WORD(missing))
    link = cgutils.alloca_once_value(builder, builder.load(_bucket(builder, wrapper)))
    loop, done = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    entry = builder.inttoptr(builder.load(link), _WORD.as_pointer())
    with builder.if_then(cgutils.is_null(builder, entry)):
        builder.branch(done)
    fields = [builder.load(builder.gep(entry, [_WORD(at)])) for at in _FIELDS]
    same_wrapper = builder.icmp_unsigned("==", fields[_WRAPPER], wrapper)
    with builder.if_then(
        builder.and_(same_wrapper, builder.icmp_unsigned("==", fields[_RESULT], _WORD(code)))
    ):
        builder.store(fields[_FUNCTION], found)
        builder.branch(done)
    builder.store(fields[_NEXT], link)
    builder.branch(loop)
    builder.position_at_end(done)
    return builder.load(found)


def find(context: Context, builder: Builder, wrapper: Value, sig: Signature) -> Any:
    """The address of the function behind a wrapper, or zero."""
    return _search(builder, builder.ptrtoint(wrapper, _WORD), _code(context, sig.return_type), missing=0)


def enter(context: Context, builder: Builder, value: Value, sig: Signature, address: Value) -> None:
    """Add an entry unless there is one. `value` and its wrapper's `address` are Python objects."""
    python, code = context.get_python_api(builder), _code(context, sig.return_type)
    wrapper = builder.ptrtoint(python.long_as_voidptr(address), _WORD)
    is_new = builder.icmp_signed("==", _search(builder, wrapper, code, missing=-1), _WORD(-1))
    with builder.if_then(is_new, likely=False):
        python.incref(value)
        numbers = wrapper, _WORD(code), builder.ptrtoint(_bucket(builder, wrapper), _WORD)
        objects = value, python.unserialize(python.serialize_object(sig))
        result = call_python(python, add, [*objects, *map(python.long_from_ssize_t, numbers)])
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            python.err_write_unraisable(value)
        python.decref(result)
