"""Raise the error of an array update a few statements late, once its operands have been released.

An exit between taking a reference and releasing it can keep Numba from pruning the pair, which in a loop
costs more than a short update. So the error waits for as long as no statement could be noticed. The update
itself asks for what is `pending`, and skips its loop.
"""

from functools import reduce

from numba.core import cgutils
from numba.core.cpu import CPUContext

from kshim.ir.hints import Builder, Context, Func, Lower, Stmt, Value
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

Error = tuple[type[Exception], str]
_statement = Note[tuple[Lower, Stmt] | None]("lowered_statement")
_waiting = Note[dict[Error, Value]]("waiting_errors")
"""Both are on a builder. The second gives the address of each error's flag."""


def raise_if(context: Context, builder: Builder, condition: Value, error: Error) -> None:
    from kshim.rules.numba.support import quiet_statements

    flags, lowered = _waiting.ensure(builder, dict), _statement.get(builder)
    if error in flags:
        condition = builder.or_(condition, builder.load(flags[error]))
    else:
        flags[error] = cgutils.alloca_once(builder, condition.type)
    builder.store(condition, flags[error])
    # A handler could see the variables that later statements assign.
    is_unguarded = type(context) is CPUContext and not getattr(builder, "_in_try_block", None)
    if not (lowered and is_unguarded and quiet_statements.is_quiet(*lowered)):
        _raise(context, builder)


def pending(builder: Builder) -> Value | None:
    """Whether one of the errors that wait is due, or None if none waits."""
    flags = _waiting.get(builder)
    return reduce(builder.or_, map(builder.load, flags.values())) if flags else None


def _raise(context: Context, builder: Builder, is_late: bool = False) -> None:
    from kshim.memory.words import Word, rarely

    due = Word(builder, pending(builder))
    if is_late:
        # Before the pruning, LLVM must not see that a skipped loop leads here.
        due = rarely(due, lambda one: one, due.like(1)).differs(0)
    *others, ((kind, message), _) = _waiting[builder].items()
    _waiting.pop(builder)
    with due.then(likely=False):
        for (other_kind, other_message), flag in others:
            with builder.if_then(builder.load(flag)):
                context.call_conv.return_user_exc(builder, other_kind, (other_message,))
        context.call_conv.return_user_exc(builder, kind, (message,))


def _lower_inst(self: Lower, inst: Stmt, *, original: Func) -> None:
    builder = self.builder
    if _statement.get(builder):  # one that sets up a parallel loop
        return original(self, inst)
    if builder in _waiting:
        from kshim.rules.numba.support import quiet_statements

        if quiet_statements.stores_a_view_on_itself(self, inst):
            return None
        if not quiet_statements.is_quiet(self, inst):
            _raise(self.context, builder, is_late=True)
    _statement[builder] = self, inst
    original(self, inst)
    _statement[builder] = None
    return None


CURE = around("numba.core.lowering:Lower.lower_inst", _lower_inst)
