"""An exception in a parallel loop or a `target="parallel"` ufunc reaches the caller.

Numba raises it in the worker thread, where no Python code runs. The thread drops the rest of its share, and
the call returns unfinished results.

Before::

    for i in prange(n):
        out[i] = checked_root(v[i])     # raises, and `out` keeps its zeros

After::

    failure = None
    for i in prange(n):
        ...                             # the first thread that raises sets `failure`
    if failure: raise failure

Other threads finish their shares first, and the function releases its arrays as it leaves. A `prange` whose
optimised code cannot raise is left alone. An error in an `objmode` block arrives as `SystemError`.

To avoid it: Check the input before the parallel loop, and raise there.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from llvmlite import ir
from numba.core import callconv, cgutils

from kshim.core import journal
from kshim.ir import hints
from kshim.ir.hints import Builder, CallConv, Context, Func, Lower, Parfor, Status, Value, Values
from kshim.rules.numba.support import error_exits, launchers, snapshot_cures
from kshim.rules.numba.support.failures import can_raise
from kshim.rules.wrapping import around, holding

ID = "raise-from-threads"
GROUP = "miscompilation"
_FAILURE = ir.LiteralStructType([callconv.errcode_t, callconv.excinfo_ptr_t])
"""What a failed function returns. Its address goes to each thread as the last argument of the ufunc loop."""

_in_threads: ContextVar[bool] = ContextVar("in_threads", default=False)
"""Whether the loop that is being built gets the address of a `_FAILURE`."""
_launches: ContextVar[list[tuple[Any, Any]] | None] = ContextVar("launches", default=None)
"""For the parallel loop that is being lowered: the address of its `_FAILURE`, and its bounds."""


class SizeError(AssertionError, ValueError):
    """Sizes differ within a parallel loop. The first base is Numba's error, and the second NumPy's."""


def _fields(builder: Builder, address: Value) -> list[Any]:
    failure = builder.bitcast(address, _FAILURE.as_pointer())
    return [cgutils.gep_inbounds(builder, failure, 0, at) for at in range(2)]


def _new_failure(builder: Builder) -> Value:
    """It is cleared once, on entry to the function."""
    return builder.bitcast(cgutils.alloca_once(builder, _FAILURE), cgutils.voidptr_t)


def _status(context: Context, builder: Builder, address: Value) -> Any:
    return context.call_conv._get_return_status(builder, *map(builder.load, _fields(builder, address)))


def _record_error(
    self: CallConv, builder: Builder, pyapi: hints.PythonAPI, status: Status, *, original: Func
) -> None:
    if not (_in_threads.get() and builder.function.name.startswith(("__gufunc__", "__ufunc__"))):
        return original(self, builder, pyapi, status)
    # A cached loop may also serve a serial ufunc, which passes no address.
    address = builder.function.args[-1]
    is_parallel = cgutils.is_not_null(builder, address)
    is_first = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with builder.if_then(is_parallel):
        builder.store(cgutils.is_null(builder, builder.load(_fields(builder, address)[0])), is_first)
    # The loop holds the GIL here, so one thread comes at a time.
    with builder.if_else(builder.load(is_first)) as (first, other):
        with first:
            for value, field in zip((status.code, status.excinfoptr), _fields(builder, address), strict=True):
                builder.store(value, field)
        with other:
            # Raising an exception is also what frees its arguments.
            original(self, builder, pyapi, status)
            with builder.if_then(builder.and_(is_parallel, status.is_user_exc)):
                pyapi.err_clear()


def _as_numpys_error(
    self: CallConv,
    builder: Builder,
    exc: Any,
    exc_args: Sequence[str] | None = None,
    *args: object,
    original: Func,
    **kw: object,
) -> None:
    is_of_sizes = exc is AssertionError and exc_args and str(exc_args[0]).startswith("Sizes of ")
    if is_of_sizes and "numba_parfor_gufunc" in builder.function.name:
        exc = SizeError
    original(self, builder, exc, exc_args, *args, **kw)


def _launch_parfor(
    lowerer: Lower, cres: hints.CompileResult, *args: Any, original: Func, **kwargs: object
) -> None:
    launches, builder = _launches.get(), lowerer.builder
    if launches is None or not can_raise(cres):
        return original(lowerer, cres, *args, **kwargs)
    address = _new_failure(builder)
    launchers.note_change(cres.library)
    with holding(_in_threads, True):
        original(lowerer, cres, *args, **kwargs)
    calls = (each for each in reversed(builder.block.instructions) if isinstance(each, ir.CallInstr))
    launch = next(call for call in calls if call.callee.name.startswith(".kernel."))
    launch.operands = [*launch.operands[:-1], address]
    # By now Numba has put the loaded bounds in the list.
    return launches.append((address, args[4]))


def _lower_parfor(lowerer: Lower, parfor: Parfor, *, original: Func) -> None:
    """The exception waits until Numba has freed the threads' partial sums."""
    launches = list[tuple[Any, Any]]()
    with holding(_launches, launches):
        original(lowerer, parfor)
    for address, ranges in launches:
        _raise_failure(lowerer, parfor, address, ranges)
        journal.fired(ID, f"the loop on line {parfor.loc.line}", at=parfor.loc)


