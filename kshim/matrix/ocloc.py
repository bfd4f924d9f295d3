"""Compile a kernel for an Intel GPU without one, and read the compiler's output for the faulty move.

Nothing runs. IGC's `ocloc` leaves each kernel's vISA, its last text form before machine code.
"""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

_LLVM = "15"
_DECLARATION = re.compile(r"^\.decl (\w+) v_type=G type=(\w+) (?:.*alias=<(\w+),)?", re.MULTILINE)
_MOVE = re.compile(
    r"\bmov \(M\d+(?:_NM)?, (?:8|16|32)\) (\w+)\(\d+,\d+\)<(\d)> (\w+)\(\d+,\d+\)<(\d+);\d+,\d+>"
)
_NARROW = ("b", "ub", "w", "uw", "hf")


@dataclass(frozen=True)
class Output:
    faulty_moves: list[str]
    instructions: int
    """Machine instructions, in all kernels."""


def compile_kernel(text: str, suffix: str, device: str = "pvc") -> Output:
    """`suffix` is `.cl` for OpenCL C, or `.ll` for IR that LLVM 15 reads."""
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        Path(folder, f"k{suffix}").write_text(text, errors="surrogateescape")
        given = ["-file", "k.cl"]
        if suffix == ".ll":
            Path(folder, "k.spv").write_bytes(to_spirv(text))
            given = ["-spirv_input", "-file", "k.spv"]
        dumps = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCurrentDir": "1"}
        _run(["ocloc", "compile", *given, "-device", device], cwd=folder, env=os.environ | dumps)
        kernels = [path.read_text() for path in sorted(Path(folder).glob("*.visaasm"))]
        if not kernels:
            raise RuntimeError("ocloc left no vISA")
        lines = [
            line.strip() for path in Path(folder).glob("*.asm") for line in path.read_text().splitlines()
        ]
    instructions = [line for line in lines if line and not line.startswith("//") and not line.endswith(":")]
    return Output([move for visa in kernels for move in faulty_moves(visa)], len(instructions))


def to_spirv(text: str) -> bytes:
    bitcode = _run([f"llvm-as-{_LLVM}", "-", "-o", "-"], input=text.encode())
    return _run([f"llvm-spirv-{_LLVM}", "--spirv-max-version=1.2", "-", "-o", "-"], input=bitcode)


def faulty_moves(visa: str) -> list[str]:
    """The moves that read a packed struct as though it held one value for each work-item in turn.

    A packed struct is a register that is written with a stride. Source and target may be one register.
    """
    declared = {name: (of, alias) for name, of, alias in _DECLARATION.findall(visa)}

    def register(name: str) -> str:
        while declared.get(name, ("", ""))[1]:
            name = declared[name][1]
        return name

    found, packed = [], set[str]()
    for move in _MOVE.finditer(visa):
        target, step, source, source_step = move.groups()
        if step == "1":
            continue
        is_same = register(target) == register(source) and step != source_step
        is_narrow = declared.get(source, ("", ""))[0] in _NARROW
        if is_same or (source_step == "1" and is_narrow and register(source) in packed):
            found.append(move.group())
        if declared.get(target, ("", ""))[0] in _NARROW:
            packed.add(register(target))
    return found


def _run(command: list[str], **how: object) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False, **how)  # type: ignore[call-overload]
    if done.returncode:
        raise RuntimeError(
            f"{command[0]} failed: {(done.stderr + done.stdout).decode(errors='replace')[-600:]}"
        )
    return bytes(done.stdout)
