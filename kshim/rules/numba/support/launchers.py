"""Spare a parallel loop that a rule has changed the work that Numba would do on it several times over.

Numba wraps a loop's function in a second library, that in a third, and links all into the user's function.
Each compiles everything again. Only the second gains from that, by inlining the loop's fast version, and only
the last needs a copy of everything. The two in between need no machine code.
"""

from typing import Any

from kshim.ir.hints import CompileResult, Context, Descriptor, Func, Library
from kshim.ir.notes import Note
from kshim.memory.linking import link_for_callers
from kshim.rules.numba.support import link_only
from kshim.rules.wrapping import around

_careful = Note[str]("careful_version")
_is_changed = Note[bool]("is_changed")


def is_loop_kernel(fndesc: Descriptor) -> bool:
    """Whether a function is the one that Numba makes of a parallel loop's body."""
    return bool(fndesc.qualname.startswith("__numba_parfor_gufunc"))


def note_careful_version(library: Any, name: str) -> None:
    """The library of a loop has two versions of it, and the one of this name need not be inlined."""
    _careful[library] = name
    note_change(library)


def note_change(library: Library) -> None:
    """A rule has changed the loop of this library, or the way in which it is launched."""
    _is_changed[library] = True


class _Nothing:
    """Stands for a library that need not be linked in."""

    _reload_init: frozenset[Any] = frozenset()

    def __init__(self, library: Library) -> None:
        library._ensure_finalized()
        self.name = library.name

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        import llvmlite.binding

        return llvmlite.binding.parse_assembly("")


def _build_gufunc_wrapper(
    py_func: Any, cres: CompileResult, *args: object, original: Func, **kwargs: Any
) -> object:
    library = cres.library
    careful = _careful.pop(library) if kwargs.get("is_parfors") else None
    if careful is None:
        return original(py_func, cres, *args, **kwargs)
    whole = library._get_module_for_linking()
    library._shared_module = whole.clone()
    library._shared_module.get_function(careful).linkage = "available_externally"
    try:
        return original(py_func, cres, *args, **kwargs)
    finally:
        library._shared_module = whole


def _build_gufunc_kernel(library: Library, ctx: Context, info: Any, *args: object, original: Func) -> object:
    if not _is_changed.pop(library):
        return original(library, ctx, info, *args)
    link_only.library(info.library)
    launcher = original(_Nothing(library), ctx, info._replace(library=_Nothing(info.library)), *args)
    launcher.library._finalized = True  # its caller optimises and compiles it
    link_for_callers(launcher.library, [info.library, library])
    return launcher


SEAMS = (
    around("numba.np.ufunc.parallel:build_gufunc_wrapper", _build_gufunc_wrapper),
    around("numba.np.ufunc.parallel:build_gufunc_kernel", _build_gufunc_kernel),
)
