"""Choose the calls to check, check them, and record the outcome. The program's own call always goes ahead."""

import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

import numpy as np

from kshim import verify
from kshim.verify import copies, judge, reproducer
from kshim.verify.copies import Unchecked
from kshim.verify.records import Record

BUDGET = verify.budget()

_CONTIGUITY = 3
"""The bits of `flags.num` for C and Fortran order."""

_seen: Counter[Hashable] = Counter()


class _State(threading.local):
    busy = False
    """Set while this thread checks a call, so that the calls it makes are not checked in turn."""


state = _State()


class Subject(Protocol):
    """One call of one kernel, as its host describes it."""

    def before(self) -> judge.Call:
        """Copy the inputs."""

    def after(self, result: Any) -> judge.Leaves:
        """Read the result and all that may have been written."""

    def recipe(self) -> tuple[str, dict[str, Any]]:
        """The reproducer's template, and what it loads besides the arguments."""


@dataclass(frozen=True)
class Identity:
    host: str
    kernel: str
    file: str
    line: int


def _kinds(values: Iterable[Any], key: list[Any], owners: list[int]) -> None:
    """Add what makes the arguments' signature, layout and sharing. This runs on every call, so it is flat."""
    for value in values:
        kind = type(value)
        if kind is np.ndarray:
            owner = id(value if value.base is None else value.base)
            key += value.dtype.num, value.ndim, value.flags.num & _CONTIGUITY, owner in owners
            owners.append(owner)
        elif kind is tuple:
            _kinds(value, key, owners)
        elif kind is not int and kind is not float and hasattr(value, "sycl_queue"):
            key += value.dtype.num, value.ndim, value.flags.c_contiguous, value.flags.f_contiguous
        else:
            key.append(kind)


def due(kernel: Hashable, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    parts = [kernel, *kwargs]
    _kinds((*args, *kwargs.values()) if kwargs else args, parts, [])
    key = tuple(parts)
    if _seen[key] >= BUDGET.calls or state.busy:
        return False
    _seen[key] += 1
    return True


@contextmanager
def busy() -> Iterator[None]:
    was, state.busy = state.busy, True
    try:
        yield
    finally:
        state.busy = was


def checked(identity: Identity, subject: Subject, real_call: Callable[[], Any]) -> Any:
    """Make the real call, with a check around it that never raises into the program."""
    call = None
    with _recording_failure(identity), busy():
        call = subject.before()
    try:
        result = real_call()
    except Exception as error:
        if call is not None:
            with _recording_failure(identity), busy():
                _write(_raised(identity, subject, call, type(error).__name__))
        raise
    if call is not None:
        with _recording_failure(identity), busy():
            _write(_record(identity, subject, call, judge.judge(call, subject.after(result), BUDGET)))
    return result


def _raised(identity: Identity, subject: Subject, call: judge.Call, error: str) -> Record:
    """An error is not silent, so it becomes a finding only if the reference runs and a rule cures it."""
    reason = f"the call raised {error}"
    # This is how an error in a parallel loop comes out, where a release does not lose it.
    if error not in ("AssertionError", "SystemError"):
        raise Unchecked(reason)
    record = _record(identity, subject, call, judge.judge(call, {}, BUDGET))
    return replace(record, status="raised", reason=reason, got=error)


def _record(identity: Identity, subject: Subject, call: judge.Call, found: judge.Difference | None) -> Record:
    if found is None:
        return Record(**asdict(identity), status="agreed")
    template, payload = subject.recipe()
    return Record(
        **asdict(identity),
        status="differs",
        reason=found.excuse,
        arguments=copies.described(call.arguments),
        where=found.where,
        got=found.got,
        want=found.want,
        reproducer=reproducer.write(BUDGET.folder, identity.kernel, template, payload, call, found),
        callees=payload.get("callees", []),
    )


@contextmanager
def _recording_failure(identity: Identity) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = (
            str(error) if isinstance(error, Unchecked) else f"kshim failed: {type(error).__name__}: {error}"
        )
        _write(Record(**asdict(identity), status="unchecked", reason=reason))


def _write(record: Record) -> None:
    with open(os.path.join(BUDGET.folder, f"{os.getpid()}.jsonl"), "a", encoding="utf-8") as file:
        file.write(json.dumps(asdict(record)) + "\n")
