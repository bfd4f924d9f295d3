"""Index every array by its real strides and order.

Trigger: a host treats an array as laid out in one order when it is laid out in another.

- Numba: a gufunc declared with ``[::1]`` gets a strided operand, or ``reshape`` is applied to a
  Fortran-ordered array.
- PyOpenCL: the operands or the result of an element-wise kernel, reduction or scan differ in order,
  or one is a stepped or reversed view.
- numba-dpex: a Fortran-ordered array, or a view of any array, enters or leaves compiled code.
- numba-cuda: a device array that is not in C order is indexed, reshaped, given to a ufunc as ``out`` or
  to a kernel declared with ``[::1]``; or ``vectorize`` broadcasts operands of different rank.

Before::

    for (i = 0; i < n; ++i)                 /* x in C order, y in Fortran order */
        z[i] = x[i] + y[i];

After::

    for (i = 0; i < n; ++i)
        packed[i] = y[(i / columns) * y_stride0 + (i % columns) * y_stride1];
    for (i = 0; i < n; ++i)
        z[i] = x[i] + packed[i];

Meaning is kept because the host's own kernel still does the arithmetic: only the place where each
element is found changes, and only for operands whose strides differ from what the kernel assumes.
"""