def _raise_failure(lowerer: Lower, parfor: Parfor, address: Value, ranges: list[Values]) -> None:
    builder, since = lowerer.builder, len(lowerer.function.blocks)
    status = _status(lowerer.context, builder, address)
    builder.store(_FAILURE(None), builder.bitcast(address, _FAILURE.as_pointer()))
    # Numba runs the statements that it has hoisted even if the loop has no iteration.
    has_failed = status.is_error
    for start, stop, _ in ranges:
        bounds = (builder.sext(bound, cgutils.intp_t) for bound in (start, stop))
        has_failed = builder.and_(has_failed, builder.icmp_signed("<", *bounds))
    with builder.if_then(has_failed, likely=False):
        lowerer.call_conv.return_status_propagate(builder, status)
    for _ in error_exits.exits(builder, since):
        snapshot_cures.free_copies(lowerer, parfor)
    error_exits.release_variables(lowerer, parfor, since)


def _raising_after(context: Context, launcher: Any) -> Any:
    """A ufunc loop that calls the launcher of the threads, and then raises what one of them has recorded."""
    library = context.codegen().create_library("kshim.raising")
    module = library.create_ir_module("kshim.raising")
    sizes = cgutils.intp_t.as_pointer()
    loop = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t.as_pointer(), sizes, sizes, cgutils.voidptr_t])
    function = ir.Function(module, loop, f"{launcher.name}.raising")
    builder = ir.IRBuilder(function.append_basic_block())
    address = _new_failure(builder)
    builder.call(ir.Function(module, loop, launcher.name), [*function.args[:-1], address])
    status, python = _status(context, builder, address), context.get_python_api(builder)
    with builder.if_then(status.is_error, likely=False):
        gil = python.gil_ensure()
        context.call_conv.raise_error(builder, python, status)
        python.gil_release(gil)
    builder.ret_void()
    library.add_linking_library(launcher.library)
    library.add_ir_module(module)
    journal.fired(ID, kernel=launcher.library.name)
    return launcher._replace(library=library, name=function.name)


def _launch_ufunc(*args: Any, original: Func, position: int, **kwargs: Any) -> object:
    """`position` is that of the compiled kernel among the arguments."""
    cres = args[position]
    if kwargs.get("is_parfors") or cres.objectmode:
        return original(*args, **kwargs)
    with holding(_in_threads, True):
        launcher = original(*args, **kwargs)
    return _raising_after(cres.target_context, launcher)


_LAUNCH = ("lowerer", "cres", "gu_signature", "outer_sig", "expr_args", "expr_arg_types", "loop_ranges")
_UFUNCS = "numba.np.ufunc.parallel"
CURES = (
    around("numba.core.callconv:BaseCallConv.raise_error", _record_error, ("self", "builder")),
    around("numba.core.callconv:CPUCallConv.return_user_exc", _as_numpys_error, ("self", "builder", "exc")),
    around("numba.parfors.parfor_lowering:call_parallel_gufunc", _launch_parfor, _LAUNCH),
    around("numba.parfors.parfor_lowering:_lower_parfor_parallel", _lower_parfor),
    around(f"{_UFUNCS}:build_gufunc_wrapper", _launch_ufunc, ("py_func", "cres"), position=1),
    around(
        f"{_UFUNCS}:build_ufunc_wrapper",
        _launch_ufunc,
        ("library", "ctx", "fname", "signature", "cres"),
        position=4,
    ),
)
