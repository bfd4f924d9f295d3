"""PyOpenCL: launch a stand-in for a kernel whose barriers were edited, if its group is one work-item wide.

A group of one runs the kernel with no barriers. A taller group runs it as edited, turned on its side.
Where PoCL writes the code out for a group of two, an added barrier can abort it, so that group gets none.

What is known of a program is owned by its Python objects and those of its kernels, and goes with the last.
"""

import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial, wraps
from math import prod
from types import ModuleType
from typing import Any, Generic, TypeVar
from weakref import ref

import numpy as np
import pyopencl as cl

from kshim.core import gate, journal
from kshim.core.contract import Function
from kshim.hooks import policy
from kshim.hooks import pyopencl_arguments as arguments
from kshim.hooks import pyopencl_links as links
from kshim.hooks.patching import add_seam, guard
from kshim.ir.opencl.lazy import cached_property
from kshim.rules.drivers.looped_small_groups import ID as _LOOPED
from kshim.rules.drivers.support.launches import Launch, launch_of, may_be_narrow, program_of
from kshim.rules.drivers.support.narrow_groups import SHAPE_WORDS, may_redefine_queries, turned
from kshim.rules.wrapping import around

T = TypeVar("T")

_STATE = "_kshim_stand_ins"
_OWNED = "_kshim_edited"
_NARROW = "a group that is one work-item wide"
_PAIR = -1
"""In place of an axis, for a group of two."""
_BINARIES = (cl.program_info.BINARIES, cl.program_info.BINARY_SIZES)
_PROBE = """kernel void k(global ulong *sizes) {
  if (!(get_global_id(0) | get_global_id(1) | get_global_id(2)))
    vstore3((ulong3)(get_local_size(0), get_local_size(1), get_local_size(2)), 0, sizes);
}"""


class _Index(Generic[T]):
    """Objects by a driver's address. A Ctrl-C in the callback of a `WeakValueDictionary` would be lost."""

    def __init__(self) -> None:
        self._refs: dict[int, ref[T]] = {}

    def get(self, address: int) -> T | None:
        found = self._refs.get(address)
        return found() if found else None

    def put(self, address: int, value: T) -> T:
        if len(self._refs) % 64 == 0:
            for dead in [key for key, each in self._refs.copy().items() if each() is None]:
                self._refs.pop(dead, None)
        self._refs[address] = ref(value)
        return value

    def drop(self, address: int) -> None:
        self._refs.pop(address, None)

    def __bool__(self) -> bool:
        return any(each() is not None for each in self._refs.copy().values())


class _Text(str):
    """A new kernel cannot be intercepted, but it keeps its program's `_source`, and so what that owns."""

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self[:],)


class _Bytes(bytes):
    """The same, for a source that was given as bytes."""

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (self[:],)


@dataclass
class _Edited:
    """A program, the kernels whose barriers were edited (None for all), and its stand-ins for each axis."""

    program: Any
    kernels: Collection[str] | None
    origin: links.Unit | links.Library
    is_part: bool
    made: dict[int, Any] = field(default_factory=dict)

    @cached_property
    def portable(self) -> Any:
        """The program with its own barriers and no more, which no launch makes worse than without kshim."""
        context = self.program.get_info(cl.program_info.CONTEXT)
        journal.note("kshim", "its binary has no cures for barriers", "an OpenCL program")
        text_of = partial(links.Unit.unparted, drops_barriers=False)
        return links.built_again(self.origin, context, text_of, self.is_part)

    @cached_property
    def can_be_turned(self) -> bool:
        return links.has_all_sources(self.origin) and not any(map(_may_see_turn, links.units(self.origin)))

    @cached_property
    def pairs_are_written_out(self) -> bool:
        """The rule that has them run by a loop instead names the drivers that do so."""
        target = links.units(self.origin)[0].target
        if os.environ.get("POCL_FULL_REPLICATION_THRESHOLD") == "0" or policy.decision(_LOOPED, target).on:
            return False
        return any(gate.affects(bug, target)[0] for bug in policy.bugs() if bug.rule == _LOOPED)

    def text(self, axis: int, unit: links.Unit) -> str:
        """`axis` is the first in which the group is longer than 1, or else 0."""
        if axis > 0 and self.can_be_turned:
            return turned(unit.compiled, axis)
        # Of a linked program, no unit shows all the ways in which it waits.
        return unit.unparted(drops_barriers=not axis and isinstance(self.origin, links.Unit))


def _may_see_turn(unit: links.Unit) -> bool:
    with unit.as_it_was() as restored:
        return may_redefine_queries(unit.sources.text) or restored.calls_any(SHAPE_WORDS)


@dataclass
class _StandIns:
    edited: _Edited
    given: arguments.Arguments = field(default_factory=dict)
    kernels: dict[int, Any] = field(default_factory=dict)
    wide: object = None
    """The queue and sizes of the last launch for which PoCL chose a wide group."""


_edited = _Index[_Edited]()
_states = _Index[_StandIns]()
"""By the kernel's address, since `from_int_ptr` makes more than one Python object of a kernel."""


def watch(
    program: Any, origin: links.Unit | links.Library, kernels: Collection[str] | None, is_part: bool
) -> None:
    retained = cl._cl._Program.from_int_ptr(program.int_ptr)
    _own(program, _edited.put(program.int_ptr, _Edited(retained, kernels, origin, is_part)))
    for seam in _SEAMS:
        add_seam(seam, lasts=True)


@cache
def redirect_imports() -> None:
    """Wrap the native launch in each module that imported it before kshim.

    PyOpenCL's own name will not do, as it may lead to a program's wrapper that calls the imported one.
    """
    native = type(cl._cl.get_cl_header_version)
    for module in list(sys.modules.values()):
        # Any other way to its names would load a lazy module.
        names = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
        for name, one in list(names.items()):
            if type(one) is native and one.__name__ == "enqueue_nd_range_kernel":
                names[name] = wraps(one)(partial(_take_at_launch, original=one))


