import pytest

from tests.rules.drivers.kernel_text import left_alone, rewritten

RULE = "scalarize-small-aggregates"
MODULE = """@kept = global i8* null
declare void @outside(i8*)
define void @f(i32 %n, i8* %other, i1 %which) {{
entry:
  %acc = alloca i16
  %p = bitcast i16* %acc to i8*
  br label %loop
loop:
  %old = load i8, i8* %p
  %new = add i8 %old, 1
  store i8 %new, i8* %p
  {line}
  %more = icmp ult i8 %new, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}}
"""


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("call void @outside(i8* %p)", "its address escapes to @outside"),
        ("store i8* %p, i8** @kept", "its address escapes to a 'store' instruction"),
        ("%x = ptrtoint i8* %p to i64", "its address escapes to a 'ptrtoint' instruction"),
        ("%x = select i1 %which, i8* %p, i8* %other", "its address escapes to a 'select' instruction"),
        ("store volatile i8 0, i8* %p", "it has volatile accesses"),
        ("store atomic i8 0, i8* %p seq_cst, align 1", "it has atomic accesses"),
    ],
)
def test_an_alloca_that_must_stay_is_reported(line, reason):
    assert left_alone(RULE, MODULE.format(line=line), "llvm") == f"%acc in @f is left in its alloca: {reason}"


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    "line",
    [
        "%g = addrspacecast i8* %p to i8 addrspace(4)*\n store i8 1, i8 addrspace(4)* %g",
        "%b = bitcast i8* %p to i1*\n %t = load i1, i1* %b\n store i1 %t, i1* %b",
        "%h = alloca i8*\n store i8* %p, i8** %h\n %q = load i8*, i8** %h\n store i8 2, i8* %q",
        "switch i8 %new, label %on [ i8 1, label %loop\n i8 2, label %loop ]\n"
        "dead:\n store i8 3, i8* %p\n br label %on\non:",
    ],
)
def test_an_address_that_stays_in_sight_does_not_escape(line):
    assert "alloca" not in rewritten(RULE, MODULE.format(line=line), "llvm")


@pytest.mark.parametrize(
    ("top", "declaration", "update", "reason"),
    [
        ("void f(short *p);", "short v[2];", "f(v)", "its address is taken on line 2"),
        ("", "struct { short a, b; } v;", "v.a += *&v.b", "its address is taken"),
        ("", "union { short a; char b[2]; } v;", "v.a++", "union"),
        ("", "volatile short v[2];", "v[0]++", "volatile"),
        ("#define FIRST v[0]", "short v[2];", "FIRST++", "a macro's body spells one of its uses"),
    ],
)
def test_a_variable_that_must_stay_is_reported(top, declaration, update, reason):
    text = f"{top}\nkernel void k(int n) {{ {declaration} while (n--) {update}; }}"
    assert reason in left_alone(RULE, text)
