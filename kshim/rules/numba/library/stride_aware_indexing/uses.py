"""Mend each use of a mislabelled array. Signatures and callers depend on its type, so that stays.

| Use | What happens |
| --- | --- |
| It is returned, stored or transposed | Numba is right, and nothing changes. |
| A subscript, a loop, a write or a view | It is taken as an array of any layout. |
| Arithmetic, or a reduction of all items | It goes through memory as Numba does, and so keeps its rounding. |
| Another library function that only reads | That reads a copy, if the layout is untrue. |
| A helper | `helpers.py` compiles it in the same way. |

Any other use believes the type. It would miss a write that went by the strides, so a function that has both
is left to Numba. So is a step in a `try` that may jump to the handler, and so leak the new variables.
"""

import warnings
from typing import Any

from numba.core import ir, types, typing
from numba.core.errors import NumbaError, NumbaWarning
from numba.core.ir_utils import replace_vars_inner, replace_vars_stmt
from numba.parfors.parfor import Parfor

from kshim.core import contract
from kshim.ir.hints import State, Stmt, Type, Var
from kshim.ir.numba import calls, kinds, library, nodes
from kshim.ir.numba.code import expression, walk
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.library.stride_aware_indexing import helpers, labels
from kshim.rules.numba.library.stride_aware_indexing.labels import claims, loosened
from kshim.rules.numba.library.stride_aware_indexing.mislabelled import Mislabelled, may_have_any, read_by
from kshim.rules.numba.support import derived
from kshim.rules.numba.support.try_blocks import handler_of

_REDUCTIONS = {
    *("sum", "prod", "mean", "var", "std", "min", "max", "amin", "amax", "any", "all", "average", "median"),
    *("nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax", "count_nonzero"),
}
_CHEAPER_THAN_A_COPY = {"take", "item", "flatten"}


