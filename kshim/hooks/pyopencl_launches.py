"""PyOpenCL: launch a stand-in for a kernel whose barriers were edited, if its group is one work-item wide.

A group of one runs the kernel with no barriers. A taller group runs it as edited, turned on its side.
"""

import gc
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from math import prod
from operator import index
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyopencl as cl

from kshim.core import journal
from kshim.core.contract import Function
from kshim.hooks import pyopencl_arguments as arguments
from kshim.hooks import pyopencl_links as links
from kshim.hooks.patching import add_seam, guard
from kshim.ir.opencl.lazy import cached_property
from kshim.rules.drivers.support.narrow_groups import SHAPE_WORDS, may_redefine_queries, turned
from kshim.rules.drivers.support.programs import program_of
from kshim.rules.wrapping import around

_STATE = "_kshim_stand_ins"
_NARROW = "a group that is one work-item wide"
_PARAMETERS = ("queue", "kernel", "global_work_size", "local_work_size")
_OPTIONAL = {"global_work_offset": None, "wait_for": None, "g_times_l": False, "allow_empty_ndrange": False}
_PROBE = b"""kernel void k(global ulong *sizes) {
  if (!(get_global_id(0) | get_global_id(1) | get_global_id(2)))
    vstore3((ulong3)(get_local_size(0), get_local_size(1), get_local_size(2)), 0, sizes);
}"""


@dataclass
class _Edited:
    """A program, the kernels whose barriers were edited (None for all), and its stand-ins for each axis."""

    program: Any
    kernels: Collection[str] | None
    origin: links.Unit | links.Library
    made: dict[int, Any] = field(default_factory=dict)

    @cached_property
    def can_be_turned(self) -> bool:
        return links.has_all_sources(self.origin) and not any(
            may_redefine_queries(unit.sources) or unit.calls_any(SHAPE_WORDS)
            for unit in links.units(self.origin)
        )

    def text(self, axis: int, unit: links.Unit) -> str:
        """`axis` is the first in which the group is longer than 1, or else 0."""
        if axis and self.can_be_turned:
            return turned(unit.compiled, axis)
        # Of a linked program, no unit shows all the ways in which it waits.
        return unit.unparted(drops_barriers=not axis and isinstance(self.origin, links.Unit))


@dataclass
class _StandIns:
    edited: _Edited
    given: arguments.Arguments = field(default_factory=dict)
    kernels: dict[int, Any] = field(default_factory=dict)
    wide: object = None
    """The queue and sizes of the last launch for which PoCL chose a wide group."""


_edited: dict[int, _Edited] = {}
_states: WeakValueDictionary[int, _StandIns] = WeakValueDictionary()
"""By the kernel's address, since `from_int_ptr` makes more than one Python object of a kernel."""


def watch(program: Any, origin: links.Unit | links.Library, kernels: Collection[str] | None) -> None:
    _edited[program.int_ptr] = _Edited(cl._cl._Program.from_int_ptr(program.int_ptr), kernels, origin)
    if _after_collection not in gc.callbacks:
        gc.callbacks.append(_after_collection)
    for seam in _SEAMS:
        add_seam(seam, lasts=True)


def has_edited() -> bool:
    """For `uninstall`: a program that stays edited still needs its stand-ins."""
    return bool(_edited)


def forget(program: Any) -> None:
    _edited.pop(program.int_ptr, None)
    _release()


def _after_collection(phase: str, info: dict[str, int]) -> None:
    if phase == "stop" and info["generation"] == 2:
        _release()


def _release() -> None:
    """Drop the programs that nothing else refers to. A kernel may outlive its program's Python object."""
    for address, edited in _edited.copy().items():
        if edited.program.get_info(cl.program_info.REFERENCE_COUNT) == 1:
            _edited.pop(address, None)


def _state(kernel: Any) -> _StandIns | None:
    if _STATE not in (known := vars(kernel)):
        program = program_of(kernel)
        edited = program and _edited.get(program.int_ptr)
        is_edited = edited and (edited.kernels is None or kernel.function_name in edited.kernels)
        known[_STATE] = (
            _states.setdefault(kernel.int_ptr, _StandIns(edited)) if edited and is_edited else None
        )
    return known[_STATE]


def _take_arguments(self: Any, *args: Any, original: Function, step: int) -> None:
    try:
        original(self, *args)
    except Exception:
        # Those ahead of the one that was refused are set.
        if len(args) == 1 and type(args[0]) is tuple and len(args[0]) > step:
            with suppress(Exception):
                for at in range(0, len(args[0]), step):
                    _take_arguments(self, args[0][at : at + step], original=original, step=step)
        raise
    if self.__dict__.get(_STATE, True) and (state := _state(self)):
        arguments.note(state.given, args[0] if len(args) == 1 else args, step)


def _take_clone(self: Any, *, original: Function) -> Any:
    clone = original(self)
    if (state := _state(self)) and (copy := _state(clone)):
        copy.given.update(state.given)
    return clone


