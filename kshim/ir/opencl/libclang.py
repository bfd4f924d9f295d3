"""libclang's C interface, and the only way to it.

libclang trusts its caller, and a bad argument ends the process. So each function here:

- raises `Refused` for an invalid cursor or type, a null handle, or an argument of a kind that it cannot take;
- gives its result an `owner`, which keeps the translation unit alive for as long as the result lives;
- runs on a large stack, if it recurses over the program;
- keeps the interpreter's lock, so that no other thread is inside libclang at a fork or at exit.

`clang.cindex` finds the library and names its kinds. Its own wrappers cost several calls for each
one made, and lack operators and macro-aware locations, so the functions are declared here.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    PyDLL,
    Structure,
    c_char_p,
    c_int,
    c_longlong,
    c_uint,
    c_ulong,
    c_void_p,
    string_at,
)
from functools import cache
from types import SimpleNamespace
from typing import Any

from kshim.ir.opencl.native import keeping_fault_handlers, on_large_stack
from kshim.ir.source import ReaderMissing

_MISSING = (
    "OpenCL C cannot be rewritten, since libclang cannot be loaded ({}); install the package libclang>=18"
)

try:
    from clang import cindex
except Exception as error:
    raise ReaderMissing(_MISSING.format(error)) from None


class Refused(ValueError):
    """A call that libclang might not have survived."""


class Handle(c_void_p):
    """A translation unit, a file, a diagnostic or the result of an evaluation."""

    owner: object


def _structure(name: str, /, **fields: Any) -> Any:
    return type(name, (Structure,), {"_fields_": list(fields.items()), "__slots__": ("owner",)})


Cursor = _structure(
    "Cursor", kind=c_int, extra=c_int, declaration=c_void_p, statement=c_void_p, unit=c_void_p
)
Type = _structure("Type", kind=c_int, data=c_void_p, unit=c_void_p)
Location = _structure("Location", pointers=c_void_p * 2, position=c_uint)
Range = _structure("Range", pointers=c_void_p * 2, start=c_uint, end=c_uint)
Token = _structure("Token", numbers=c_uint * 4, pointer=c_void_p)
_UnsavedFile = _structure("UnsavedFile", name=c_char_p, contents=c_char_p, length=c_ulong)
_String = _structure("String", data=c_void_p, flags=c_uint)
_Visitor = CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
_FieldVisitor = CFUNCTYPE(c_int, Cursor, c_void_p)
_OWNED = (Cursor, Type, Location, Range, Handle)

_BREAK, CONTINUE, RECURSE = 0, 1, 2

_P, _OUT = Handle, POINTER(c_uint)
_UNCHECKED: dict[str, tuple[Any, ...]] = {
    "toggleCrashRecovery": (None, c_uint),
    "createIndex": (c_void_p, c_int, c_int),
    "parseTranslationUnit": (
        *(_P, c_void_p, c_char_p, POINTER(c_char_p), c_int),
        *(POINTER(_UnsavedFile), c_uint, c_uint),
    ),
    "disposeTranslationUnit": (None, c_void_p),
    "getCString": (c_char_p, _String),
    "disposeString": (None, _String),
}
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "getTranslationUnitCursor": (Cursor, _P),
    "getTranslationUnitTargetInfo": (_P, _P),
    "TargetInfo_getPointerWidth": (c_int, _P),
    "TargetInfo_dispose": (None, _P),
    "getNumDiagnostics": (c_uint, _P),
    "getDiagnostic": (_P, _P, c_uint),
    "getDiagnosticSeverity": (c_int, _P),
    "getDiagnosticSpelling": (_String, _P),
    "getDiagnosticLocation": (Location, _P),
    "disposeDiagnostic": (None, _P),
    "visitChildren": (c_uint, Cursor, _Visitor, c_void_p),
    "getCursorSpelling": (_String, Cursor),
    "getCursorLocation": (Location, Cursor),
    "getCursorExtent": (Range, Cursor),
    "getCursorReferenced": (Cursor, Cursor),
    "getCanonicalCursor": (Cursor, Cursor),
    "getCursorType": (Type, Cursor),
    "getCursorResultType": (Type, Cursor),
    "getCursorBinaryOperatorKind": (c_int, Cursor),
    "getCursorUnaryOperatorKind": (c_int, Cursor),
    "getBinaryOperatorKindSpelling": (_String, c_int),
    "getUnaryOperatorKindSpelling": (_String, c_int),
    "Cursor_getVarDeclInitializer": (Cursor, Cursor),
    "Cursor_isMacroFunctionLike": (c_uint, Cursor),
    "Cursor_isFunctionInlined": (c_uint, Cursor),
    "Cursor_hasAttrs": (c_uint, Cursor),
    "getCursorLinkage": (c_int, Cursor),
    "Cursor_isBitField": (c_uint, Cursor),
    "Cursor_Evaluate": (_P, Cursor),
    "EvalResult_getKind": (c_int, _P),
    "EvalResult_getAsLongLong": (c_longlong, _P),
    "EvalResult_dispose": (None, _P),
    "getIncludedFile": (_P, Cursor),
    "isFileMultipleIncludeGuarded": (c_uint, _P, _P),
    "getRange": (Range, Location, Location),
    "getRangeStart": (Location, Range),
    "getRangeEnd": (Location, Range),
    "getFileLocation": (None, Location, POINTER(_P), _OUT, _OUT, _OUT),
    "getPresumedLocation": (None, Location, POINTER(_String), _OUT, _OUT),
    "getLocationForOffset": (Location, _P, _P, c_uint),
    "Location_isInSystemHeader": (c_int, Location),
    "getFile": (_P, _P, c_char_p),
    "getFileName": (_String, _P),
    "getFileContents": (c_void_p, _P, _P, POINTER(c_ulong)),
    "tokenize": (None, _P, Range, POINTER(POINTER(Token)), _OUT),
    "disposeTokens": (None, _P, POINTER(Token), c_uint),
    "getTokenKind": (c_int, Token),
    "getTokenSpelling": (_String, _P, Token),
    "getTokenLocation": (Location, _P, Token),
    "getCanonicalType": (Type, Type),
    "getTypeSpelling": (_String, Type),
    "getTypeDeclaration": (Cursor, Type),
    "getEnumDeclIntegerType": (Type, Cursor),
    "getPointeeType": (Type, Type),
    "getElementType": (Type, Type),
    "getNumElements": (c_longlong, Type),
    "getAddressSpace": (c_uint, Type),
    "isVolatileQualifiedType": (c_uint, Type),
    "isConstQualifiedType": (c_uint, Type),
    "isRestrictQualifiedType": (c_uint, Type),
    "Cursor_getOffsetOfField": (c_longlong, Cursor),
    "Type_getAlignOf": (c_longlong, Type),
    "Type_getSizeOf": (c_longlong, Type),
    "Type_visitFields": (c_uint, Type, _FieldVisitor, c_void_p),
}


@cache
def cursor_kind(number: int) -> str:
    return _name(cindex.CursorKind, number)


@cache
def type_kind(number: int) -> str:
    return _name(cindex.TypeKind, number)


def _name(kinds: Any, number: int) -> str:
    try:
        return str(kinds.from_id(number).name)
    except ValueError:
        return "UNKNOWN"


_INVALID_CURSORS = frozenset([0, 70, 71, 72, 73])
EXPRESSIONS = range(100, 200)
_NUMBERS = frozenset([*range(3, 24), 31, 32])
"""The kinds of type from `bool` to `long double`, and `half` and `_Float16`."""
_COMPOSITES = ("POINTER", "RECORD", "ENUM", "CONSTANTARRAY", "VECTOR", "EXTVECTOR", "ATOMIC", "COMPLEX")


def has_layout(of: Any) -> bool:
    """Whether a canonical type may be asked for its size. That of a builtin function, for one, may not."""
    return of.kind in _NUMBERS or type_kind(of.kind) in _COMPOSITES


_VALID: dict[Any, Callable[[Any], bool]] = {
    Cursor: lambda cursor: cursor.kind not in _INVALID_CURSORS,
    Type: lambda of: bool(of.kind and of.data),
    Handle: bool,
}
_ALSO_NEEDED: dict[str, Callable[..., bool]] = {
    "Cursor_Evaluate": lambda cursor: cursor.kind in EXPRESSIONS,
    "Cursor_getOffsetOfField": lambda cursor: cursor_kind(cursor.kind) == "FIELD_DECL",
    "Type_getAlignOf": has_layout,
    "Type_getSizeOf": has_layout,
    "getLocationForOffset": lambda unit, file, offset: 0 <= offset <= _buffer(unit, file)[1],
}
_RECURSES: dict[str, Callable[[Any], bool]] = {
    "visitChildren": lambda _: True,
    "Type_visitFields": lambda _: True,
    "Cursor_getOffsetOfField": lambda _: True,
    "Cursor_Evaluate": lambda cursor: cursor_kind(cursor.kind) != "INTEGER_LITERAL",
    "Type_getAlignOf": lambda of: of.kind not in _NUMBERS,
    "Type_getSizeOf": lambda of: of.kind not in _NUMBERS,
    "getTypeSpelling": lambda of: of.kind not in _NUMBERS,
}


def _checked(name: str, function: Any) -> Callable[..., Any]:
    tests = [(at, _VALID.get(of)) for at, of in enumerate(function.argtypes) if of in _OWNED]
    is_accepted, recurses = _ALSO_NEEDED.get(name), _RECURSES.get(name)
    gives_owned, gives_text = function.restype in _OWNED, function.restype is _String

    def call(*arguments: Any) -> Any:
        owner = None
        for at, is_valid in tests:
            owner = getattr(arguments[at], "owner", None)
            if owner is None or (is_valid and not is_valid(arguments[at])):
                raise Refused(f"libclang's {name} was given an invalid {function.argtypes[at].__name__}")
        if is_accepted and not is_accepted(*arguments):
            raise Refused(f"libclang's {name} was given an argument that it cannot take")
        if recurses and recurses(arguments[0]):
            result = on_large_stack(function, *arguments)
        else:
            result = function(*arguments)
        if gives_owned:
            result.owner = owner
        return _text(result) if gives_text else result

    return call


def _declared(prototypes: Mapping[str, tuple[Any, ...]]) -> dict[str, Any]:
    library = PyDLL(cindex.conf.get_filename())
    functions = {name: getattr(library, f"clang_{name}") for name in prototypes}
    for name, (result, *parameters) in prototypes.items():
        functions[name].restype, functions[name].argtypes = result, parameters
    return functions


try:
    _own = SimpleNamespace(**_declared(_UNCHECKED))
    lib = SimpleNamespace(**{name: _checked(name, one) for name, one in _declared(_PROTOTYPES).items()})
except (OSError, AttributeError) as error:
    raise ReaderMissing(_MISSING.format(error)) from None

# To survive a fault in its parser, libclang takes over the handlers of all faults, once.
with keeping_fault_handlers():
    _own.toggleCrashRecovery(1)
_index = _own.createIndex(0, 0)


class _Owner:
    """A translation unit is freed with the last thing that was taken from it."""

    def __init__(self, address: int | None) -> None:
        _disposals.difference_update([one for one in _disposals.copy() if one() is None])
        # The collector then calls libclang itself. In Python code that it ran, a Ctrl-C would be lost.
        disposal = _Disposal(self, _own.disposeTranslationUnit)
        disposal._as_parameter_ = address
        _disposals.add(disposal)


class _Disposal(weakref.ref[_Owner]):
    """A callback is given its weak reference, which `ctypes` takes for the unit's address."""

    _as_parameter_: int | None


