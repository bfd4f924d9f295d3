"""PyOpenCL: take a program's source at `Program.build` and `Program.compile`, for each device's stack."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pyopencl as cl

from kshim.core import journal
from kshim.core.contract import Function
from kshim.core.stack import Stack, leading_version
from kshim.hooks import igc, intel_cpu, pipeline, pocl
from kshim.hooks import pyopencl_links as links
from kshim.hooks.patching import add_seam, apply_rules, guard
from kshim.rules.drivers.named_cpu_target import target as cpu_target
from kshim.rules.wrapping import around, holding

_INTEL = 0x8086
_ORIGINAL = "_kshim_source"
_FIRED = "_kshim_fired"
_LAUNCHES = "kshim.hooks.pyopencl_launches"


def stack() -> Stack:
    return Stack("pyopencl", {"pyopencl": cl.VERSION_TEXT})


def device_stack(device: Any) -> Stack:
    """The stack that builds programs for one device."""
    known = _described(device)
    is_intels_runtime = "intel" in known.device["platform"].lower() or known.device.get("backend") == "level0"
    if known.device["type"] == "gpu" and device.vendor_id == _INTEL and is_intels_runtime:
        # The runtime may load its compiler late, so this is looked up for each build.
        return Stack(known.host, {**known.versions, "igc": None, **igc.versions()}, known.device)
    return known


def targets(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Stack]:
    """The devices of the queue or context that a call's operands belong to; failing that, every device."""
    operands = [*kwargs.values(), *args]
    # Program takes any attribute that it lacks for the name of a kernel.
    states = [getattr(operand, "__dict__", {}) for operand in operands]
    known = [*operands, *(state.get(key) for key in ("queue", "context", "_context") for state in states)]
    for kind, devices in ((cl.CommandQueue, lambda queue: [queue.device]), (cl.Context, lambda c: c.devices)):
        if owner := next((each for each in known if isinstance(each, kind)), None):
            return list(map(device_stack, devices(owner)))
    return [device_stack(device) for platform in cl.get_platforms() for device in platform.get_devices()]


@cache
def _described(device: Any) -> Stack:
    kinds = {"gpu": cl.device_type.GPU, "cpu": cl.device_type.CPU, "accelerator": cl.device_type.ACCELERATOR}
    versions = {
        "opencl": leading_version(device.platform.version.removeprefix("OpenCL ")),
        "driver": leading_version(device.driver_version),
    }
    if "cl_nv_device_attribute_query" in device.extensions:
        versions["compute-capability"] = (
            f"{device.compute_capability_major_nv}.{device.compute_capability_minor_nv}"
        )
    facts = {
        "platform": device.platform.name.strip(),
        "vendor": device.vendor.strip(),
        "name": device.name.strip(),
        "type": next((name for name, bit in kinds.items() if device.type & bit), "custom"),
    }
    if pocl.is_platform(device.platform):
        versions["pocl"] = pocl.version(device)
        facts |= pocl.facts(device)
    return intel_cpu.completed(Stack("pyopencl", {**stack().versions, **versions}, facts), versions["driver"])


def install() -> None:
    add_seam(around("pyopencl:Program.build", _take_at_build))
    add_seam(around("pyopencl:Program.compile", _take_at_compile))
    add_seam(around("pyopencl:link_program", _take_at_link))
    add_seam(around("pyopencl:get_platforms", _review_platforms, None))
    add_seam(around("pyopencl.cache:get_device_cache_id", _with_cpu_target))
    add_seam(around("pyopencl:enqueue_nd_range_kernel", _pass_on, None))


def _pass_on(*args: Any, original: Function, **kwargs: Any) -> Any:
    """With this in place, a name that is imported now also leads through the wrappers that come later."""
    return original(*args, **kwargs)


def install_rules(just_imported: bool) -> None:
    apply_rules(stack(), targets)
    _review_cpu_target()


def _review_platforms(*, original: Function) -> Any:
    platforms = original()
    _review_cpu_target(platforms)
    return platforms


@guard("kshim", "Intel's CPU runtime")
def _review_cpu_target(platforms: Sequence[Any] | None = None) -> None:
    def devices() -> list[Stack]:
        # Asking another vendor's platform for its devices would start its driver.
        intels = (each for each in platforms or cl._cl.get_platforms() if each.vendor.startswith("Intel"))
        return [device_stack(device) for each in intels for device in each.get_devices()]

    intel_cpu.review("pyopencl", devices, drivers_are_loaded=platforms is not None)


