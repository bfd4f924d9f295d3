"""Give NumPy's result when an array statement on a device reads memory that it also writes.

Trigger: in a ``@dpjit`` function, a slice assignment, in-place operator or array expression whose
source may be another view of its target. numba-dpex runs it as one kernel, in which a work-item reads
elements that others have already overwritten. On numba-cuda, the same for an assignment to a device
array, ``copy_to_device`` and a ufunc's ``out``; and a ufunc's ``reduce``, which overwrites its operand.

Before::

    a[1:] = a[:-1]

After::

    source, target = a[:-1], a[1:]
    if shares_memory(source, target) and not the_same_view(source, target):
        source = source.copy()
    target[:] = source

Meaning is kept because NumPy defines these statements as though the source were read in full first.
The kernel is the same; operands that share no element, such as two columns, are not copied.
"""
