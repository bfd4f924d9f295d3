"""Show what can be shown of `scalarize-small-aggregates` without the affected GPU.

The reported trigger is written as LLVM IR, in several shapes. Each goes through the SPIR-V translator as it
is and after the rule. Small private variables are then counted in the SPIR-V, and in the IR that `ocloc`
dumps for `pvc`, and both modules run as one group of 32 work-items on each device that takes SPIR-V.
On an affected GPU, that last step confirms the bug and its cure.

python -m tools.igc_trigger    (needs llvm-as, llvm-spirv and spirv-dis; ocloc and PyOpenCL if present)
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import kshim
from kshim.core.cures import Kernel
from kshim.core.stack import Stack
from kshim.ir.llvm import memory, read
from kshim.rules.drivers.scalarize_small_aggregates.on_llvm import apply

ITEMS, STEPS = 32, 5


@dataclass(frozen=True)
class Shape:
    """An alloca's type, the type of its two fields, and whether a variable picks the field."""

    declared: str
    field: str
    indexed: bool = False

    def __str__(self) -> str:
        return f"{self.declared} as {self.field}{', indexed' * self.indexed}"

    @property
    def dtype(self) -> np.dtype:
        return np.dtype({"half": np.float16, "i16": np.uint16, "i8": np.uint8}[self.field])


SHAPES = [
    Shape("[2 x half]", "half"),
    Shape("i32", "half"),
    Shape("i32", "i16"),
    Shape("i16", "i8"),
    Shape("[2 x i16]", "i16", indexed=True),
    Shape("i16", "i8", indexed=True),
]


def module(shape: Shape) -> str:
    """Each work-item adds its inputs to one field and multiplies the other by them."""
    of, size = shape.field, 2 * shape.dtype.itemsize
    add, multiply = ("fadd", "fmul") if of == "half" else ("add", "mul")
    far = f"{of} addrspace(1)*"
    return f"""target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
target triple = "spir64-unknown-unknown"
define spir_kernel void @k({far} %in, {far} %out, i32 %n) {{
entry:
  %acc = alloca {shape.declared}, align {size}
  %fields = bitcast {shape.declared}* %acc to {of}*
  %bytes = bitcast {shape.declared}* %acc to i8*
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %pair = mul i64 %item, 2
  %result = getelementptr {of}, {far} %out, i64 %pair
  %result.bytes = bitcast {far} %result to i8 addrspace(1)*
  call void @llvm.memcpy.p0i8.p1i8.i64(i8* %bytes, i8 addrspace(1)* %result.bytes, i64 {size}, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = zext i32 %i to i64
  %at = add i64 %item, %step
  %source = getelementptr {of}, {far} %in, i64 %at
  %x = load {of}, {far} %source
  %odd = and i64 %at, 1
  %even = xor i64 %odd, 1
  %first = getelementptr {of}, {of}* %fields, i64 {"%odd" if shape.indexed else 0}
  %a = load {of}, {of}* %first
  %sum = {add} {of} %a, %x
  store {of} %sum, {of}* %first
  %second = getelementptr {of}, {of}* %fields, i64 {"%even" if shape.indexed else 1}
  %b = load {of}, {of}* %second
  %product = {multiply} {of} %b, %x
  store {of} %product, {of}* %second
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)* %result.bytes, i8* %bytes, i64 {size}, i1 false)
  ret void
}}
declare spir_func i64 @_Z13get_global_idj(i32)
declare void @llvm.memcpy.p0i8.p1i8.i64(i8*, i8 addrspace(1)*, i64, i1)
declare void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)*, i8*, i64, i1)
"""


def translated(text: str, suffix: str) -> bytes:
    bitcode = _run([f"llvm-as{suffix}", "-", "-o", "-"], text.encode())
    return _run([f"llvm-spirv{suffix}", "--spirv-max-version=1.2", "-", "-o", "-"], bitcode)


def private_variables(spirv: bytes) -> int:
    lines = [line.split() for line in _run(["spirv-dis", "-"], spirv).decode().splitlines()]
    return sum(words[2:3] == ["OpVariable"] and words[4] == "Function" for words in lines)


def dumped_allocas(spirv: bytes) -> tuple[int, int]:
    """The small allocas in the IR that enters IGC, and in the IR that its optimiser starts from."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.spv").write_bytes(spirv)
        env = {**os.environ, "IGC_ShaderDumpEnable": "1", "IGC_DumpToCurrentDir": "1"}
        command = ["ocloc", "compile", "-spirv_input", "-file", "k.spv", "-device", "pvc"]
        subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
        first, second = (
            sum(
                memory.size_of(alloca, function.layout) in (2, 4)
                for function in read(min(Path(folder).glob(f"*_{stage}.ll")).read_text()).functions
                for alloca in memory.allocas(function)
            )
            for stage in ("beforeUnification", "afterUnification")
        )
    return first, second


def reference(shape: Shape, data: np.ndarray) -> np.ndarray:
    out = np.ones((ITEMS, 2), shape.dtype)
    items = np.arange(ITEMS)
    for step in range(STEPS):
        first = (items + step) % 2 * shape.indexed
        out[items, first] += data[items + step]
        out[items, 1 - first] *= data[items + step]
    return out


def wrong_items(shape: Shape, modules: list[bytes]) -> Iterator[tuple[str, list[int]]]:
    """For each device, how many work-items differ from NumPy by any bit, under each module."""
    if not find_spec("pyopencl"):
        return
    import pyopencl as cl
    import pyopencl.array as cla

    data = (np.arange(ITEMS + STEPS) % 3 + 1).astype(shape.dtype)
    for device in (device for platform in cl.get_platforms() for device in platform.get_devices()):
        takes_spirv = "cl_khr_il_program" in device.extensions
        if not takes_spirv or (shape.field == "half" and "cl_khr_fp16" not in device.extensions):
            continue
        context = cl.Context([device])
        queue, counts = cl.CommandQueue(context), []
        for spirv in modules:
            given, out = cla.to_device(queue, data), cla.to_device(queue, np.ones((ITEMS, 2), shape.dtype))
            kernel = cl.Program(context, spirv).build().k
            kernel(queue, (ITEMS,), (ITEMS,), given.data, out.data, np.uint32(STEPS))
            counts.append(int((out.get() != reference(shape, data)).any(1).sum()))
        yield f"{device.platform.name} {device.driver_version}", counts


def _run(command: list[str], given: bytes) -> bytes:
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--llvm", default="15", help="the suffix of llvm-as and llvm-spirv (default: 15)")
    suffix = f"-{llvm}" if (llvm := parser.parse_args().llvm) else ""
    for tool in (f"llvm-as{suffix}", f"llvm-spirv{suffix}", "spirv-dis"):
        if not shutil.which(tool):
            parser.error(f"{tool} is not installed")
    kshim.uninstall()
    remaining = 0
    for shape in SHAPES:
        before = module(shape)
        modules = [
            translated(text, suffix) for text in (before, apply(before, Kernel("k", Stack("llvmlite"))))
        ]
        rows = [("private variables in the SPIR-V", [private_variables(one) for one in modules])]
        if shutil.which("ocloc"):
            entering, unified = zip(*map(dumped_allocas, modules), strict=True)
            rows += [("small allocas entering IGC", [*entering]), ("after its unification", [*unified])]
        rows += [(f"wrong work-items on {device}", counts) for device, counts in wrong_items(shape, modules)]
        print(shape, *(f"  {title}: {old} before, {new} after" for title, (old, new) in rows), sep="\n")
        remaining += sum(new for _, (_, new) in rows)
    return int(remaining > 0)


if __name__ == "__main__":
    sys.exit(main())