_disposals: set[_Disposal] = set()


def parse(main: str, files: Mapping[str, bytes], arguments: Sequence[bytes], flags: int) -> Handle:
    """The translation unit, which is null if libclang gives none. `files` stand in for any on the disk."""
    unsaved = [_UnsavedFile(name.encode(), contents, len(contents)) for name, contents in files.items()]
    unit: Handle = on_large_stack(
        _own.parseTranslationUnit,
        *(_index, main.encode(), (c_char_p * len(arguments))(*arguments), len(arguments)),
        *((_UnsavedFile * len(unsaved))(*unsaved), len(unsaved), flags),
    )
    unit.owner = _Owner(unit.value) if unit else None
    return unit


def visit(start: Any, step: Callable[..., int]) -> None:
    """Call `step(cursor, parent)` for a cursor's children, or `step(field)` for a type's fields.

    It answers CONTINUE or RECURSE. ctypes would drop its error, and hand libclang an undefined answer.
    """
    errors: list[BaseException] = []

    def callback(*arguments: Any) -> int:
        try:
            arguments[0].owner = start.owner
            return step(*arguments[:-1])
        except BaseException as error:
            errors.append(error)
            return _BREAK

    if isinstance(start, Type):
        lib.Type_visitFields(start, _FieldVisitor(callback), None)
    else:
        lib.visitChildren(start, _Visitor(callback), None)
    if errors:
        raise errors.pop()


