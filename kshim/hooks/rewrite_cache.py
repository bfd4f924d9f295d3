"""Remember what the rules made of each PyOpenCL program, so that a warm build stays warm.

A driver answers a repeated build from its own cache in less time than libclang takes to load.
"""

import os
import sqlite3
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from typing import Any

import pyopencl as cl
from pytools.persistent_dict import WriteOncePersistentDict

from kshim.core import documents, journal, settings
from kshim.core.stack import Stack
from kshim.hooks import opencl_c, pipeline
from kshim.hooks.opencl_c import Source
from kshim.ir.opencl import headers
from kshim.rules import catalog
from kshim.rules.drivers.volatile_loop_flags.named import marks

_UNUSABLE = (OSError, sqlite3.Error)


def rewritten(source: Source, target: Stack, options: tuple[str, ...], compiler: str) -> Source:
    """As `opencl_c.rewritten`. A program that drew a warning is not kept, so that it draws it again."""
    return remembered(lambda: opencl_c.rewritten(source, target, options), source, target, options, compiler)


def remembered(
    make: Callable[[], Source], source: Source, target: Stack, options: tuple[str, ...], purpose: str
) -> Source:
    """What `make` gives for the source. `purpose` holds all else that this depends on."""
    key = _key(source, target, options, purpose)
    if key is None:
        return make()
    with suppress(KeyError):
        kept, events = fetch(key)
        for rule, action, kernel, detail, file, line in events:
            (journal.fired if action == "fired" else journal.note)(rule, detail, kernel, file=file, line=line)
        return source if kept is None else kept
    with journal.listening(own_thread=True) as heard:
        result = make()
    if all(event.action != "problem" for event in heard):
        keep(key, (None if result is source else result, [astuple(event) for event in heard]))
    return result


def fetch(key: Hashable) -> Any:
    """Raise KeyError if nothing is kept, or if the cache is off or cannot be used."""
    with suppress(*_UNUSABLE):
        if _is_on():
            return _store(os.getpid()).fetch(key)
    raise KeyError(key)


def keep(key: Hashable, value: Any) -> None:
    with suppress(*_UNUSABLE):
        if _is_on():
            _store(os.getpid()).store_if_not_present(key, value)


def _is_on() -> bool:
    return not getattr(cl, "_PYOPENCL_NO_CACHE", False)


def _key(source: str | bytes, target: Stack, options: tuple[str, ...], purpose: str) -> str | None:
    """A digest of all that the result depends on, or None if that is not known."""
    due = [(one.rule, one.kernels, one.spared) for one in pipeline.due(target)]
    is_foreign = any(rule in catalog.plugins() for rule, _, _ in due)
    if is_foreign or settings.current().dump or not _is_on():
        return None
    sources = headers.gather(source if isinstance(source, str) else os.fsdecode(source), options)
    facts = source, sources.text, options, purpose, due, marks(), _code()
    return sha256(ascii(facts).encode()).hexdigest() if sources.is_complete else None


@cache
def _code() -> str:
    """Installs from a git URL share a version number, so this goes by the files themselves."""
    package, digest = documents.PACKAGE, sha256()
    for folder in ("hooks", "ir", "rules"):
        for path in sorted((package / folder).rglob("*.py")):
            status = path.stat()
            digest.update(ascii((str(path), status.st_size, status.st_mtime_ns)).encode())
    reader = find_spec("clang")
    return f"{digest.hexdigest()} {reader and reader.origin} {os.environ.get('LIBCLANG_LIBRARY_PATH')}"


@cache
def _store(process: int) -> Any:
    """One for each process, since a connection must not cross a fork."""
    return WriteOncePersistentDict("kshim-rewrites-v1", in_mem_cache_size=0, safe_sync=False)
