"""What happens when a cure fails. Every cure runs under this file.

The program gets what it would have got without the rule, and one warning. There are three ways to get there:

- Within a Numba compilation, the half-edited function is thrown away and compiled again without the rule.
- Elsewhere, the host's own function is called, or its result is used if the cure has called it already.
- If the cure has run the host's function on operands of its own, that cannot be undone, and `KshimError`
  is raised.

A rule that finds, once the types are known, that a right program could notice its edit calls `withdraw`. The
function is then compiled again without it, with a note in the journal and no warning. After
`put_on_trial`, the same happens if Numba refuses the function.

An error that the host raises with the rule left out is the program's own, and comes with no warning.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from inspect import isroutine, signature
from operator import is_
from types import FunctionType
from typing import Any, TypeVar

from kshim.core import journal
from kshim.errors import KshimError, KshimWarning

T = TypeVar("T")
E = TypeVar("E", bound=BaseException)
Function = Callable[..., Any]
Condition = Callable[[tuple[Any, ...], dict[str, Any]], bool]
"""Whether a cure applies to one call, given the call's arguments."""


def refusal(error: E) -> E:
    """Mark an error that a cure raises on purpose, for a call that it can only turn down."""
    error.kshim_refusal = True  # type: ignore[attr-defined]
    return error


def _is_for_the_program(error: Exception) -> bool:
    return isinstance(error, KshimError | KshimWarning) or getattr(error, "kshim_refusal", False)


def cause(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:2])}"


@dataclass
class _Attempt:
    """One try at compiling one function."""

    without: Collection[str]
    failures: dict[str, Exception] = field(default_factory=dict)
    of_callees: set[journal.Event] = field(default_factory=set)
    on_trial: list[str] = field(default_factory=list)


class _Abandoned(BaseException):
    """Unwinds an attempt. It is no `Exception`, so that Numba does not take it for a typing error."""


class _Withdrawn(Exception):
    """Stands among an attempt's failures for a rule that has left of its own accord."""


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


def can_start_again() -> bool:
    return _attempt.get() is not None


def is_left_out(rule: str) -> bool:
    """Whether the function that is being compiled has to do without the rule."""
    attempt = _attempt.get()
    return attempt is not None and rule in attempt.without


def _abandon_attempt(rule: str, error: Exception) -> None:
    if attempt := _attempt.get():
        # Numba has a few bare `except` clauses, so the failure is also written down.
        attempt.failures.setdefault(rule, error)
        raise _Abandoned


def withdraw(rule: str, reason: str) -> None:
    """Start the function that is being compiled again, without the rule. Returns only if it cannot."""
    _abandon_attempt(rule, _Withdrawn(reason))


def put_on_trial(rule: str) -> None:
    """For an edit that Numba has yet to type: if it refuses the function, the rule is withdrawn."""
    if attempt := _attempt.get():
        attempt.on_trial.append(rule)


@journal.deferring_warnings()
def compile_with_retries(compile_once: Callable[[], T], kernel: str) -> T:
    """Compile from bytecode, and again without each rule that fails or makes Numba refuse the function."""
    failures: dict[str, Exception] = {}
    while True:
        attempt, fired = _Attempt(set(failures)), list[str]()
        try:
            result = _run(attempt, compile_once, fired)
        except _Abandoned:
            pass
        except Exception as error:
            if not (attempt.failures or _is_for_the_program(error)):
                attempt.failures = dict.fromkeys(attempt.on_trial, _Withdrawn("it would no longer compile"))
            if not attempt.failures:
                if _is_for_the_program(error) or not fired:
                    raise
                result, blamed = _without_fired_rules(compile_once, set(failures), fired, error)
                failures |= dict.fromkeys(blamed, error)
        if not attempt.failures.keys() - failures.keys():
            break
        failures |= attempt.failures
    for rule, failure in failures.items():
        if isinstance(failure, _Withdrawn):
            journal.note(rule, str(failure), kernel)
        else:
            journal.problem(rule, cause(failure), kernel)
    return result


def _run(attempt: _Attempt, compile_once: Callable[[], T], fired: list[str]) -> T:
    """One attempt. `fired` gets the rules that changed this function itself."""
    caller, token = _attempt.get(), _attempt.set(attempt)
    with journal.listening() as events:
        try:
            return compile_once()
        finally:
            _attempt.reset(token)
            fired += {e.rule: None for e in events if e.action == "fired" and e not in attempt.of_callees}
            if caller:
                caller.of_callees.update(events)


def _without_fired_rules(
    compile_once: Callable[[], T], without: set[str], fired: list[str], error: Exception
) -> tuple[T, list[str]]:
    """The function compiled without the rules that Numba's error is due to. If there are none, it stands."""

    def compiled(left_out: list[str]) -> tuple[T, list[str]] | None:
        try:
            return _run(_Attempt({*without, *left_out}), compile_once, []), left_out
        except (Exception, _Abandoned):
            return None

    plain = compiled(fired)
    if plain is None:
        raise error
    return next(filter(None, (compiled([rule]) for rule in fired if len(fired) > 1)), plain)


