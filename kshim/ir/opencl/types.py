"""OpenCL C types, with typedefs seen through."""

from __future__ import annotations

from typing import Any

from kshim.ir.opencl.libclang import CONTINUE, FieldVisitor, cursor_kind, lib, type_kind

_INTEGERS = {
    **{"BOOL": "bool", "CHAR_S": "char", "SCHAR": "char", "CHAR_U": "uchar", "UCHAR": "uchar"},
    **{name: name.lower() for name in ("SHORT", "USHORT", "INT", "UINT", "LONG", "ULONG")},
    **{"LONGLONG": "long long", "ULONGLONG": "unsigned long long"},
}
_SCALARS = {**_INTEGERS, "HALF": "half", "FLOAT": "float", "DOUBLE": "double"}
_SPACES = {1: "global", 2: "local", 3: "constant", 5: "generic"}


class CType:
    __slots__ = ("_raw", "_written", "kind")

    def __init__(self, written: Any) -> None:
        self._written, self._raw = written, lib.getCanonicalType(written)
        self.kind = type_kind(self._raw.kind)

    @property
    def is_integer(self) -> bool:
        return self.kind in _INTEGERS or self.kind == "ENUM"

    @property
    def is_pointer(self) -> bool:
        return self.kind == "POINTER"

    @property
    def is_aggregate(self) -> bool:
        return self.kind in ("RECORD", "CONSTANTARRAY")

    @property
    def is_union(self) -> bool:
        return cursor_kind(lib.getTypeDeclaration(self._raw).kind) == "UNION_DECL"

    @property
    def is_private(self) -> bool:
        return self.space == "private"

    @property
    def space(self) -> str:
        return _SPACES.get(lib.getAddressSpace(self._raw), "private")

    @property
    def is_const(self) -> bool:
        return bool(lib.isConstQualifiedType(self._raw))

    @property
    def is_restrict(self) -> bool:
        return bool(lib.isRestrictQualifiedType(self._raw))

    @property
    def is_volatile(self) -> bool:
        return bool(lib.isVolatileQualifiedType(self._raw))

    @property
    def size(self) -> int:
        return int(lib.Type_getSizeOf(self._raw))

    @property
    def alignment(self) -> int:
        return int(lib.Type_getAlignOf(self._raw))

    @property
    def pointee(self) -> CType:
        return CType(lib.getPointeeType(self._raw))

    @property
    def element(self) -> CType:
        return CType(lib.getElementType(self._raw))

    @property
    def count(self) -> int:
        return int(lib.getNumElements(self._raw))

    @property
    def builtin_name(self) -> str | None:
        """The language's own name for a scalar or vector; an enum goes by its integer type."""
        if self.kind == "EXTVECTOR":
            return f"{self.element.builtin_name}{self.count}"
        if self.kind == "ENUM":
            return CType(lib.getEnumDeclIntegerType(lib.getTypeDeclaration(self._raw))).builtin_name
        return _SCALARS.get(self.kind)

    @property
    def record_name(self) -> str | None:
        """How the program can name this struct, if it can."""
        words = lib.getTypeSpelling(self._written).split()
        name = [word for word in words if word not in ("const", "__private")]
        return " ".join(name) if all(word.isidentifier() for word in name) else None

    @property
    def fields(self) -> list[tuple[str, CType | None]]:
        """A struct's members. A bit-field or unnamed member has no type here."""
        found: list[tuple[str, CType | None]] = []

        def visit(field: Any, _: Any) -> int:
            name = lib.getCursorSpelling(field)
            is_plain = name.isidentifier() and not lib.Cursor_isBitField(field)
            found.append((name, CType(lib.getCursorType(field)) if is_plain else None))
            return CONTINUE

        lib.Type_visitFields(self._raw, FieldVisitor(visit), None)
        return found
