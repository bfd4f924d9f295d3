"""libclang's C interface.

`clang.cindex` finds the library and names its structures. Its own wrappers cost several calls for each
one made, and lack operators and macro-aware locations, so the functions are declared here.
"""

from __future__ import annotations

from collections.abc import Callable
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_longlong, c_uint, c_ulong, c_void_p
from functools import cache
from types import SimpleNamespace
from typing import Any

from kshim.ir.source import ReaderMissing

_MISSING = (
    "OpenCL C cannot be rewritten, since libclang cannot be loaded ({}); install the package libclang>=18"
)

try:
    from clang import cindex
except Exception as error:
    raise ReaderMissing(_MISSING.format(error)) from None


def _structure(name: str, /, **fields: Any) -> Any:
    return type(name, (Structure,), {"_fields_": list(fields.items())})


Cursor = _structure(
    "Cursor", kind=c_int, extra=c_int, declaration=c_void_p, statement=c_void_p, unit=c_void_p
)
Type = _structure("Type", kind=c_int, data=c_void_p, unit=c_void_p)
Location = _structure("Location", pointers=c_void_p * 2, position=c_uint)
Range = _structure("Range", pointers=c_void_p * 2, start=c_uint, end=c_uint)
Token = _structure("Token", numbers=c_uint * 4, pointer=c_void_p)
UnsavedFile = _structure("UnsavedFile", name=c_char_p, contents=c_char_p, length=c_ulong)
_String = _structure("String", data=c_void_p, flags=c_uint)
Visitor = CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
FieldVisitor = CFUNCTYPE(c_int, Cursor, c_void_p)

CONTINUE, RECURSE = 1, 2

_P, _OUT = c_void_p, POINTER(c_uint)
_PLACE = (None, Location, POINTER(_P), _OUT, _OUT, _OUT)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "createIndex": (_P, c_int, c_int),
    "disposeIndex": (None, _P),
    "parseTranslationUnit": (
        _P,
        _P,
        c_char_p,
        POINTER(c_char_p),
        c_int,
        POINTER(UnsavedFile),
        c_uint,
        c_uint,
    ),
    "disposeTranslationUnit": (None, _P),
    "getTranslationUnitCursor": (Cursor, _P),
    "getNumDiagnostics": (c_uint, _P),
    "getDiagnostic": (_P, _P, c_uint),
    "getDiagnosticSeverity": (c_int, _P),
    "getDiagnosticSpelling": (_String, _P),
    "getDiagnosticLocation": (Location, _P),
    "disposeDiagnostic": (None, _P),
    "visitChildren": (c_uint, Cursor, Visitor, _P),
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
    "getFileLocation": _PLACE,
    "getPresumedLocation": (None, Location, POINTER(_String), _OUT, _OUT),
    "getLocationForOffset": (Location, _P, _P, c_uint),
    "Location_isInSystemHeader": (c_int, Location),
    "getFile": (_P, _P, c_char_p),
    "getFileName": (_String, _P),
    "getFileContents": (_P, _P, _P, POINTER(c_ulong)),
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
    "Type_visitFields": (c_uint, Type, FieldVisitor, _P),
}


def _declared() -> SimpleNamespace:
    library = CDLL(cindex.conf.get_filename())
    library.clang_getCString.restype, library.clang_getCString.argtypes = c_char_p, [_String]
    library.clang_disposeString.argtypes = [_String]

    def decoded(result: Any, *_: Any) -> str:
        text = (library.clang_getCString(result) or b"").decode(errors="surrogateescape")
        library.clang_disposeString(result)
        return text

    functions: dict[str, Callable[..., Any]] = {}
    for name, (result, *parameters) in _PROTOTYPES.items():
        functions[name] = function = getattr(library, f"clang_{name}")
        function.restype, function.argtypes = result, parameters
        if result is _String:
            function.errcheck = decoded

    def presumed(location: Any) -> tuple[str, int]:
        """The file and line as `#line` directives give them."""
        name, line = _String(), c_uint()
        functions["getPresumedLocation"](location, name, line, None)
        return decoded(name), line.value

    return SimpleNamespace(**functions, presumed=presumed)


try:
    lib = _declared()
except (OSError, AttributeError) as error:
    raise ReaderMissing(_MISSING.format(error)) from None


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
