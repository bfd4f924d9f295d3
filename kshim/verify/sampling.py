"""Check one chosen call, and record the outcome. The program's own call always goes ahead."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from kshim import verify
from kshim.verify import choice, copies, judge, records, reproducer
from kshim.verify.copies import Unchecked
from kshim.verify.records import Identity, Record


class Subject(Protocol):
    """One call of one kernel, as its host describes it."""

    def before(self) -> judge.Call:
        """Copy the inputs."""

    def after(self, result: Any) -> judge.Leaves:
        """Read the result and all that may have been written."""

    def recipe(self) -> tuple[str, dict[str, Any]]:
        """The module of `launchers` that repeats the call, and what it needs besides the arguments."""


def checked(identity: Identity, subject: Subject, real_call: Callable[[], Any]) -> Any:
    """Make the real call, with a check around it that never raises into the program."""
    call = None
    choice.name_chosen(identity)
    choice.record_counts()
    with _recording_failure(identity), choice.busy():
        call = subject.before()
    try:
        result = real_call()
    except Exception as error:
        if call is not None:
            with _recording_failure(identity), choice.busy():
                _write(_raised(identity, subject, call, type(error).__name__))
        raise
    if call is not None:
        with _recording_failure(identity), choice.busy():
            _write(
                _record(identity, subject, call, judge.judge(call, subject.after(result), verify.budget()))
            )
    return result


def _raised(identity: Identity, subject: Subject, call: judge.Call, error: str) -> Record:
    """An error is not silent, so it becomes a finding only if the reference runs and a rule cures it."""
    reason = f"the call raised {error}"
    try:
        verdict = judge.judge(call, judge.RAISED, verify.budget())
    except Unchecked:
        raise Unchecked(reason) from None
    if not verdict.where:
        return _record(identity, subject, call, verdict)
    # This is how an error in a parallel loop comes out, where a release does not lose it.
    if error not in ("AssertionError", "SystemError"):
        raise Unchecked(reason)
    return replace(_record(identity, subject, call, verdict), status="raised", reason=reason, got=error)


def _record(identity: Identity, subject: Subject, call: judge.Call, verdict: judge.Verdict) -> Record:
    """A call that agreed is saved too, to be repeated without kshim."""
    launcher, payload = subject.recipe()
    return Record(
        **vars(identity),
        status="doubted" if verdict.doubt else "differs" if verdict.where else "agreed",
        reason=verdict.doubt or verdict.excuse,
        arguments=copies.described(call.arguments),
        where=verdict.where,
        got=verdict.got,
        want=verdict.want,
        reproducer=reproducer.write(
            verify.budget().folder, identity.kernel, launcher, payload, call, verdict
        ),
        callees=payload.get("callees", []),
        reference=payload.get("reference", "the interpreter"),
    )


@contextmanager
def _recording_failure(identity: Identity) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = (
            str(error) if isinstance(error, Unchecked) else f"kshim failed: {type(error).__name__}: {error}"
        )
        _write(Record(**vars(identity), status="unchecked", reason=reason))


def _write(record: Record) -> None:
    records.write(verify.budget().folder, record)
