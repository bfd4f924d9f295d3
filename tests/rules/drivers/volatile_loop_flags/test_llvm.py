import pytest

from tests.rules.drivers.kernel_text import rewritten

pytestmark = pytest.mark.host("llvmlite")

RULE = "volatile-loop-flags"
CARRIED = """define i32 @f(i32* %a, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x = load i32, i32* %a
  %match = icmp eq i32 %x, %i
  %bit = zext i1 %match to i32
  %new = {update}
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %test = icmp ne i32 %new, 0
  %result = select i1 %test, i32 5, i32 7
  ret i32 %result
}}
"""


@pytest.mark.parametrize(
    ("update", "is_flag"),
    [
        ("select i1 %match, i32 1, i32 %old", True),
        ("or i32 %old, %bit", True),
        ("add i32 %old, %x", False),
        ("or i32 %old, %x", False),
    ],
)
def test_a_value_that_the_loop_carries(update, is_flag):
    text = CARRIED.format(update=update)
    result = rewritten(RULE, text, "llvm")
    assert "load volatile i32" in result if is_flag else result == text


def test_an_alloca_named_in_the_environment(monkeypatch):
    text = "define void @k() {\n  %sum = alloca float\n  store float 0.0, float* %sum\n  ret void\n}\n"
    monkeypatch.setenv("KSHIM_VOLATILE", "sum@k")
    assert rewritten(RULE, text, "llvm") == text.replace("store", "store volatile")