@contextmanager
def guard(rule: str, kernel: str | None = None) -> Iterator[None]:
    """For work that changes nothing until it has succeeded, such as rewriting a text."""
    try:
        yield
    except Exception as error:
        if _is_for_the_program(error):
            raise
        journal.problem(rule, f"{type(error).__name__}: {error}", kernel)


def run_step(rule: str, step: Callable[[], bool], state_of_work: Callable[[], object]) -> bool:
    """For work that edits in place. `state_of_work` tells whether a failed step had begun to do so."""
    before = None if can_start_again() else state_of_work()
    try:
        return step()
    except Exception as error:
        if _is_for_the_program(error):
            raise
        _abandon_attempt(rule, error)
        if state_of_work() != before:
            raise _cannot_be_undone(rule, error) from error
        journal.problem(rule, cause(error))
        return False


def _cannot_be_undone(rule: str, error: Exception) -> KshimError:
    return KshimError(
        f"{rule} failed after it had begun to change {journal.current_kernel() or 'this call'}, and that "
        f"cannot be undone: {cause(error)}. Set KSHIM_DISABLE={rule} to do without it."
    )


class Layer:
    """One wrapper round a function. `wrap` is given a stand-in for the function, which notes how it ended."""

    def __init__(self, rule: str, wrap: Function, below: Any, condition: Condition | None = None) -> None:
        self.rule, self.below, self.condition = rule, below, condition
        self.returns = 0
        self.last: tuple[tuple[Any, ...], dict[str, Any], Any] | None = None
        given = wraps(below)(self._stand_in()) if isroutine(below) or isinstance(below, partial) else below
        if given is not below:
            vars(given)["kshim_layer"] = self
        cured = wrap(given)
        self.cured = below if cured is given else cured

    def _stand_in(self) -> Function:
        below = self.below

        def original(*args: Any, **kwargs: Any) -> Any:
            try:
                result = below(*args, **kwargs)
            except Exception as error:
                vars(error)["kshim_raised_below"] = self
                raise
            self.returns += 1
            self.last = args, kwargs, result
            return result

        return original

    def lets_pass(self, error: Exception) -> bool:
        """Whether an error is the host's own, or meant for the program."""
        return vars(error).pop("kshim_raised_below", None) is self or _is_for_the_program(error)

    def recover(self, error: Exception, returns: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result of a call whose wrapper has raised. `returns` is the count from before the call."""
        _abandon_attempt(self.rule, error)
        if self.returns == returns:
            result = self.below(*args, **kwargs)
        elif self.last and _same_call(self.last[:2], (args, kwargs), self.below):
            result = self.last[2]
        else:
            raise _cannot_be_undone(self.rule, error) from error
        journal.problem(self.rule, cause(error))
        return result


def covers(original: Any, kernel: str, args: tuple[Any, ...]) -> bool:
    """Whether a rule is on for one kernel, for a patch that learns the kernels' names only as it runs."""
    condition = original.kshim_layer.condition
    with journal.compiling(kernel):
        return condition is None or bool(condition(args, {}))


def _same_call(one: tuple[Any, ...], other: tuple[Any, ...], function: Function) -> bool:
    """Whether two calls pass the very same objects, by position, by name or by default."""

    def operands(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        try:
            bound = signature(function, follow_wrapped=True).bind(*args, **kwargs)
        except (TypeError, ValueError):
            return [*args, *kwargs.values()]
        bound.apply_defaults()
        return [*bound.args, *bound.kwargs.values()]

    first, second = operands(*one), operands(*other)
    return len(first) == len(second) and all(map(is_, first, second))


def entry(current: list[Layer]) -> Function:
    """A function that runs the one layer in `current`, which may be exchanged at any time."""
    attempt_now = _attempt.get

    def guarded(*args: Any, **kwargs: Any) -> Any:
        layer = current[0]
        attempt = attempt_now()
        if (attempt and layer.rule in attempt.without) or (
            layer.condition and not layer.condition(args, kwargs)
        ):
            return layer.below(*args, **kwargs)
        returns = layer.returns
        try:
            return layer.cured(*args, **kwargs)
        except Exception as error:
            # Raised from a frame that kept it, the error would hold every caller's variables in a cycle.
            if layer.lets_pass(error):
                raise
            return layer.recover(error, returns, args, kwargs)
        finally:
            layer.last = None

    return guarded


def wrapped(rule: str, wrap: Function, original: Any, condition: Condition | None = None) -> Any:
    """`wrap(original)` under the contract. A patch uses this for a function that it hands to the host."""
    layer = Layer(rule, wrap, original, condition)
    if layer.cured is original or not isinstance(layer.cured, FunctionType):
        return layer.cured
    guarded = entry([layer])
    return wraps(original)(guarded) if isinstance(original, FunctionType) else guarded
