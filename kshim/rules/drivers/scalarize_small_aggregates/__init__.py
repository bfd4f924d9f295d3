"""A 2- or 4-byte private struct or array that a loop updates becomes one variable for each field.

The trigger is a private struct or array of 2 or 4 bytes whose new value, in a loop, depends on its old
one. In LLVM IR it may also be an `i16` or `i32` with narrower accesses. Intel's GPU compiler is reported to
combine those accesses wrongly, for every work-item but one. An aggregate whose address escapes is left,
and a warning says so.

Before::

    uchar acc[2] = {0, 1};
    for (uint i = 0; i < n; ++i) { acc[0] += in[i]; acc[1] *= in[i]; }

After::

    uchar kshim_acc_0 = 0; uchar kshim_acc_1 = 1;
    for (uint i = 0; i < n; ++i) { kshim_acc_0 += in[i]; kshim_acc_1 *= in[i]; }

Every access to the aggregate is known, so each can read or write the separate fields instead. A variable
index becomes a choice between them. In LLVM IR the fields become SSA values. Volatile or atomic accesses and
copies of variable length are left. So are, in OpenCL C, unions, bit-fields, uses in a macro's body and
declarations in a loop's head.

To avoid it: Keep each field in a variable of its own, and store the fields through a `volatile` pointer.
"""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.ir.source import keeping_places
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "scalarize-small-aggregates"
GROUP = "miscompilation"
_protect = c_rule(ID, "kshim.rules.drivers.support.narrow_stores.c_rewrite").apply


def apply(text: str, kernel: Kernel) -> str:
    if not may_spell(text, kernel.options, LOOP_WORDS):
        return text
    from kshim.rules.drivers.scalarize_small_aggregates.c_rewrite import rewrite

    split = rewrite(text, kernel.options)
    # A copy of a split aggregate becomes narrow stores, which is the trigger again.
    return text if split == text else keeping_places(split, _protect(split, kernel))


CURES = {"opencl-c": (Rewrite(apply, stage="last"),)}
