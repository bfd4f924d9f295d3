import pytest

np = pytest.importorskip("numpy")


@pytest.mark.parametrize(
    ("got", "want", "tolerance", "status"),
    [
        ("np.array([np.nan, 1]), 2", "np.array([np.nan, 1]), np.uint8(2)", 0, "right"),
        ("2", "2.0", 0, "wrong"),
        ("np.ones(2, np.float32)", "np.ones(2)", 0, "wrong"),
        ("[[1, 2], [3]]", "[[1], [2, 3]]", 0, "wrong"),
        ("[[], [1]]", "[[1]]", 0, "wrong"),
        ("[[1], []]", "[[1]]", 0, "wrong"),
        ("{1: 2}", "{3: 2}", 0, "wrong"),
        ("1.000001", "1.0", 0, "wrong"),
        ("1.000001, np.inf", "1.0, np.inf", 1e-5, "right"),
        ("1.0", "np.inf", 1e-5, "wrong"),
        ("np.zeros(2)", "np.zeros(1)", 0, "wrong"),
        ("1, 2", "(1,)", 0, "wrong"),
    ],
)
def test_how_the_matrix_compares(tmp_path, got, want, tolerance, status):
    from kshim.matrix import worker

    case = tmp_path / "case.py"
    functions = f"def compiled(): return {got}\ndef reference(): return {want}"
    case.write_text(f"import numpy as np\nTOLERANCE = {tolerance}\n{functions}")
    assert worker.compiled(str(case))["status"] == status


def test_a_result_with_nothing_to_compare_is_not_right(tmp_path):
    from kshim.matrix import worker

    (tmp_path / "case.py").write_text("compiled = reference = object")
    with pytest.raises(TypeError, match="cannot be compared"):
        worker.compiled(str(tmp_path / "case.py"))
