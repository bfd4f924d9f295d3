"""What a kernel is built from for a group that is one work-item wide.

To learn which barrier comes next, PoCL runs the first work-item on its own, and then loops over the others.
For a width of 1 it makes no such loop, and runs that item again. So an added barrier can do harm there.
"""

from kshim.ir.opencl.lexing import directives

SHAPE_WORDS = ("sub_group", "work_group_broadcast", "get_global_linear_id")
"""Builtins that would notice that a group is `turned`."""

_QUERIES = (
    *("global_id", "global_size", "global_offset", "group_id", "num_groups"),
    *("local_id", "local_size", "enqueued_local_size"),
)
_REQUIREMENTS = ("reqd_work_group_size", "__reqd_work_group_size__")


def may_redefine_queries(sources: str) -> bool:
    """Whether a directive may set or test one of the macros that `turned` defines."""
    names = {*(f"get_{name}" for name in _QUERIES), *_REQUIREMENTS}
    # Of a definition, only the name counts.
    return any(not names.isdisjoint(one[:2] if one[:1] == ["define"] else one) for one in directives(sources))


def turned(text: str, axis: int) -> str:
    """The program for a launch in which dimension 0 and `axis` have changed places."""
    # Not `static`, which OpenCL C 1.1 lacks.
    head = "__attribute__((internal_linkage, always_inline)) uint kshim_axis(uint kshim_d)"
    lines = [f"{head} {{ return kshim_d == {axis} ? 0 : kshim_d ? kshim_d : {axis}; }}"]
    lines += [f"#define get_{name}(d) get_{name}(kshim_axis(d))" for name in _QUERIES]
    sizes = "y, x, z" if axis == 1 else "z, y, x"
    # In two steps, since one macro may give all three sizes.
    lines += [f"#define kshim_sizes(x, y, z) {sizes}"]
    lines += [f"#define {name}(...) {name}(kshim_sizes(__VA_ARGS__))" for name in _REQUIREMENTS]
    return "\n".join([*lines, "#line 1", text.removeprefix("\ufeff")])
