import pytest

from tests.rules.drivers.kernel_text import group_kernel

pytestmark = pytest.mark.host("pyopencl")


def test_each_outcome_is_counted_and_a_warning_fails_the_run(python, tmp_path):
    flag = "int seen = 0; while (n--) if (in[n]) seen = 1; {} if (seen) out[me] = VALUE;"
    programs = {
        "edited": flag.format(""),
        "warned": flag.format("frexp(1.0f, &seen);"),
        "plain": "",
        "bad": "?",
    }
    for name, body in programs.items():
        (tmp_path / f"{name}.cl").write_text(group_kernel(body))
        (tmp_path / f"{name}.options").write_text("-DVALUE=1")
    done = python(["-m", "tools.kernel_corpus", ".", "--gate", "clvk"])
    assert done.returncode == 1, done.stderr
    assert "warned.cl: clvk: warned: volatile-loop-flags" in done.stdout
    assert "4 programs, 3 accepted, with 3 kernels" in done.stdout
    assert "clvk: 1 untouched, 1 edited, 0 crash, 0 unread, 0 refused, 1 warned" in done.stdout
