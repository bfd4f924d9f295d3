import pytest

pytest.importorskip("numba")

from numba.core import ir, ir_utils, types

from kshim.ir.numba.callees import define_before
from kshim.ir.numba.emit import Emitter

pytestmark = pytest.mark.host("numba")


def test_variables_made_before_and_after_typing_differ_early_in_a_process(monkeypatch):
    func_ir = ir_utils.get_ir_of_code({}, (lambda: None).__code__)
    (block,) = func_ir.blocks.values()
    early = [define_before(func_ir, block, block.terminator, ir.Const(0, block.loc)) for _ in range(3)]
    monkeypatch.setattr(ir_utils, "_unique_var_count", 1)
    late = Emitter(None, {}, {}, early[0]).variable(types.intp)
    assert late.name not in {each.name for each in early}
