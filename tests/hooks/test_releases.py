"""A release of a host that was never tested, made by relabelling a copy of the real Numba."""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

from kshim.core.hosts import HOSTS
from kshim.hooks import patching, releases
from kshim.matrix import stacks
from kshim.rules import catalog
from tools import fingerprints

PROGRAM = "import kshim, numba\nprint(numba.njit(lambda: 1)() + numba.njit(lambda: 2)())"
PATCHED_HOSTS = [pytest.param(h, marks=pytest.mark.host(h)) for h in HOSTS if catalog.patches(h)]


@pytest.mark.parametrize("host", PATCHED_HOSTS)
def test_the_fingerprints_are_those_of_todays_patches(host):
    release, prints = fingerprints.of_this_python(host)
    recorded = releases.tested()[host]
    assert all(set(each) == set(prints) for each in recorded.values()), "run tools.fingerprints"
    assert recorded.get(release, prints) == prints


@pytest.mark.parametrize("host", PATCHED_HOSTS)
def test_a_function_that_a_tested_release_lacks_is_patched_only_where_it_exists(host):
    import_module(HOSTS[host].module)
    absent = {name for each in releases.tested()[host].values() for name in each if not each[name]}
    patches = [patch for rule in catalog.ids(host) for patch in patching.patches_of(rule, host)]
    assert [patch.target for patch in patches if patch.target in absent and not patch.optional] == []


def test_a_library_rule_has_the_fingerprint_of_what_it_overrides():
    (clip,) = releases.targets("numpy-clip", "kshim.hooks.numba_overrides:switches.numpy-clip")
    recorded = releases.tested()["numba"]
    assert len({prints[clip] for prints in recorded.values()}) > 1
    names = {name for prints in recorded.values() for name in prints if name.startswith("library:")}
    assert [name for name in names if not any(prints[name] for prints in recorded.values())] == []


def test_every_declared_release_has_fingerprints():
    for recipe in stacks.load(stacks.DECLARED):
        if catalog.patches(recipe.host):
            assert recipe.pip[0].partition("==")[2] in releases.tested()[recipe.host], recipe.id


@pytest.fixture
def relabelled(tmp_path, python):
    """Runs a program on a copy of Numba with another version, and with an edited function if one is named."""
    source = Path(pytest.importorskip("numba").__file__).parent
    copy = shutil.copytree(source, tmp_path / "site/numba", ignore=shutil.ignore_patterns("test_*"))

    def run(version, edited="", code=PROGRAM, **variables):
        text = (source / "__init__.py").read_text("utf-8")
        (copy / "__init__.py").write_text(f"{text}\n__version__ = {version!r}\n", "utf-8")
        for file in ("parfors/parfor.py", "np/arrayobj.py"):
            text = (source / file).read_text("utf-8")
            (copy / file).write_text(text.replace(f"def {edited}(", f"def {edited}( "), "utf-8")
        return python(code, PYTHONPATH=copy.parent, XDG_STATE_HOME=tmp_path / "state", **variables)

    return run


@pytest.mark.host("numba")
def test_an_untested_release_is_named_once_with_the_rules_whose_functions_changed(relabelled):
    done = relabelled("0.99.0", "fuse_parfors_inner", KSHIM_STRICT=1)
    assert done.stdout == "3\n" and done.stderr.count("numba 0.99.0 was never tested") == 1
    assert "have changed: safe-loop-fusion. Run `kshim doctor`" in done.stderr
    assert "No patched function has changed" in relabelled("0.99.0").stderr


@pytest.mark.host("numba")
def test_a_patch_release_is_trusted_until_a_patched_function_changes(relabelled):
    version = pytest.importorskip("numba").__version__.rpartition(".")[0] + ".99"
    assert relabelled(version).stderr == ""
    assert "have changed: numpy-clip. Run" in relabelled(version, "np_clip").stderr


@pytest.mark.host("numba")
def test_numbas_own_cuda_target_is_no_untested_release(python):
    done = python("import kshim, numba.cuda; print(numba.njit(lambda: 3)())")
    assert done.stdout == "3\n" and "kshim" not in done.stderr


@pytest.mark.host("numba")
def test_only_a_whole_and_passing_doctor_run_ends_the_warning(relabelled):
    # The doctor's cases are cut down to those of one rule, since running them all takes a minute.
    doctor = """
        import sys
        from kshim.cli import main
        from kshim.matrix import diagnosis

        diagnose = diagnosis.diagnose
        diagnosis.diagnose = lambda where, stack, _, every, **k: diagnose(where, stack, [{0!r}], every, **k)
        sys.exit(main(["doctor", "--host", "numba", *{1}]))
    """
    rule = "negative-flat-index"
    assert relabelled("0.99.0", code=doctor.format(rule, []), KSHIM_DISABLE=rule).returncode == 1
    assert relabelled("0.99.0", code=doctor.format(rule, ["--rule", rule])).returncode == 0
    assert "never tested" in relabelled("0.99.0").stderr
    assert relabelled("0.99.0", code=doctor.format(rule, [])).returncode == 0
    assert relabelled("0.99.0").stderr == ""
    assert "never tested" in relabelled("0.100.0").stderr