def _with_cpu_target(device: Any, *, original: Function) -> Any:
    """A binary that was made for another target is refused, or keeps its miscompiled code."""
    name = intel_cpu.is_device(_described(device)) and cpu_target.in_force()
    return (*original(device), name) if name else original(device)


def _take_at_build(
    self: Any, options: Any = None, devices: Any = None, *args: Any, original: Function, **kwargs: Any
) -> Any:
    _rewrite(self, options, devices, ())
    built = _or_as_written(self, lambda: original(self, options, devices, *args, **kwargs))
    with guard("kshim", "an OpenCL program"):
        _watch_launches(self, _unit(self, options, devices, ()) if vars(self).get(_FIRED) else None)
    return built


def _take_at_compile(
    self: Any, options: Any = None, devices: Any = None, headers: Any = None, *, original: Function
) -> Any:
    _rewrite(self, options, devices, headers or ())
    compiled = _or_as_written(self, lambda: original(self, options, devices, headers))
    with guard("kshim", "an OpenCL program"):
        if unit := _unit(self, options, devices, headers or ()):
            links.remember(self, unit)
            _watch_launches(self, unit, is_part=True)
    return compiled


def _unit(program: Any, options: Any, devices: Any, headers: Sequence[tuple[str, Any]]) -> links.Unit | None:
    state, context = vars(program), _context(program)
    stacks = {device: device_stack(device) for device in devices or context.devices}
    device = next((one for one, at in stacks.items() if "pocl" in at.versions and pipeline.due(at)), None)
    if device is None or not state.get("_source"):
        return None
    given = os.fsdecode(program._process_build_options(context, options)[0])
    headers = list(headers)

    @contextmanager
    def reading() -> Iterator[tuple[str, ...]]:
        with (
            _include_options(headers) as includes,
            _reading(stacks[device], context, device, includes, given) as (found, _),
        ):
            yield found

    text, compiled = (
        os.fsdecode(one[:]) for one in (state.get(_ORIGINAL, state["_source"]), state["_source"])
    )
    fired = state.get(_FIRED, ()) if text != compiled else ()
    arguments, sources = (_as_given(options), _as_given(devices), headers), links.sources_of(text, reading)
    compiler = ascii((device.platform.version, device.name, device.driver_version))
    return links.Unit(text, compiled, arguments, reading, stacks[device], compiler, fired, given, sources)


def _take_at_link(context: Any, programs: Any, *args: Any, original: Function, **kwargs: Any) -> Any:
    # A later link must not see what the program has done to its lists since.
    args, kwargs = tuple(map(_as_given, args)), {name: _as_given(value) for name, value in kwargs.items()}

    def link(parts: list[Any]) -> Any:
        return original(context, parts, *args, **kwargs)

    parts = list(programs)
    with guard("kshim", "a linked OpenCL program"):
        parts = links.knowing_barriers(context, parts)
    linked = link(parts)
    with guard("kshim", "a linked OpenCL program"):
        links.remember_library(linked, parts, link)
        _watch_launches(linked, links.library(parts, link))
    return linked


def _as_given(value: Any) -> Any:
    return value.copy() if isinstance(value, list) else value


def _or_as_written(program: Any, build: Callable[[], Any]) -> Any:
    """If the driver refuses a rewritten program, give it the user's own, with its own errors."""
    state = vars(program)
    if state.get(_ORIGINAL) in (None, state.get("_source")):
        return build()
    try:
        return build()
    except cl.Error as error:
        reason = next((line for line in str(error).splitlines() if "error" in line), "it gave no reason")
    _set_source(program, state[_ORIGINAL])
    built = build()
    journal.problem("kshim", f"the driver refused the rewritten text: {reason}", "an OpenCL program")
    return built


def _context(program: Any) -> Any:
    return vars(program).get("_context") or program.get_info(cl.program_info.CONTEXT)


def _set_source(program: Any, source: str | bytes) -> None:
    state = vars(program)
    state["_source"] = source
    if state["_prg"] is not None:
        state["_prg"] = cl._cl._Program(_context(program), source)


