import pytest

import kshim


@pytest.mark.parametrize(
    "name, meant",
    [("KSHIM_DISABEL", "KSHIM_DISABLE"), ("kshim_only", "KSHIM_ONLY"), ("KSHIMLOG", "KSHIM_LOG")],
)
def test_a_mistyped_variable_is_named(python, name, meant):
    assert f"{name} is ignored: did you mean {meant}?" in python("import kshim", **{name: "x"}).stderr


def test_a_variable_of_the_users_own_is_not(python):
    done = python("import kshim", KSHIM_VERSION="1", KSHIM_URL="x", KSHIM_STRICT=1)
    assert (done.returncode, done.stderr) == (0, "")


def test_dir_lists_the_api():
    assert set(kshim.__all__) <= set(dir(kshim))


def test_the_journal_needs_no_import_of_its_own(python):
    code = "import kshim; print(kshim.journal.fired.__name__, hasattr(kshim, 'nothing'))"
    assert python(code).stdout == "fired False\n"


@pytest.mark.host("numba")
def test_a_library_may_come_in_late_without_a_warning(python):
    code = """
        import warnings, numba, numpy as np
        numba.njit(lambda: 1)()
        warnings.simplefilter("error")
        import {}
        print(numba.njit(lambda a: a.flat[-1])(np.arange(12)[4:10]))
    """
    assert "import kshim first" in python(code.format("kshim")).stderr
    done = python(code.format("kshim_quiet"))
    assert (done.stdout, done.stderr) == ("9\n", "")
