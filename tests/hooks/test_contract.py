"""What every cure may rely on, and what a program may rely on when a cure fails."""

import json
import sys
import threading
from functools import wraps
from pathlib import Path
from types import ModuleType

import pytest

import kshim
from kshim.core import contract, journal, settings
from kshim.core.cures import Kernel, Patch, Rewrite
from kshim.core.hosts import HOSTS
from kshim.core.stack import Stack
from kshim.hooks import patching, pipeline
from kshim.hooks.sites import Site, Wrapper
from kshim.rules import catalog
from kshim.rules.catalog import RULES
from tests.gpu import skip_without_gpu

LIBRARY_SAMPLE = ("converted-fill-values", "exact-set-members", "equal-float-keys")
"""Library rules share one patch, so a few stand for all: an overload, a lowering and a constructor."""


def probed(host):
    """One process serves them all, so that they share what it compiles of the host's library."""
    return [
        rule
        for rule, entry in sorted(RULES.items())
        if host in entry.modules and (rule in LIBRARY_SAMPLE or not entry.functions)
    ]


PROBES = [
    pytest.param(host, probed(host), marks=pytest.mark.host(host), id=host) for host in HOSTS if probed(host)
]
REWRITES = [(rule, form) for form in pipeline.READERS for rule in catalog.ids(form)]


@pytest.mark.parametrize("host, chosen", PROBES)
def test_a_case_reaches_every_patch_and_a_failing_rule_gives_the_unpatched_result(host, chosen, python):
    skip_without_gpu(host)
    # With one thread, a race has the same result each time. No patch needs LLVM's higher levels.
    probe = Path(__file__).with_name("patch_probe.py")
    done = python([probe, host, *chosen], NUMBA_NUM_THREADS=1, NUMBA_OPT=1)
    assert done.returncode == 0, done.stderr
    rules = json.loads(done.stdout.splitlines()[-1])
    assert set(rules) == {rule for rule in chosen if catalog.cures(rule, host)}
    for rule, seen in rules.items():
        assert seen["unreached"] == [], rule
        assert seen["failed"] == seen["without"], (rule, seen)
        # One warning for each function of the case. A rule for another Python or Numba installs nothing.
        is_for_others = rule in ("convert-to-bool", "wide-vector-sums") and not seen["installed"]
        assert seen["said"] or is_for_others, (rule, seen)
        assert len(seen["said"]) == len(set(seen["said"])), (rule, seen)
        assert all(f"{rule} was not applied" in said and "injected" in said for said in seen["said"]), seen


@pytest.mark.parametrize("rule, form", REWRITES)
def test_a_failing_rewrite_leaves_the_text_alone(rule, form, monkeypatch):
    def fail(text, kernel):
        raise RuntimeError("injected")

    host = next(name for name, host in HOSTS.items() if form in host.forms and not host.uses_numba)
    monkeypatch.setattr(catalog, "cures", lambda *_: [Rewrite(fail), Rewrite(fail, "last")])
    monkeypatch.setattr(settings, "current", lambda: settings.Settings(only=settings.selectors(rule)))
    text = "the kernel's text"
    with pytest.warns(kshim.KshimWarning, match=f"{rule} was not applied to {form}.*injected") as caught:
        assert pipeline.rewrite(text, Kernel(form, Stack(host)), form=form) is text
    assert len(caught) == 1


def failing_after(call):
    def wrap(original):
        def cure(items):
            call(original, items)
            raise RuntimeError("injected")

        return cure

    return wrap


def grow(items):
    items.append(1)
    return len(items)


@pytest.mark.parametrize("call", [lambda *_: None, lambda original, items: original(items)])
def test_the_hosts_function_runs_once_when_a_patch_fails(call):
    with pytest.warns(kshim.KshimWarning, match="injected"), journal.compiling(repr(call)):
        assert contract.wrapped("a-rule", failing_after(call), grow)([]) == 1


def test_what_cannot_be_undone_raises():
    on_a_copy = failing_after(lambda original, items: original(list(items)))
    with pytest.raises(kshim.KshimError, match="cannot be undone.*KSHIM_DISABLE=a-rule"):
        contract.wrapped("a-rule", on_a_copy, grow)([])