def has_edited() -> bool:
    """For `uninstall`: a program that stays edited still needs its stand-ins."""
    return bool(_edited)


def _own(program: Any, edited: _Edited) -> None:
    source = vars(program).get("_source", "")
    owner = vars(program)["_source"] = _Bytes(source) if isinstance(source, bytes) else _Text(source)
    vars(owner)[_OWNED] = vars(program._prg)[_OWNED] = edited


def forget(program: Any) -> None:
    """After another build."""
    _edited.drop(program.int_ptr)


def _state(kernel: Any) -> _StandIns | None:
    if _STATE not in (known := vars(kernel)):
        program, state = program_of(kernel), None
        edited = known[_OWNED] = _edited.get(program.int_ptr) if program else None
        if edited and (edited.kernels is None or kernel.function_name in edited.kernels):
            state = _states.get(kernel.int_ptr) or _states.put(kernel.int_ptr, _StandIns(edited))
        known[_STATE] = state
    return known[_STATE]


def _take_program(self: Any, *args: Any, original: Function, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    if self._prg is not None and (edited := _edited.get(self._prg.int_ptr)):
        _own(self, edited)


def _take_kernels(*args: Any, original: Function, **kwargs: Any) -> Any:
    """A kernel that is not made by its name has no `_source`."""
    made = original(*args, **kwargs)
    for kernel in made if isinstance(made, list) else [made]:
        _state(kernel)
    return made


def _take_binaries(self: Any, param: Any, *, original: Function) -> Any:
    """Whoever loads a binary has no stand-ins."""
    if param in _BINARIES and (edited := _edited.get(self.int_ptr)):
        with guard("kshim", "the binary of an OpenCL program"):
            self = edited.portable._prg
    return original(self, param)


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
    if may_be_narrow(args):
        kernel = args[1] if len(args) > 1 else kwargs.get("kernel")
        if isinstance(kernel, cl.Kernel) and (state := _state(kernel)):
            is_plain = len(args) > 3 and args[3] is None and type(args[2]) is tuple
            key = (id(args[0]), args[2]) if is_plain else None
            if key is None or key != state.wide:
                with guard("kshim", "the launch of an OpenCL kernel"):
                    if (launch := launch_of(args, kwargs)) and (changed := _changed(state, launch)):
                        args, kwargs = (), changed.keywords()
                    else:
                        state.wide = key
    return original(*args, **kwargs)


_SEAMS = [
    *(around(f"{at}:enqueue_nd_range_kernel", _take_at_launch, None) for at in ("pyopencl", "pyopencl._cl")),
    *(around(f"pyopencl:Kernel.{at}", _take_arguments, None, step=n) for at, n in arguments.SETTERS.items()),
    around("pyopencl:Kernel.clone", _take_clone, None, optional=True),
    around("pyopencl:Kernel.from_int_ptr", _take_kernels, None),
    around("pyopencl._cl:_Program.all_kernels", _take_kernels, None),
    around("pyopencl._cl:_Program.get_info", _take_binaries, None),
    around("pyopencl:Program.__init__", _take_program, None),
]


def _changed(state: _StandIns, launch: Launch) -> Launch | None:
    """The launch of a stand-in, if one is due."""
    device = launch.queue.device
    group = launch.group or list(_chosen_group(device, tuple(launch.sizes)))
    if prod(group) == 2 and state.edited.pairs_are_written_out:
        axis = _PAIR
    elif group[:1] == [1]:
        axis = next((at for at, size in enumerate(group) if size > 1), 0)
    else:
        return None
    if not (stand_in := _stand_in(state, launch.kernel, device, axis)):
        return None
    arguments.give(state.given, stand_in)
    if axis > 0 and state.edited.can_be_turned:
        for each in filter(None, (launch.sizes, group, launch.offset)):
            each[0], each[axis] = each[axis], each[0]
    return launch._replace(kernel=stand_in, group=group)


def _stand_in(state: _StandIns, kernel: Any, device: Any, axis: int) -> Any:
    def do_without(cause: str) -> None:
        """An abort is not silent, so a group of two needs no warning."""
        if axis != _PAIR:
            journal.problem("kshim", f"{_NARROW} may run code twice, as {cause}", kernel.function_name)

    if len(state.given) < kernel.num_args:
        return do_without("kshim has not seen all its arguments")
    if axis not in state.kernels:
        edited, name = state.edited, kernel.function_name
        if edited.program.get_build_info(device, cl.program_build_info.GLOBAL_VARIABLE_TOTAL_SIZE):
            return do_without("its program has variables")
        if axis == _PAIR:
            journal.note("kshim", f"a group of two has no cures for barriers; enable {_LOOPED}", name)
        elif axis and not edited.can_be_turned:
            journal.note("kshim", f"{_NARROW} has no cures for barriers, as it may ask for its shape", name)
        if axis not in edited.made:
            edited.made[axis] = links.built_again(edited.origin, kernel.context, partial(edited.text, axis))
        state.kernels[axis] = cl.Kernel(edited.made[axis], name)
    return state.kernels[axis]


@lru_cache(256)
def _chosen_group(device: Any, sizes: tuple[int, ...]) -> Sequence[int]:
    """The group that PoCL chooses, or none if that is sure to be wide. No query gives it."""
    if prod(sizes) == sizes[0]:
        limit = min(device.max_work_group_size, device.max_work_item_sizes[0])
        if any(sizes[0] % width == 0 for width in range(3, limit + 1)):
            return ()
        if sizes[0] % 2:
            return [1] * len(sizes)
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
