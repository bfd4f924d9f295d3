"""An iterator over a typed dictionary whose position is on the heap."""

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import call_getiter
from numba.extending import intrinsic

from kshim.ir.hints import Builder, Context, Intrinsic, LLVMModule, Signature, Type, Typing, Value, Values
from kshim.rules.numba.language.lasting_dict_iterators.generators import POSITION

_BLOCK = ir.LiteralStructType([cgutils.voidptr_t, POSITION])
"""A reference to the dictionary, and the position."""


def _fields(builder: Builder, address: Value) -> list[Value]:
    block = builder.bitcast(address, _BLOCK.as_pointer())
    return [cgutils.gep_inbounds(builder, block, 0, at) for at in range(2)]


def _destructor(context: Context, module: LLVMModule) -> Value:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, cgutils.intp_t, cgutils.voidptr_t])
    function = cgutils.get_or_insert_function(module, kind, "kshim.release_dictionary")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        builder = ir.IRBuilder(function.append_basic_block())
        dictionary = builder.load(_fields(builder, function.args[0])[0])
        context.nrt.decref(builder, types.MemInfoPointer(types.voidptr), dictionary)
        builder.ret_void()
    return function


@intrinsic
def iterate(typingctx: Typing, source: Type) -> Intrinsic:
    """The iterator counts its references to the block, where Numba's counts those to the dictionary."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        kind = signature.return_type
        size = cgutils.intp_t(context.get_abi_sizeof(_BLOCK))
        block = context.nrt.meminfo_alloc_dtor(builder, size, _destructor(context, builder.module))
        reference, position = _fields(builder, context.nrt.meminfo_data(builder, block))
        iterator = context.make_helper(builder, kind, call_getiter(context, builder, source, args[0]))
        dictionary = context.make_helper(builder, kind.parent, iterator.parent)
        builder.store(builder.bitcast(dictionary.meminfo, cgutils.voidptr_t), reference)
        builder.store(builder.load(builder.bitcast(iterator.state, position.type), align=1), position)
        dictionary.meminfo = builder.bitcast(block, dictionary.meminfo.type)
        iterator.parent, iterator.state = dictionary._getvalue(), builder.bitcast(position, cgutils.voidptr_t)
        return iterator._getvalue()

    return source.iterator_type(source), generate
