"""Make no machine code for a library of which each caller links in a copy.

Numba links the optimised IR of a callee into its caller. Yet it also gives the callee wrappers for Python and
C, and machine code of its own. Leaving those out changes no caller's IR.
"""

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.codegen import JITCodeLibrary

from kshim.ir.hints import Func, Library, Lower
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

_stand_in = Note[str]("stand_in_module")
"""On a library's module: the IR that the execution engine gets in its place."""


def library(code: Library, stand_in: ir.Module | None = None) -> None:
    """For a library that is not yet finalised."""
    _stand_in[code._final_module] = str(stand_in or code.create_ir_module(code.name))


def without_wrappers(lowerer: Lower) -> None:
    """For the function that is being lowered, if only compiled code calls it."""
    vars(lowerer).update(create_cpython_wrapper=lambda *_: None, create_cfunc_wrapper=lambda: None)


def function(lowerer: Lower) -> None:
    """For the function that is being lowered. Other targets have libraries of their own kinds."""
    if type(lowerer.library) is JITCodeLibrary:
        without_wrappers(lowerer)
        # Numba stores the address of the function's environment in a variable, which the callers share.
        module = lowerer.library.create_ir_module(lowerer.fndesc.unique_name)
        lowerer.context.declare_env_global(module, lowerer.context.get_env_name(lowerer.fndesc))
        library(lowerer.library, module)


def _add_module(self: object, module: object, *, original: Func) -> object:
    text = _stand_in.pop(module)
    return original(self, module if text is None else llvm.parse_assembly(text))


SEAM = around("numba.core.codegen:JITCPUCodegen._add_module", _add_module)
