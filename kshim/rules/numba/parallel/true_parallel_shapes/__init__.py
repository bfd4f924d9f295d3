"""Array shapes are the same with and without `parallel=True`.

Numba predicts shapes, and puts its predictions in place of `len(a)` and `a.shape` and in the bounds of its
loops. These predictions are wrong:

| Array | What Numba takes its shape for |
| --- | --- |
| A variable that a loop or a branch assigns again | Its first shape |
| `a.reshape((-1, 3))`, or a size in a variable that is -1 | -1 rows |
| `np.eye(2, 3)`, `np.diag(v, 1)`, `np.transpose(a, axes=order)` | That without the second argument |
| An attribute of a jitclass | The first one that it saw, also of another item of the same list |

Before::

    for _ in range(3):
        a = a[1:] - a[:-1]      # always as long as the first `a`, less one

After::

    for _ in range(3):
        size = a.shape[0]       # read in each iteration
        a = a[1:] - a[:-1]

A variable that provably keeps its shape is left alone, so its loops fuse as before. Any other size is read at
run time, so loops over it may no longer fuse, and run slower.

To avoid it: Leave out `parallel=True`, or move the statement to a function that is not parallel.
"""

from kshim.rules.numba.parallel.true_parallel_shapes import expressions, variables

ID = "true-parallel-shapes"
GROUP = "miscompilation"
AFTER = {"parallel-broadcast": "it must know which operands are broadcast"}

CURES = (*expressions.PATCHES, *variables.PATCHES)
