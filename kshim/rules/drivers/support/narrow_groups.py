"""What a kernel is built from for a group that is one work-item wide.

To learn which barrier comes next, PoCL runs the first work-item on its own, and then loops over the others.
For a width of 1 it makes no such loop, and runs that item again. So an added barrier can do harm there.
"""

PARTING_RULES = frozenset(
    {
        *("rejoin-before-return", "even-barrier-loops", "join-barrier-branches", "close-barrier-loops"),
        *("split-barrier-switches", "join-before-repeated-tests", "pad-closing-barriers"),
        *("join-loop-branches", "join-loops-near-barriers", "uncut-uneven-loops"),
    }
)
"""They change where a group waits, for work-items that go different ways. One item alone needs none."""

SHAPE_WORDS = ("sub_group", "work_group_broadcast", "get_global_linear_id")
"""Builtins that would notice that a group is `turned`."""

_QUERIES = (
    *("global_id", "global_size", "global_offset", "group_id", "num_groups"),
    *("local_id", "local_size", "enqueued_local_size"),
)


def turned(text: str, axis: int) -> str:
    """The program for a launch in which dimension 0 and `axis` have changed places."""
    other = f"({{ uint kshim_axis = (d); kshim_axis == {axis} ? 0 : kshim_axis ? kshim_axis : {axis}; }})"
    lines = [f"#define get_{name}(d) get_{name}({other})" for name in _QUERIES]
    sizes = "y, x, z" if axis == 1 else "z, y, x"
    lines += [f"#define reqd_work_group_size(x, y, z) reqd_work_group_size({sizes})", "#line 1"]
    return "\n".join([*lines, text.removeprefix("\ufeff")])
