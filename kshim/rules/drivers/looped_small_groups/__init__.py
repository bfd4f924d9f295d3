"""A group of one or two work-items is run by a loop, as larger ones are, if its kernel can skip a barrier.

Before 7, PoCL writes the code out once for each item of such a group. That method cannot merge the values of
a branch or loop that holds a barrier, and can abort as the kernel is launched.

Before::

    kernel(queue, (8,), (2,), data)

After::

    os.environ["POCL_FULL_REPLICATION_THRESHOLD"] = "0"
    kernel(queue, (8,), (2,), data)

A value of your own is kept. kshim's does not appear in `os.environ`, but child processes inherit it, and only
those with kshim drop it. It is taken back for good once any launch may have a group like `(1, 2)`, which the
loop gets wrong. Kernels from binaries or from `link_program` are not cured.

It is off by default, since the variable can make a right launch wrong in a child process.

To avoid it: Set `POCL_FULL_REPLICATION_THRESHOLD=0`, if no group has the shape `(1, 2)`.
"""

ID = "looped-small-groups"
GROUP = "opt-in"