class _Mender:
    def __init__(self, state: State, found: Mislabelled) -> None:
        self.state, self.found, self.code = state, found, found.code
        self.is_misread = False
        """Whether some use still believes the type."""

    def mended(self, statement: Stmt, is_guarded: bool = False) -> list[Any]:
        """What takes the place of a statement."""
        if isinstance(statement, Parfor):
            return self._mended_loop(statement)
        operands = {
            each.name: each for each in self.found.operands(statement) if each.name in self.found.names
        }
        if not operands or self.found.passes_on(statement):
            return [statement]
        if is_guarded and self._may_jump(statement):
            self.is_misread = True
            return [statement]
        emit = Emitter.of(self.state, next(iter(operands.values())))
        with warnings.catch_warnings():
            # They are about types or functions that the program does not have.
            warnings.simplefilter("ignore", NumbaWarning)
            try:
                is_mended = self._mend(emit, statement, list(operands.values()))
            except (NumbaError, AssertionError, NotImplementedError):
                is_mended = False
        self.is_misread |= not is_mended
        return emit.body if is_mended else [statement]

    def _may_jump(self, statement: Stmt) -> bool:
        """Whether it checks bounds or broadcasts. After any other error, a block runs to its end."""
        call = calls.describe(self.code, statement)
        if expression(statement, "arrayexpr", "binop", "inplace_binop") or (
            call and library.is_ufunc(call.function)
        ):
            arrays = (
                each.name for each in read_by(statement) if getattr(self.code.type(each.name), "ndim", 0)
            )
            return len(set(map(self.code.origin, arrays))) > 1
        return not call and bool(self.state.targetctx.enable_boundscheck)

    def _mended_loop(self, loop: Any) -> list[Any]:
        """The body is compiled as a function of its own, and is mended then."""
        loop.init_block.body = [new for old in loop.init_block.body for new in self.mended(old)]
        inside = list(walk(loop.loop_body))
        outer = self.found.names - {each.target.name for each in inside if isinstance(each, nodes.Assign)}
        for variable in {v.name: v for each in inside for v in read_by(each) if v.name in outer}.values():
            emit = Emitter.of(self.state, variable)
            emit.call(labels.doubt, [variable])
            loop.loop_body[min(loop.loop_body)].body[:0] = emit.body
        self.is_misread |= not self.found.names.isdisjoint(loop.redvars)
        return [loop]

    def _mend(self, emit: Emitter, statement: Stmt, operands: list[Var]) -> bool:
        """Emit the new statements. The old one is not touched unless this succeeds."""
        call, given = expression(statement, "call"), [self.state.typemap[each.name] for each in operands]
        if any(map(kinds.holds_objects, given)):
            return False
        if helper := call and helpers.behind(self.code.type(call.func.name), self.state.calltypes[call]):
            return self._call_helper(emit, statement, helper, given)
        if (described := calls.describe(self.code, statement)) and not described.known:
            return False
        if not expression(statement, "iternext") and any(claims(loosened(kind)) for kind in given):
            return False
        is_cheap = self.found.name(statement) in _CHEAPER_THAN_A_COPY
        if isinstance(statement, nodes.Assign) and self.found.only_reads(statement) and not is_cheap:
            return self._read_as_claimed(emit, statement, operands)
        if call:
            return self._call_by_strides(emit, statement, operands)
        return self._index_by_strides(emit, statement)

    def _call_helper(self, emit: Emitter, statement: Stmt, helper: Any, given: list[Any]) -> bool:
        call = statement.value
        signature = self.state.calltypes[call]
        if doubted := frozenset().union(*map(claims, given)) & claims(signature.args):
            version = helpers.doubting(helper, doubted)
            if self.found.method(statement) or helper.is_compiling or version.is_compiling:
                return False
            if helpers.may_have_stale_constants(helper, signature):
                return False
            version.compile(typing.signature(signature.return_type, *signature.args))
            self.is_misread |= helpers.DOUBTS[version.py_func].is_misread
            call.func = emit.assign(ir.Global(helper.__name__, version, call.loc), types.Dispatcher(version))
        emit.body.append(statement)
        return True

    def _read_as_claimed(self, emit: Emitter, statement: Stmt, operands: list[Var]) -> bool:
        call = expression(statement, "call")
        if call and any(isinstance(kind, types.Optional) for kind in self.state.calltypes[call].args):
            return self._call_by_strides(emit, statement, operands)
        # An operand that may be None raises here, as it would in the statement.
        plain = {v.name: emit.assign(v, self.code.type(v.name)) for v in operands}
        if not all(labels.is_plain(self.code.type(name)) for name in plain):
            return False
        arrays = [emit.assign(v, self.code.type(v.name)) for v in self._read_in_any_order(statement)]
        if arrays:
            in_any_order = emit.call(labels.lie_alike, [emit.tuple(arrays)])
        else:
            in_any_order = emit.assign(ir.Const(False, statement.loc), types.boolean)
        twins = {name: emit.call(labels.as_claimed, [each, in_any_order]) for name, each in plain.items()}
        self._give(emit, statement, twins)
        if arrays and self.code.is_array(statement.target.name):
            new = emit.assign(statement.value, self.code.type(statement.target.name))
            statement.value = emit.call(labels.laid_like, [new, arrays[0], in_any_order])
        emit.body.append(statement)
        return True

    def _read_in_any_order(self, statement: Stmt) -> list[Any]:
        """The arrays of a statement that need only lie alike: it goes item by item, or reduces them all."""
        name, operands = self.found.name(statement), self.found.operands(statement)
        arrays = [each for each in operands if self.code.holds_memory(each.name)]
        arrays = [each for each in arrays if getattr(self.code.type(each.name), "ndim", None) != 0]
        if self.code.holds_memory(statement.target.name):
            is_blind, alike = self.found.is_itemwise(statement), [*arrays, statement.target]
        else:
            is_blind, alike = name in _REDUCTIONS, arrays
        forms = [self.code.type(each.name) for each in alike]
        is_alike = all(type(kind) is types.Array and claims(kind) == claims(forms[0]) for kind in forms)
        return arrays if is_blind and is_alike else []

    def _call_by_strides(self, emit: Emitter, statement: Stmt, operands: list[Var]) -> bool:
        call, method, typemap = statement.value, self.found.method(statement), self.state.typemap
        if call.vararg or call.func.name in {each.name for each in operands}:
            return False
        twins = {each.name: self._loosen(emit, each) for each in operands}

        def type_of(variable: Any) -> Any:
            return typemap[twins.get(variable.name, variable).name]

        context, kind = self.state.typingctx, typemap[call.func.name]
        found = context.resolve_function_type(
            context.resolve_getattr(type_of(method.value), method.attr) if method else kind,
            tuple(map(type_of, call.args)),
            {key: type_of(each) for key, each in dict(call.kws).items()},
        )
        old = self.state.calltypes[call].return_type
        if found is None or found.return_type not in (old, loosened(old)):
            return False
        if not self._have_one_form(old, found.return_type):
            return False
        self._give(emit, statement, twins)
        del self.state.calltypes[call]
        self.state.calltypes[call] = found
        statement.value = self._relabel(emit, emit.assign(call, found.return_type), old)
        emit.body.append(statement)
        return True

    def _index_by_strides(self, emit: Emitter, statement: Stmt) -> bool:
        """For a subscript, a step of a loop or an operator in place, whose result keeps its type."""
        node = statement.value if isinstance(statement, nodes.Assign) else statement
        if expression(statement, "getattr"):
            return False
        operands = [each for each in read_by(statement) if claims(self.state.typemap[each.name])]
        given = [self.state.typemap[each.name] for each in operands]
        iterators = [kind for kind in given if isinstance(kind, types.IteratorType)]
        pairs = [(kind, loosened(kind)) for kind in iterators]
        if not all(
            self._have_one_form(a, b) and self._have_one_form(a.yield_type, b.yield_type) for a, b in pairs
        ):
            return False
        self._give(emit, statement, {each.name: self._loosen(emit, each) for each in operands})
        if found := self.state.calltypes.pop(node, None):
            found = found.replace(args=tuple(map(loosened, found.args)))
        self.state.calltypes[node] = found
        emit.body.append(statement)
        return True

    def _have_one_form(self, one: Any, other: Any) -> bool:
        return bool(self.state.targetctx.get_value_type(one) == self.state.targetctx.get_value_type(other))

    def _loosen(self, emit: Emitter, variable: Var) -> Any:
        kind = loosened(self.state.typemap[variable.name])
        is_iterator = isinstance(kind, types.IteratorType)
        return self._relabel(emit, variable, kind) if is_iterator else emit.assign(variable, kind)

    def _relabel(self, emit: Emitter, variable: Var, kind: Type) -> Var:
        wanted = emit.assign(ir.Global("layout", kind, variable.loc), types.TypeRef(kind))
        return emit.call(labels.relabelled, [variable, wanted])

    def _give(self, emit: Emitter, statement: Stmt, twins: dict[str, Var]) -> None:
        """Make a statement read other variables."""
        method = self.found.method(statement)
        if method and (owner := twins.get(method.value.name)):
            kind = self.state.typingctx.resolve_getattr(self.state.typemap[owner.name], method.attr)
            statement.value.func = emit.assign(ir.Expr.getattr(owner, method.attr, method.loc), kind)
        if isinstance(statement, nodes.Assign):
            replace_vars_inner(statement.value, twins)
        else:
            replace_vars_stmt(statement, twins)


def follow_strides(state: State) -> bool:
    if type(state.typingctx) is not typing.Context or not state.flags.nrt or not may_have_any(state):
        return False
    found = Mislabelled(state)
    if not found.names:
        return False
    written, count = derived.Writes(found.code).of(found.code.statements), len(found.code.statements)
    mender = _Mender(state, found)
    for block in state.func_ir.blocks.values():
        is_guarded = handler_of(block) is not None
        block.body = [new for old in block.body for new in mender.mended(old, is_guarded)]
    if mender.is_misread and found.doubts:
        found.doubts.is_misread = True
    if mender.is_misread and written & found.names:
        contract.withdraw("stride-aware-indexing", "it writes to an array that other code reads by its type")
    return len(list(walk(state.func_ir.blocks))) != count
