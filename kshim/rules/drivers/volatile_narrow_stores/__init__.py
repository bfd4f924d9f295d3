"""Neighbouring 8- and 16-bit stores become volatile, so that they are not merged.

Intel's GPU compiler packs such stores into one struct, and copies that struct as though it were not packed.
Every work-item but the first of a thread then stores another's value. The trigger is a group of narrow
stores whose memory is read or written again, or two groups that may begin with the same value.

Before::

    if (n > 0) { out[i].re = a; out[i].im = b; }
    copy[i] = out[i];

After::

    if (n > 0) { *(volatile global uint *)&out[i] = (uint)(ushort)a | (uint)(ushort)b << 16; }
    copy[i] = out[i];

`volatile` only forbids optimisations of a store. IGC never merges a volatile one. In OpenCL C, a whole struct
or a run of assignments that fills a word is stored in words, as here. Any other store keeps its width. The
rule cannot tell which groups IGC gets wrong, so it edits sound ones too. A store that cannot be marked, such
as the first value of a `const` private array, is left with a warning.

To avoid it: Store the 8- and 16-bit items through a `volatile` pointer.
"""

from kshim.rules.drivers.support.c_rule import c_rule

ID = "volatile-narrow-stores"
GROUP = "miscompilation"
AFTER = {"scalarize-small-aggregates": "a scalar needs no volatile store"}
_MODULE = "kshim.rules.drivers.support.narrow_stores.c_rewrite"
_NARROW_TYPES = ("char", "short", "half", "bool", "_Float16", "__fp16", "packed")


CURES = {"opencl-c": (c_rule(ID, _MODULE, _NARROW_TYPES, stage="last"),)}
