"""Make each of a host's rules fail on one case, and watch its patches while that and further cases run.

Run as a program, with the host's name. It prints one JSON object, by rule.
"""

import json
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import takewhile
from types import FunctionType

import kshim
from kshim import hooks
from kshim.core import contract
from kshim.core.hosts import HOSTS
from kshim.hooks import patching, policy
from kshim.matrix import cases, worker
from kshim.rules import catalog
from tests.recorded import recorded_cells

OTHER_CASE = {
    # Numba compiles a dictionary's constructor once for each type, and the first case has used up its own.
    "equal-float-keys": "numba/dict_zero__rounded_bin",
    # Likewise for the functions that make bytes.
    "sized-bytes": "numba/bytes_length__second_byte",
    # And for a typed list's `append`.
    "kept-python-containers": "numba/stored_container__field_of_a_jitclass",
    # Uncured, these rules' own cases corrupt the heap. So they are made to fail on a healthy one.
    "clamped-slice-sizes": "numba/control__sum_of_slices",
    "counted-reduction-arrays": "numba/control__sum_of_slices",
    "counted-yields": "numba/control__sum_of_slices",
    "safe-list-to-array": "numba/control__array_comprehension",
    "cleared-list-slots": "numba/control__containers",
    "counted-boxes": "numba/control__containers",
    # These rules' own cases compile in other processes.
    "distinct-symbols": "numba/control__sum_of_slices",
    "loaded-generators": "numba/cached_options__strict_after_fast",
    # Uncured, this one's spoils all code that is compiled later.
    "resolved-symbols": "numba/cached_options__strict_after_fast",
    # Uncured, this one's calls a null pointer.
    "matched-gufunc-caches": "numba/gufunc_contig__strided_input",
    # Uncured, these rules' own cases crash.
    "late-python-wrappers": "numba/control__sum_of_slices",
    "refused-deferred-items": "numba/control__containers",
    "refused-generator-recursion": "numba/cached_recursion__root_of_a_tree",
    # Uncured, its first case on numba-dpex launches on a null queue.
    "stride-aware-indexing": "dpex/fortran_strides__row",
    # Its first case needs sub-groups, which PoCL 3.1 lacks.
    "named-cpu-target": "pyopencl/unknown_processor__sine_of_float8",
    # Uncured, this one's aborts in PoCL.
    "looped-small-groups": "pyopencl/unknown_processor__sine_of_float8",
    # Uncured, this one's never ends.
    "sets-with-free-slots": "numba/control__containers",
}

FURTHER_CASE = {"lasting-dict-iterators": "numba/generator_iterator__two_loops"}
"""Reaches the patches that the rule's own cases do not."""

installed, reached, failing, stopping = set(), set(), set(), set()


class Reached(BaseException):
    """Ends a call that has got as far as a new patch, which saves building its kernel."""


def watched(rule, patch):
    def spy(cured):
        installed.add((rule, patch.target))

        def call(*args, **kwargs):
            is_new = (rule, patch.target) not in reached
            reached.add((rule, patch.target))
            if is_new and rule in stopping:
                raise Reached
            # Where a compilation can start again the cure runs first, so that there is work to undo.
            result = cured(*args, **kwargs) if rule not in failing or contract.can_start_again() else None
            if rule in failing:
                raise RuntimeError("injected")
            return result

        return call

    if isinstance(patch, kshim.Pass):
        return replace(patch, run=spy(patch.run))

    def wrap(original):
        cured = patch.wrap(original)
        if isinstance(cured, property):
            return cured.getter(spy(cured.fget))
        return spy(cured) if isinstance(cured, FunctionType) and cured is not original else cured

    return replace(patch, wrap=wrap)


def outcome(case):
    try:
        return worker.compiled(str(case.path))["status"]
    except kshim.KshimError as error:
        return f"KshimError: {error}"
    except Exception as error:
        return type(error).__name__


def unreached(rule):
    return sorted(target for each, target in installed - reached if each == rule)


def call_pyopencl(rule):
    from tests.hooks.pyopencl_calls import calls

    stopping.add(rule)
    for call in takewhile(lambda _: unreached(rule), calls()):
        # A call that gets past the rule's patches may be one that the driver refuses, or, as
        # `multi_take` is, one that PyOpenCL itself cannot finish.
        with suppress(Reached, AttributeError, sys.modules["pyopencl"].Error):
            call()
    stopping.clear()


def probe(rule, own):
    case = next((c for c in CASES if c.name == OTHER_CASE.get(rule)), own[0])
    failing.add(rule)
    with warnings.catch_warnings(record=True) as caught, kshim.configured(enable=rule):
        warnings.simplefilter("always")
        failed = outcome(case)
    failing.clear()
    if (without := UNPATCHED.get((case.name, case.digest))) != failed:
        with kshim.configured(disable=rule):
            without = outcome(case)
    # The failing run has reached all that most rules have.
    with kshim.configured(enable=rule):
        for each in takewhile(lambda _: unreached(rule), own):
            outcome(each)
        if HOST == "pyopencl":
            call_pyopencl(rule)
        missed = unreached(rule)
    said = [str(each.message) for each in caught if each.category is kshim.KshimWarning]
    is_installed = any(each == rule for each, _ in installed)
    return {
        "installed": is_installed,
        "unreached": missed,
        "case": case.name,
        "without": without,
        "failed": failed,
        "said": said,
    }


HOST = sys.argv[1]
patches_of = patching.patches_of
patching.patches_of = lambda rule, host: [
    watched(rule, patch) if host == HOST else patch for patch in patches_of(rule, host)
]
import_module(HOSTS[HOST].module)
CASES = [case for case in cases.load(policy.bugs()) if case.host == HOST]
cells = recorded_cells(hooks.hook(HOST).stack()) if HOST == "numba" else ()
UNPATCHED = {(cell.case, cell.source): cell.unpatched.status for cell in cells if cell.unpatched}
found = {}
for rule in sys.argv[2:] or catalog.ids(HOST):
    if patches := list(patches_of(rule, HOST)):
        for patch in patches:
            import_module(patch.target.partition(":")[0])
        own = [case for case in CASES if any(bug.rule == rule for bug in case.bugs)]
        own += [case for case in CASES if case.name == FURTHER_CASE.get(rule)]
        controls = sorted(
            (case for case in CASES if case.control), key=lambda case: "prange" not in case.name
        )
        found[rule] = probe(rule, own + controls)
print(json.dumps(found))
