"""For rules that mend one of the parallel loops which Numba puts in place of a NumPy function."""

from collections.abc import Callable, Collection

from kshim.core import contract
from kshim.core.cures import Patch
from kshim.ir.hints import Func, State


def replacing(rule: str, names: Collection[str], choose: Func) -> Patch:
    """`choose(numba_choice, result_type, *argument_types)` returns the Python function to inline."""

    def choosing(numba_choice: Func) -> Func:
        return lambda *types, **named: choose(numba_choice, *types, **named)

    def wrap(original: Callable[..., None]) -> Callable[..., None]:
        def init(self: State, *args: object, **kwargs: object) -> None:
            original(self, *args, **kwargs)
            self.replace_functions_map = table = dict(self.replace_functions_map)
            for key in {(name, "numpy") for name in names} & table.keys():
                table[key] = contract.wrapped(rule, choosing, table[key])

        return init

    return Patch("numba.parfors.parfor:PreParforPass.__init__", ("self", "func_ir"), wrap)
