import pytest

from tests.rules.drivers.kernel_text import check_golden, golden_files


@pytest.mark.parametrize("path", golden_files(__file__))
def test_golden(path):
    check_golden("scalarize-small-aggregates", path)
