"""A CUDA ufunc or gufunc takes a signature that holds its operands' values.

Trigger: no signature matches the operands exactly, and numba-cuda picks one that would change a value.
For a gufunc it tests each cast in the wrong direction; for a ufunc it fits a scalar to the arrays' type.

Before::

    add(integers, 0.5)    # has signatures for int32 and float64, and adds 0

After::

    add(integers.astype("float64"), 0.5)

This is the signature that NumPy takes. A choice that loses nothing stays, as does a Python float beside
``float32`` arrays. Where no signature would do, the call stays too, with a warning if it drops fractions.
"""