@guard("kshim", "an OpenCL program")
def _rewrite(program: Any, options: Any, devices: Any, headers: Sequence[tuple[str, Any]]) -> None:
    # Program takes any attribute that it lacks for the name of a kernel.
    state, context = vars(program), _context(program)
    targets = {device_stack(device): device for device in devices or context.devices}
    targets = {target: device for target, device in targets.items() if pipeline.due(target)}
    if not state.get("_source"):
        for decision in (decision for target in targets for decision in pipeline.due(target)):
            detail = "passed through: it was made from binaries or SPIR-V, not from source"
            journal.note(decision.rule, detail, "an OpenCL program")
        return

    # A second build may have other options, so it starts from what the user wrote.
    source = written = state.get(_ORIGINAL, state["_source"])
    state.pop(_FIRED, None)
    if targets:
        given = os.fsdecode(program._process_build_options(context, options)[0])
        with _include_options(headers) as includes, journal.listening(own_thread=True) as events:
            for target, device in targets.items():
                source = _rewritten(source, target, context, device, includes, given)
        state[_FIRED] = [event for event in events if event.action == "fired"]
    if source != state["_source"]:
        state[_ORIGINAL] = written
        _set_source(program, source)


def _rewritten(source: Any, target: Stack, context: Any, device: Any, includes: list[str], given: str) -> Any:
    from kshim.hooks import rewrite_cache

    with _reading(target, context, device, includes, given) as (options, compiler):
        return rewrite_cache.rewritten(source, target, options, compiler.identity)


def _watch_launches(program: Any, origin: links.Unit | links.Library | None, is_part: bool = False) -> None:
    if launches := sys.modules.get(_LAUNCHES):
        launches.forget(program)
    if origin and (kernels := [name for unit in links.units(origin) for name in unit.parted]):
        from kshim.hooks import pyopencl_launches

        # One unit does not know which kernels of the others call it.
        pyopencl_launches.watch(program, origin, kernels if isinstance(origin, links.Unit) else None, is_part)
        pyopencl_launches.redirect_imports()


@contextmanager
def _reading(
    target: Stack, context: Any, device: Any, includes: list[str], given: str
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The options and the compiler with which a program is parsed as this device reads it."""
    from kshim.hooks.pyopencl_macros import Compiler
    from kshim.ir.opencl import driver_macros
    from kshim.ir.opencl.options import split

    own = split(f"{given} {pocl.extra_options()}" if "pocl" in target.versions else given)
    compiler = Compiler(context, device, own)
    with holding(driver_macros.driver, compiler.macros):
        yield (*predefined(device), *includes, *own), compiler


@cache
def predefined(device: Any) -> list[str]:
    """What the device's compiler sets up before it reads a program, so that `#if` goes the same way here."""
    major, minor = device.version.split()[1].split(".")[:2]
    extensions = device.extensions.split()
    return [
        "--target=spir" if device.address_bits == 32 else "--target=spir64",
        f"-D__OPENCL_VERSION__={major}{minor}0",
        *(f"-U{name}" for name in ("cl_khr_fp16", "cl_khr_fp64") if name not in extensions),
        *(f"-D{name}=1" for name in extensions),
        *(["-DVULKAN=100"] if device.platform.name == "clvk" else []),
        *(_pocl_predefined(device, extensions) if pocl.is_platform(device.platform) else []),
    ]


def _pocl_predefined(device: Any, extensions: list[str]) -> list[str]:
    """PoCL compiles for the processor, and under the newest standard that the device has."""
    options = ["-I.", "-Dcl_khr_int64=1", f"-DPOCL_DEVICE_ADDRESS_BITS={device.address_bits}"]
    if device.type & cl.device_type.CPU:
        options += [f"--target={platform.machine().lower()}-unknown-{sys.platform}", "-cl-ext=+all"]
    if device.version.startswith("OpenCL 3"):
        features = [feature.name for feature in getattr(device, "opencl_c_features", ())]
        options += ["-cl-std=CL3.0", *(f"-D{name}=1" for name in features)]
        options += [f"-cl-ext=-all,+{',+'.join([*extensions, *features])}"] * bool(features)
    return options


@contextmanager
def _include_options(headers: Sequence[tuple[str, Any]]) -> Iterator[list[str]]:
    """Put the headers that `compile` was given where the parser finds them."""
    if not headers:
        yield []
        return
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        for name, header in headers:
            path = Path(os.path.normpath(os.path.join(folder, name)))
            if not path.is_relative_to(folder):
                raise ValueError(f"the header name {name!r} is not a plain relative path")
            source = vars(header).get("_source") or header.get_info(cl.program_info.SOURCE)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.encode() if isinstance(source, str) else source)
        yield [f"-I{folder}"]
