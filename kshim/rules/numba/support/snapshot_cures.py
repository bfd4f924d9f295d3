"""The cures that every rule needs which takes snapshots."""

from collections.abc import Callable
from typing import Any

from kshim.core.cures import Pass
from kshim.ir.hints import Descriptor, Func, Lower, Parfor, State
from kshim.ir.notes import Note
from kshim.rules.numba.support import late_errors
from kshim.rules.numba.support.snapshot_use import any_taken
from kshim.rules.wrapping import around

KERNEL = "numba.parfors.parfor_lowering:_create_gufunc_for_parfor_body"
LOWERING = "numba.core.lowering:BaseLower.lower_normal_function"
KERNEL_PARAMS = (
    *("lowerer", "parfor", "typemap", "typingctx", "targetctx", "flags", "locals", "has_aliases"),
    *("index_var_typ", "races"),
)
_aliases_checked = Note[bool]("aliases_checked")
_versioned = Note[bool]("versioned")


def note_aliases_checked(parfor: Parfor) -> None:
    """For a rule that itself decides which arrays of a loop may be declared distinct."""
    _aliases_checked[parfor.init_block] = True


def _release(state: State) -> bool:
    if any_taken():
        from kshim.rules.numba.support import snapshots

        snapshots.release_after_loops(state)
    return False


def free_copies(lowerer: Lower, parfor: Parfor) -> None:
    """For a function that leaves straight after a loop, and so skips the release of the loop's snapshots."""
    if any_taken():
        from kshim.rules.numba.support import snapshots

        for name in (statement.target.name for statement in snapshots.taken_by(parfor.init_block)):
            snapshots.free(lowerer.context, lowerer.builder, lowerer.typeof(name), lowerer.loadvar(name))


def _create_gufunc(lowerer: Lower, parfor: Parfor, *args: Any, original: Func) -> object:
    """A snapshot is usually its source under a second name, so the two must not be declared distinct."""
    *leading, has_aliases, index_type, races = args
    if any_taken() and parfor.init_block not in _aliases_checked:
        from kshim.rules.numba.support import snapshots

        has_aliases = has_aliases or bool(snapshots.taken_by(parfor.init_block))
    return original(lowerer, parfor, *leading, has_aliases, index_type, races)


def lower_in_versions(
    lowerer: Lower, fndesc: Descriptor, lower_body: Callable[[Any], None], assumed: Any = None
) -> None:
    """Lower a function with its snapshots' tests lifted, and with whatever else a rule wants to assume."""
    if lowerer in _versioned or not (assumed or any_taken()):
        return lower_body(fndesc)
    from kshim.rules.numba.support import lifted_tests, versions

    _versioned[lowerer] = True
    assumed = assumed or versions.Assumptions()
    lifted_tests.add_to(assumed, lowerer)
    return versions.lower(lowerer, fndesc, lower_body, assumed)


def _lower_normal_function(self: Lower, fndesc: Descriptor, *, original: Func) -> None:
    lower_in_versions(self, fndesc, lambda variant: original(self, variant))


CURES = (
    Pass("numba.core.typed_passes:ParforPreLoweringPass", _release, "after"),
    around(KERNEL, _create_gufunc, KERNEL_PARAMS),
    around(LOWERING, _lower_normal_function),
    late_errors.CURE,
)
