"""A numba-dpex kernel that takes an integer constant is launched.

Trigger: in a ``@dpjit`` function, a statement that becomes a kernel and passes it an integer constant, as
``a[a > 5] = 0`` does. The kernel takes 64 bits and the launch declares 32, so the runtime refuses the
launch, and numba-dpex goes on as though it had run.

Before::

    submit(kernel, (int32, 0), a)

After::

    submit(kernel, (int64, 0), a)

The kernel and the value are the same: only the launch's description of the argument changes.
"""
