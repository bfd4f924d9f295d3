"""Numba's types and signatures."""

from collections.abc import Iterator
from typing import Any, TypeAlias

class Type:
    name: str
    dtype: Type
    type: Type
    ndim: int
    layout: str
    mutable: bool
    bitwidth: int
    signed: bool
    minval: int
    maxval: int
    literal_value: Any
    def __call__(self, *args: Any) -> Signature: ...
    def __iter__(self) -> Iterator[Type]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, position: int) -> Type: ...
    def copy(self, **changes: object) -> Type: ...

class Signature:
    return_type: Type
    args: tuple[Type, ...]
    def replace(self, **changes: object) -> Signature: ...

TypeMap: TypeAlias = dict[str, Type]