def file_location(location: Any) -> tuple[Handle, int, int]:
    """The file, which is null for a place in none, and the line and offset there."""
    file, line, offset = Handle(), c_uint(), c_uint()
    lib.getFileLocation(location, file, line, None, offset)
    file.owner = location.owner
    return file, line.value, offset.value


def presumed_location(location: Any) -> tuple[str, int]:
    """The file and line as `#line` directives give them."""
    name, line = _String(), c_uint()
    lib.getPresumedLocation(location, name, line, None)
    return _text(name), line.value


def pointer_size(of: Any) -> int:
    """In bytes, on the target of the program that a type belongs to."""
    unit = Handle(of.unit)
    unit.owner = of.owner
    target = lib.getTranslationUnitTargetInfo(unit)
    bits: int = lib.TargetInfo_getPointerWidth(target)
    lib.TargetInfo_dispose(target)
    return bits // 8


def contents(unit: Handle, file: Handle) -> bytes:
    return string_at(*_buffer(unit, file))


def _buffer(unit: Handle, file: Handle) -> tuple[int, int]:
    size = c_ulong()
    if not (address := lib.getFileContents(unit, file, size)):
        raise Refused("libclang was asked about a file that the program does not include")
    return address, size.value


def _text(string: Any) -> str:
    text: str = (_own.getCString(string) or b"").decode(errors="surrogateescape")
    _own.disposeString(string)
    return text