def _take_at_launch(*args: Any, original: Function, **kwargs: Any) -> Any:
    group = args[3] if len(args) > 3 else kwargs.get("local_work_size")
    if type(group) is not tuple or not group or type(group[0]) is not int or group[0] == 1:
        kernel = args[1] if len(args) > 1 else kwargs.get("kernel")
        if isinstance(kernel, cl.Kernel) and (state := _state(kernel)):
            is_plain = group is None and len(args) > 3 and type(args[2]) is tuple
            launch = (id(args[0]), args[2]) if is_plain else None
            if launch is None or launch != state.wide:
                given = _OPTIONAL | dict(zip((*_PARAMETERS, *_OPTIONAL), args, strict=False)) | kwargs
                with guard("kshim", "the launch of an OpenCL kernel"):
                    if changed := _changed(state, given):
                        args, kwargs = (), given | changed
                    else:
                        state.wide = launch
    return original(*args, **kwargs)


_SEAMS = [
    *(around(f"{at}:enqueue_nd_range_kernel", _take_at_launch, None) for at in ("pyopencl", "pyopencl._cl")),
    *(around(f"pyopencl:Kernel.{at}", _take_arguments, None, step=n) for at, n in arguments.SETTERS.items()),
    around("pyopencl:Kernel.clone", _take_clone, None, optional=True),
]


def _changed(state: _StandIns, given: dict[str, Any]) -> dict[str, Any]:
    """What differs in the launch of a stand-in, if one is due. PyOpenCL refuses bad sizes itself."""
    try:
        sizes, group, offset = (
            None if given[name] is None else list(map(index, given[name]))
            for name in (*_PARAMETERS[2:], "global_work_offset")
        )
        queue, kernel = given["queue"], given["kernel"]
        if not sizes or len(sizes) > 3 or min(sizes) < 1 or not isinstance(queue, cl.CommandQueue):
            return {}
    except (TypeError, LookupError):
        return {}
    if group is None:
        group = list(_chosen_group(queue.device, tuple(sizes)))
    elif given["g_times_l"]:
        group, sizes = group + [1] * (len(sizes) - len(group)), sizes + [1] * (len(group) - len(sizes))
        sizes = [count * size for count, size in zip(sizes, group, strict=True)]
    if len(group) != len(sizes) or group[0] != 1 or len(offset or sizes) != len(sizes):
        return {}
    axis = next((at for at, size in enumerate(group[:3]) if size > 1), 0)
    if not (stand_in := _stand_in(state, kernel, queue.device, axis)):
        return {}
    arguments.give(state.given, stand_in)
    for each in filter(None, (sizes, group, offset)) if axis and state.edited.can_be_turned else ():
        each[0], each[axis] = each[axis], each[0]
    changed = {"kernel": stand_in, "global_work_offset": offset, "g_times_l": False}
    return changed | {"global_work_size": sizes, "local_work_size": group}


def _stand_in(state: _StandIns, kernel: Any, device: Any, axis: int) -> Any:
    if len(state.given) < kernel.num_args:
        cause = "kshim has not seen all its arguments"
        journal.problem("kshim", f"{_NARROW} may run code twice, as {cause}", kernel.function_name)
        return None
    if axis not in state.kernels:
        edited, name = state.edited, kernel.function_name
        if edited.program.get_build_info(device, cl.program_build_info.GLOBAL_VARIABLE_TOTAL_SIZE):
            journal.problem("kshim", f"{_NARROW} may run code twice, as its program has variables", name)
            return None
        if axis not in edited.made and not all(unit.is_current for unit in links.units(edited.origin)):
            journal.problem("kshim", f"{_NARROW} may run code twice, as its headers have changed", name)
            return None
        if axis and not edited.can_be_turned:
            journal.problem(
                "kshim", f"{_NARROW} has no cures for barriers, as it may ask for its shape", name
            )
        if axis not in edited.made:
            edited.made[axis] = links.built_again(edited.origin, kernel.context, partial(edited.text, axis))
        state.kernels[axis] = cl.Kernel(edited.made[axis], name)
    return state.kernels[axis]


@lru_cache(256)
def _chosen_group(device: Any, sizes: tuple[int, ...]) -> Sequence[int]:
    """The group that PoCL chooses, or none if that is sure to be wide. No query gives it."""
    if prod(sizes) == sizes[0]:
        limit = min(device.max_work_group_size, device.max_work_item_sizes[0])
        return () if any(sizes[0] % width == 0 for width in range(2, limit + 1)) else [1] * len(sizes)
    queue, program = _probe(device)
    group = np.zeros(3, np.uint64)
    buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, group.nbytes)
    cl.Kernel(program, "k")(queue, sizes, None, buffer)
    cl.enqueue_copy(queue, group, buffer)
    return group.tolist()[: len(sizes)]


@cache
def _probe(device: Any) -> tuple[Any, Any]:
    context = cl.Context([device])
    program = cl._cl._Program(context, _PROBE)
    program._build(b"", None)
    return cl.CommandQueue(context), cl.Program(program)
