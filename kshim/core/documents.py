"""Read and check the files that users hand to kshim. Each error names the file and the cause."""

import atexit
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import fields
from hashlib import sha256
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, TypeVar

from kshim.core.settings import canonical
from kshim.errors import KshimError

T = TypeVar("T")

PACKAGE = Path(__file__).resolve().parents[1]
"""kshim's own files. Where it was imported from a zip file, this is a temporary copy."""
if not PACKAGE.is_dir():
    # Importing this would add 3% to every start from a warm cache.
    from importlib_resources import as_file, files

    atexit.register((_unpacked := ExitStack()).close)
    PACKAGE = _unpacked.enter_context(as_file(files("kshim")))
COMPAT = PACKAGE / "compat" if (PACKAGE / "compat").is_dir() else PACKAGE.parent / "compat"
"""The built-in data: inside the package in a wheel, beside it in a checkout."""

MAX_BYTES = 32 * 2**20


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


def converted(where: str, entry: Any, shape: type[T]) -> T:
    """A table of a file as the dataclass that describes it."""
    import msgspec

    keys = [each.name for each in fields(shape)]  # type: ignore[arg-type]
    for key in entry.keys() - keys if isinstance(entry, dict) else ():
        raise KshimError(f"{where}: {unknown('key', key, keys)}")
    try:
        return msgspec.convert(entry, shape)
    except msgspec.ValidationError as error:
        raise KshimError(f"{where}: {error}") from None


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """The message for a name that is not known, with the nearest one that is."""
    from difflib import get_close_matches

    nearest = [k for k in known if name and k.startswith(name)] or get_close_matches(name, known, 1, 0)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")


def listed(what: str, given: Iterable[str], known: Collection[str]) -> set[str]:
    """The names in the comma-separated values of an option, each of which must be known."""
    names = {canonical(name) for each in given for name in each.split(",") if name.strip()}
    for name in names.difference(known):
        raise KshimError(unknown(what, name, known))
    return names
