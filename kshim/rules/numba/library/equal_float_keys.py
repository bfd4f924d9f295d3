"""In a typed dict, 0.0 and -0.0 are the same key, also within a tuple or a complex number.

Numba compares such keys byte by byte, and the two zeros differ in their sign bit.

Before::

    {0.0: 1}.get(np.rint(-0.2), -1)     # -1

After::

    {0.0: 1}.get(np.rint(-0.2), -1)     # 1

To avoid it: Add `0.0` to each float of a key, which turns -0.0 into 0.0.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.typed import dictobject, typedobjectutils

from kshim.core.cures import Override
from kshim.ir import hints
from kshim.ir.hints import Builder, Context, Func, Given, Intrinsic, Signature, Type, Typing, Value, Values

ID = "equal-float-keys"
GROUP = "conformance"
_PLAIN = types.Number | types.Boolean | types.NPDatetime | types.NPTimedelta


def _leaves(kind: Given) -> list[Any]:
    is_tuple = isinstance(kind, types.BaseTuple)
    return [leaf for member in kind for leaf in _leaves(member)] if is_tuple else [kind]


def _equal(builder: Builder, one: Value, other: Value) -> Value:
    if isinstance(one.type, ir.IntType):
        return builder.icmp_unsigned("==", one, other)
    if isinstance(one.type, ir.FloatType | ir.DoubleType):
        return builder.fcmp_ordered("==", one, other)
    parts = ([builder.extract_value(key, at) for key in (one, other)] for at in range(len(one.type)))
    return reduce(builder.and_, [_equal(builder, *pair) for pair in parts], cgutils.true_bit)


def _comparison(module: hints.LLVMModule, stored: Any) -> Any:
    signature = ir.FunctionType(cgutils.int32_t, [stored.as_pointer()] * 2)
    function = ir.Function(module, signature, module.get_unique_name("kshim.equal_keys"))
    function.linkage = "internal"
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(builder.zext(_equal(builder, *map(builder.load, function.args)), cgutils.int32_t))
    return function


@intrinsic
def _compare_by_value(typing_context: Typing, made: Type) -> Intrinsic:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> None:
        module, null = builder.module, cgutils.voidptr_t(None)
        # The table is set whole: equality, then the reference counting of keys, then that of values.
        table = [_comparison(module, context.get_data_type(made.key_type)), null, null, null, null]
        values = context.data_model_manager[made.value_type]
        if values.contains_nrt_meminfo():
            table[3:] = typedobjectutils._get_incref_decref(context, module, values, "dict_value")
        packed = cgutils.pack_array(builder, [builder.bitcast(each, null.type) for each in table])
        address = builder.bitcast(cgutils.alloca_once_value(builder, packed), null.type)
        setter = ir.FunctionType(ir.VoidType(), [null.type] * 2)
        data = typedobjectutils._container_get_data(context, builder, made, args[0])
        builder.call(
            cgutils.get_or_insert_function(module, setter, "numba_dict_set_method_table"), [data, address]
        )

    return types.void(made), generate


def _choose(own: Func, key: Type, value: Type, n_keys: Given = 0) -> Func | None:
    leaves = _leaves(getattr(key, "instance_type", None))
    has_zeros = any(isinstance(leaf, types.Float | types.Complex) for leaf in leaves)

    def new_dict(key: Any, value: Any, n_keys: Any = 0) -> Any:
        made = own(key, value, n_keys)
        _compare_by_value(made)
        return made

    return new_dict if has_zeros and all(isinstance(leaf, _PLAIN) for leaf in leaves) else None


CURES = (Override(dictobject.new_dict, _choose),)
