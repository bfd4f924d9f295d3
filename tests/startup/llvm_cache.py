"""Let the tests' processes share LLVM's work: equal modules are optimised and compiled once.

Numba and kshim still make every module, so a rule that changes any instruction gets a compilation of its own.
Only names may differ, since Numba numbers its functions and variables anew in each process.
"""

import fcntl
import os
import pickle
import re
import struct
import zlib
from functools import wraps
from hashlib import sha256
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
from llvmlite.binding.module import parse_bitcode  # kshim hooks the name in `llvmlite.binding`

_NUMBERED = re.compile(r'@"?([\w.$]*_ZN[\w.$]+)')
"""Numba's own symbols. LLVM knows others by name, such as `sqrt` and `NRT_incref`."""

_MESSAGES = re.compile(
    r'\[\d+ x i8\] c"(missing Environment: |<numba\.core\.cpu\.CPUContext object at |__numba_\w+_0x)[^"]*"'
)
"""Texts for Numba's internal errors, which quote a symbol or an address."""

_OPTIONS = ("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "LLVM_REFPRUNE_FLAGS")


def install(codegen, folder):
    """Wrap the steps of `numba.core.codegen` that optimise a whole module and generate its machine code."""
    library = codegen.CPUCodeLibrary
    finalize, optimize = library.finalize, library._optimize_final_module
    get_object, note_object = library._object_getbuffer_hook.__func__, library._object_compiled_hook.__func__
    sources = b"".join(Path(path).read_bytes() for path in (__file__, codegen.__file__))
    release = sha256(sources).hexdigest(), llvmlite.__version__, llvm.llvm_version_info
    entries = {}
    """Those of the modules that are being finalised, by the module's `id`."""

    @wraps(finalize)
    def _finalize(self):
        if type(self) is not codegen.JITCodeLibrary or not codegen.config.LLVM_REFPRUNE_PASS:
            return finalize(self)
        module = self._final_module
        entry = entries[id(module)] = _Entry(module)
        try:
            finalize(self)
            # Code generation edits the module too, and callers link to what it leaves.
            entry.store()
        finally:
            entries.pop(id(module)).close()

    @wraps(optimize)
    def _optimize_final_module(self):
        options = [getattr(codegen.config, name) for name in _OPTIONS]
        settings = repr([release, options, self._codegen.magic_tuple()])
        entry = entries.get(id(self._final_module))
        if not (entry and entry.load(folder, settings, self._codegen._tm)):
            optimize(self)

    @wraps(note_object)
    def _object_compiled_hook(cls, ll_module, buf):
        if entry := entries.get(id(ll_module)):
            entry.new_code = buf
        note_object(cls, ll_module, buf)

    @wraps(get_object)
    def _object_getbuffer_hook(cls, ll_module):
        entry = entries.get(id(ll_module))
        if not (entry and entry.stored_code):
            return get_object(cls, ll_module)
        note_object(cls, ll_module, entry.stored_code)
        return entry.stored_code

    library.finalize, library._optimize_final_module = _finalize, _optimize_final_module
    library._object_compiled_hook = classmethod(_object_compiled_hook)
    library._object_getbuffer_hook = classmethod(_object_getbuffer_hook)


class _Entry:
    """A module's file. From `load` to `close`, a process with an equal module waits for this one's result."""

    def __init__(self, module):
        self._module, self._file, self._names = module, None, []
        self.stored_code = self.new_code = None

    def load(self, folder, settings, machine):
        """Make the module the optimised one, if that is stored."""
        text, self._names = _without_names(self._module, machine)
        self._file = open(os.path.join(folder, sha256((settings + text).encode()).hexdigest()), "a+b")  # noqa: SIM115
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._file.seek(0)
        try:
            names, bitcode, code = pickle.loads(zlib.decompress(self._file.read()))
        except zlib.error:  # new, or its writer was killed
            return False
        os.utime(self._file.name)
        new_names = {old: new for old, new in zip(names, self._names, strict=True) if old != new}
        stored = _renamed_module(bitcode, new_names)
        stored.name = self._module.name
        # llvmlite cannot replace a module's contents, and Numba holds on to the object.
        self._module.__dict__, stored.__dict__ = stored.__dict__, self._module.__dict__
        self.stored_code = _renamed_object(code, new_names)
        return True

    def store(self):
        if self._file and self.new_code:
            self._file.truncate(0)
            self._file.write(
                zlib.compress(pickle.dumps((self._names, self._module.as_bitcode(), self.new_code)), 1)
            )
            self._file.flush()

    def close(self):
        if self._file:
            fcntl.flock(self._file, fcntl.LOCK_UN)  # a forked child may hold the file open
            self._file.close()


def _without_names(module, machine):
    """A module's text with numbers for its variables and for Numba's symbols, and those symbols in order."""
    # Bitcode resets the attributes of intrinsics, as it has done in any stored module that is linked in.
    module = parse_bitcode(module.as_bitcode())
    module.name = ""
    if hasattr(llvm, "create_module_pass_manager"):  # before llvmlite 0.45
        passes = llvm.create_module_pass_manager()
        passes.add_strip_nondebug_symbols_pass()
        passes.run(module)
    else:
        passes = llvm.create_new_module_pass_manager()
        passes.add_strip_non_debug_symbols_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    numbers = {}
    text = _NUMBERED.sub(lambda name: f"@<{numbers.setdefault(name[1], len(numbers))}>", str(module))
    return _MESSAGES.sub(r"\1", text), list(numbers)


def _renamed_module(bitcode, new_names):
    module = parse_bitcode(bitcode)
    symbols = [(each, new_names.get(each.name)) for each in (*module.functions, *module.global_variables)]
    symbols = [(symbol, name) for symbol, name in symbols if name]
    # LLVM would add a suffix to a name that is still taken.
    for symbol, _ in symbols:
        symbol.name = ""
    for symbol, name in symbols:
        symbol.name = name
    return module


def _renamed_object(code, new_names):
    """A 64-bit ELF object with other names for its symbols, which go in a longer string table at its end."""
    code = bytearray(code)
    (first,), (count,) = struct.unpack_from("Q", code, 0x28), struct.unpack_from("H", code, 0x3C)
    sections = [struct.unpack_from("4xI16xQQI", code, first + 64 * number) for number in range(count)]
    _, start, size, table = next(section for section in sections if section[0] == 2)  # SHT_SYMTAB
    _, table_start, table_size, _ = sections[table]
    strings = code[table_start : table_start + table_size]
    for symbol in range(start, start + size, 24):
        (offset,) = struct.unpack_from("I", code, symbol)
        if name := new_names.get(strings[offset : strings.index(0, offset)].decode()):
            struct.pack_into("I", code, symbol, len(strings))
            strings += name.encode() + b"\0"
    struct.pack_into("QQ", code, first + 64 * table + 0x18, len(code), len(strings))
    return bytes(code + strings)
