"""OpenCL C types, with typedefs seen through."""

from __future__ import annotations

from typing import Any

from kshim.ir.opencl.libclang import CONTINUE, cursor_kind, has_layout, lib, pointer_size, type_kind, visit
from kshim.ir.source import SourceError

_INTEGERS = {
    **{"BOOL": "bool", "CHAR_S": "char", "SCHAR": "char", "CHAR_U": "uchar", "UCHAR": "uchar"},
    **{name: name.lower() for name in ("SHORT", "USHORT", "INT", "UINT", "LONG", "ULONG")},
    **{"LONGLONG": "long long", "ULONGLONG": "unsigned long long"},
}
_SCALARS = {**_INTEGERS, "HALF": "half", "FLOAT": "float", "DOUBLE": "double"}
_SPACES = {1: "global", 2: "local", 3: "constant", 5: "generic"}
_ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY", "VARIABLEARRAY")
_NESTING_LIMIT = 100
WIDTHS = (2, 3, 4, 8, 16)


class CType:
    """What has no type, as a statement or the pointee of a number, has the kind INVALID and no properties."""

    __slots__ = ("_nesting", "_qualified", "_raw", "_written", "kind")

    def __init__(self, written: Any, within: CType | None = None) -> None:
        self._written = written
        self._raw = self._qualified = lib.getCanonicalType(written) if written.kind else written
        self.kind = type_kind(self._raw.kind)
        self._nesting: int = within._nesting + 1 if within else 0
        if self._nesting > _NESTING_LIMIT:
            raise SourceError(f"a type is nested more than the limit of {_NESTING_LIMIT} levels deep")
        if within and within.is_array:
            # clang moves the qualifiers and address space of an element to its array.
            self._qualified = within._qualified

    def decayed(self, is_restrict: bool) -> CType:
        """The pointer that a parameter of this array type is."""
        return _Decayed(self, is_restrict)

    def is_decayed_from(self, array: CType) -> bool:
        return isinstance(self, _Decayed) and self._written.data == array._written.data

    @property
    def is_array(self) -> bool:
        return self.kind in _ARRAYS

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
        return self.kind == "RECORD" and cursor_kind(lib.getTypeDeclaration(self._raw).kind) == "UNION_DECL"

    @property
    def is_private(self) -> bool:
        return self.space == "private"

    @property
    def space(self) -> str:
        return _SPACES.get(lib.getAddressSpace(self._qualified), "private")

    @property
    def is_const(self) -> bool:
        return self.kind != "INVALID" and bool(lib.isConstQualifiedType(self._qualified))

    @property
    def is_restrict(self) -> bool:
        return self.kind != "INVALID" and bool(lib.isRestrictQualifiedType(self._qualified))

    @property
    def is_volatile(self) -> bool:
        return self.kind != "INVALID" and bool(lib.isVolatileQualifiedType(self._qualified))

    @property
    def size(self) -> int:
        """In bytes; negative if it has none."""
        return int(lib.Type_getSizeOf(self._raw)) if has_layout(self._raw) else -1

    @property
    def alignment(self) -> int:
        return int(lib.Type_getAlignOf(self._raw)) if has_layout(self._raw) else -1

    @property
    def pointee(self) -> CType:
        return self if self.kind == "INVALID" else CType(lib.getPointeeType(self._raw))

    @property
    def element(self) -> CType:
        return CType(lib.getElementType(self._raw), self)

    @property
    def count(self) -> int:
        return int(lib.getNumElements(self._raw))

    @property
    def builtin_name(self) -> str | None:
        """The language's own name for a scalar or vector; an enum goes by its integer type."""
        if self.kind == "EXTVECTOR":
            return f"{self.element.builtin_name}{self.count}" if self.count in WIDTHS else None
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

        def add(field: Any) -> int:
            name = lib.getCursorSpelling(field)
            is_plain = name.isidentifier() and not lib.Cursor_isBitField(field)
            found.append((name, CType(lib.getCursorType(field), self) if is_plain else None))
            return CONTINUE

        visit(self._raw, add)
        return found


class _Decayed(CType):
    """A pointer that is written as an array. libclang has no type for it, so it answers from the array's."""

    __slots__ = ("_array", "is_restrict")

    space = "private"
    is_const = is_volatile = False

    def __init__(self, array: CType, is_restrict: bool) -> None:
        super().__init__(array._written)
        self.kind, self._array, self.is_restrict = "POINTER", array, is_restrict  # type: ignore[misc]

    @property
    def size(self) -> int:
        return pointer_size(self._raw)

    alignment = size

    @property
    def pointee(self) -> CType:
        return self._array.element
