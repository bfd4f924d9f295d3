"""Integers wrap around, and shifts by the width or more empty the value, as in NumPy.

Numba tells LLVM that signed arithmetic never overflows, and passes shift counts on as they are. LLVM then
folds `x + 1 < x` to false, and a count of 64 or more gives whatever the processor does. Such promises also
let LLVM simplify loops, and programs may rely on the masked count, so the rule is off until enabled.

Before::

    %sum = add nsw i64 %x, 1
    %low = ashr i64 %x, %n

After::

    %sum = add i64 %x, 1
    %fits = icmp ult i64 %n, 64
    %count = select i1 %fits, i64 %n, i64 63
    %low = ashr i64 %x, %count

Only results that LLVM left undefined change.
"""
