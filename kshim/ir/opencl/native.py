"""What a native library needs from its process, and what it must not take from it: a stack, and signals."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import PyDLL, c_void_p
from typing import Any, TypeVar

Result = TypeVar("Result")

_STACK_BYTES = 64 * 2**20
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP")
# Room for any system's `struct sigaction`, which begins with the handler.
_Action = c_void_p * 64

_starting = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
    )


class _Roomy(threading.Thread):
    """A thread with a large stack."""


def _start(thread: _Roomy) -> None:
    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)


def on_large_stack(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function in a thread of its own, since the caller's stack may be small.

    Python raises KeyboardInterrupt only in the main thread, so no callback from C can lose one here.
    """
    if isinstance(threading.current_thread(), _Roomy):
        return function(*arguments)
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)

    thread = _Roomy(target=run, name="kshim")
    try:
        _start(thread)
    except RuntimeError as error:
        # libclang starts a thread too, and aborts if the system has none left. Only Python's own ban is safe.
        if "interpreter shutdown" not in str(error):
            raise
        return function(*arguments)
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


@contextmanager
def keeping_fault_handlers() -> Iterator[None]:
    """Give each fault that had a handler before the block that handler back.

    PoCL has one that lets a kernel divide an integer by zero, and a Java machine has others.
    """
    if os.name != "posix":
        yield
        return
    sigaction = PyDLL(None).sigaction
    actions = {int(getattr(signal, name)): _Action() for name in _FAULTS}
    for number, action in actions.items():
        sigaction(number, None, action)
    try:
        yield
    finally:
        for number, action in actions.items():
            if action[0]:
                sigaction(number, action, None)
