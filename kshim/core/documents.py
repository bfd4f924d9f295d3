"""Read and check the files that users hand to kshim. Each error names the file and the cause."""

import os
import sys
from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, get_args, get_origin

from kshim.core.unpacking import package_folder
from kshim.errors import KshimError

PACKAGE = package_folder()
COMPAT = PACKAGE / "compat" if (PACKAGE / "compat").is_dir() else PACKAGE.parent / "compat"
"""The built-in data: inside the package in a wheel, beside it in a checkout."""

MAX_BYTES = 32 * 2**20

_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise KshimError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise KshimError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    try:
        return TextIOWrapper(BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeError as error:
        raise KshimError(f"{path}: not UTF-8 text ({error})") from None


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that an interrupt leaves the earlier one whole."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    except OSError as error:
        raise KshimError(f"{path}: cannot write: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def code_digest(lines: Iterable[str]) -> str:
    """A short digest of source code, which blank lines, comment lines and line endings do not change."""
    code = (line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#"))
    return sha256("\n".join(code).encode()).hexdigest()[:10]


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise KshimError(f"{path}: not valid TOML: {error}") from None


def check_format(path: Path, document: Mapping[str, Any], newest: int) -> None:
    found = document.get("format")
    if type(found) is not int or found < 1:
        raise KshimError(f"{path}: key 'format': must be the format's version, such as {newest}")
    if found > newest:
        raise KshimError(
            f"{path}: key 'format': {found} is newer than this kshim reads ({newest}); upgrade kshim"
        )


def check_keys(
    where: str, entry: Mapping[str, Any], required: Mapping[str, Any], optional: Mapping[str, Any]
) -> None:
    """Check an entry against its keys' types, which are plain, `list[T]` or `dict[str, T]`."""
    shapes = {**required, **optional}
    for key, value in entry.items():
        if key not in shapes:
            raise KshimError(f"{where}: {unknown('key', key, shapes)}")
        outer = get_origin(shapes[key]) or shapes[key]
        if type(value) is not outer:
            raise KshimError(f"{where}: key {key!r}: must be {_NAMES[outer]}, not {value!r}")
        for inner in get_args(shapes[key])[-1:]:
            for item in value.values() if outer is dict else value:
                if type(item) is not inner:
                    raise KshimError(f"{where}: key {key!r}: each item must be {_NAMES[inner]}, not {item!r}")
    for key in required:
        if key not in entry:
            raise KshimError(f"{where}: key {key!r}: missing")


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """The message for a name that is not known, with the nearest one that is."""
    from difflib import get_close_matches

    nearest = [k for k in known if name and k.startswith(name)] or get_close_matches(name, known, 1, 0)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")