def test_the_hosts_own_error_is_no_failure_of_the_rule():
    with journal.listening() as events, pytest.raises(AttributeError):
        contract.wrapped("a-rule", lambda original: lambda items: original(items), grow)(None)
    assert events == []


def test_wrappers_act_in_their_declared_order():
    def adding(letter, position):
        patch = Patch("host:word", None, lambda original: lambda: original() + letter)
        return Wrapper(patch, position, letter)

    host = ModuleType("host")
    host.word = lambda: ""
    Site(host, "word").use([adding("c", 3), adding("a", 1), adding("b", 2)])
    assert host.word() == "abc"


def last(a):
    return a.flat[-1]


def answer():
    """9 is right. Without the cure Numba reads the element before the view, 3."""
    import numba
    import numpy as np

    return numba.njit(last)(np.arange(12)[4:10].reshape(2, 3))


@pytest.mark.host("numba")
def test_a_pass_that_fails_half_way_is_undone_whole(monkeypatch):
    import numba
    import numpy as np

    from kshim.ir.numba.emit import Emitter

    def kernel(a, b, c):
        a += b
        a += c

    def result():
        base = np.arange(1.0, 8.0)
        numba.njit(kernel)(base[2:], base[1:-1], base[:-2])
        return base.tolist()

    emitted, emit = [], Emitter.call
    monkeypatch.setattr(Emitter, "call", lambda *args, **kws: emitted.append(args) or emit(*args, **kws))
    cured, count = result(), len(emitted)
    with kshim.configured(disable="snapshot-overlapping-sources"):
        unpatched = result()

    def fail_at_the_last(*args, **kws):
        emitted.append(args)
        return emit(*args, **kws) if len(emitted) < count else 1 / 0

    emitted.clear()
    monkeypatch.setattr(Emitter, "call", fail_at_the_last)
    with pytest.warns(kshim.KshimWarning, match="snapshot-overlapping-sources was not applied") as caught:
        assert result() == unpatched != cured
    assert len(caught) == 1


@pytest.mark.host("numba")
def test_a_compilation_is_cured_while_another_thread_changes_the_settings():
    answer()
    stop = threading.Event()

    def toggle():
        while not stop.wait(0.001):
            with kshim.configured(disable="safe-hoisting"):
                pass

    thread = threading.Thread(target=toggle)
    thread.start()
    try:
        assert [answer() for _ in range(20)] == [9] * 20
    finally:
        stop.set()
        thread.join()


@pytest.mark.host("numba")
def test_a_rule_can_be_disabled_under_another_librarys_wrapper(monkeypatch):
    assert answer() == 9
    for patch in patching.patches_of("negative-flat-index", "numba"):
        module, owner, name = patch.target.replace(":", ".").rsplit(".", 2)
        inner = getattr(getattr(sys.modules[module], owner), name)
        outer = wraps(inner)(lambda *args, inner=inner: inner(*args))
        monkeypatch.setattr(getattr(sys.modules[module], owner), name, outer)
    with kshim.configured(disable="negative-flat-index"):
        assert answer() == 3
    assert answer() == 9


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize("platform, right", [("*", True), ("no such platform", False)])
def test_a_patch_follows_an_entry_that_names_a_device(python, tmp_path, platform, right):
    from kshim.core import tables
    from kshim.hooks import policy
    from kshim.matrix import cases

    tomli_w = pytest.importorskip("tomli_w")
    own = [bug for bug in policy.bugs() if (bug.host, bug.rule) == ("pyopencl", "stride-aware-indexing")]
    entries = [{**tables.entry(bug), "device": {"platform": platform}} for bug in own]
    (tmp_path / "mine.toml").write_text(tomli_w.dumps({"format": 1, "bug": entries}))
    case = str(cases.FOLDER / "pyopencl/mixed_order__add.py")
    code = f"from kshim.matrix import worker; print(worker.compiled({case!r})['status'])"
    assert python(code, KSHIM_COMPAT="mine.toml").stdout == ("right\n" if right else "wrong\n")
