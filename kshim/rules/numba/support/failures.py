"""Whether compiled code can raise an exception."""

import re

from kshim.ir.hints import CompileResult

_RETURNS_AN_ERROR = re.compile(r"ret i32 (?!0\b|-2\b)")


def can_raise(cres: CompileResult) -> bool:
    try:
        function = cres.library.get_function(cres.fndesc.llvm_func_name)
    except NameError:
        # Code that comes from the cache cannot be read.
        return True
    return bool(_RETURNS_AN_ERROR.search(str(function)))
