import pytest

from kshim.ir import source
from kshim.ir.llvm import Editor, read, rewrite_functions, verify
from kshim.ir.llvm.flow import FlowGraph
from kshim.ir.llvm.tokens import scan
from kshim.ir.llvm.types import parse_type
from kshim.ir.source import SourceError

ODD = """%acc = type { i8, i8 }
@text = constant [9 x i8] c"define {;"
declare i32 @g(i32)
define { i32 } @"odd name"(i32, %acc %acc) { call i32 @g(i32 %0) %"x" = add i32 %2,
    1 ; %y = add
  %copy = insertvalue %acc %acc, i8 1, 0
  tail call i32 @g(i32 %x)
  switch i32 %3, label %"the end" [
    i32 0, label %4
  ]
  br label %"the end"
"the end":
  ret { i32 } zeroinitializer }
"""


def test_any_layout_that_llvm_takes_is_read():
    (function,) = read(ODD).functions
    assert function.parameters == ["%0", "%acc"]
    assert [block.name for block in function.blocks] == ["%1", "%4", '%"the end"']
    listed = [(one.result, one.opcode) for one in function.instructions]
    assert listed[:4] == [("%2", "call"), ("%x", "add"), ("%copy", "insertvalue"), ("%3", "call")]
    assert listed[4:] == [(None, "switch"), (None, "br"), (None, "ret")]


def test_removing_a_value_renumbers_the_rest_and_spares_a_type_of_the_same_name():
    def rewrite(function):
        editor = Editor(function)
        editor.replace(function.definitions["%2"])
        editor.substitute("%2", "7")
        editor.substitute("%acc", "undef")
        return editor.render()

    result = rewrite_functions(read(ODD), rewrite)
    for part in ("add i32 7,", "insertvalue %acc undef,", "switch i32 %2,", "label %3"):
        assert part in result


def test_no_edit_gives_the_same_text():
    assert rewrite_functions(read(ODD), lambda function: Editor(function).render()) == ODD


def test_loops_and_dominators():
    text = """define void @f(i1 %c) {
    entry: br i1 %c, label %outer, label %left
    outer: br label %inner
    inner: br i1 %c, label %inner, label %latch
    latch: br i1 %c, label %outer, label %right
    left: br label %right
    right: br i1 %c, label %left, label %exit
    exit: ret void
    dead: br label %dead }"""
    flow = FlowGraph(next(read(text).functions))
    depths = {name[1:]: len(flow.loops_around(block)) for name, block in flow.named.items()}
    assert depths == {
        "entry": 0,
        "outer": 1,
        "inner": 2,
        "latch": 1,
        "left": 1,
        "right": 1,
        "exit": 0,
        "dead": 0,
    }
    below = [name for name, block in flow.named.items() if flow.dominates(flow.named["%outer"], block)]
    assert below == ["%outer", "%inner", "%latch"]


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize("description", ["", "e-p:32:32-i64:64-v24:32", "E-i16:32-i32:16-f64:32"])
@pytest.mark.parametrize(
    "spelling",
    [
        "i1",
        "i24",
        "{ i8, i16 }",
        "<{ i8, i16 }>",
        "[3 x { i8, double }]",
        "<3 x i8>",
        "{ i8, i64, i8* }",
        "{}",
    ],
)
def test_sizes_agree_with_llvm(description, spelling):
    import llvmlite.binding as llvm

    text = f'target datalayout = "{description}"\ndeclare void @f({spelling})'
    with llvm.module.parse_assembly(text) as module:
        (parameter,) = module.get_function("f").arguments
        want = llvm.create_target_data(description).get_abi_size(parameter.type)
    assert read(text).layout.size(parse_type([token for token, _, _ in scan(spelling)])[0]) == want


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ret i32 %x", "line 2: .*%x"),
        ("%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a", "does not dominate"),
    ],
)
def test_verify_names_the_cause(body, message):
    verify(ODD)
    with pytest.raises(SourceError, match=message):
        verify(f"define i32 @f() {{\n{body}\n}}")


def test_text_that_is_cut_short_or_too_large_is_refused(monkeypatch):
    with pytest.raises(SourceError, match="line 4: 'define' is incomplete"):
        read(ODD[:-3])
    monkeypatch.setattr(source, "SIZE_LIMIT", 10)
    with pytest.raises(SourceError, match="larger than the limit"):
        read(ODD)


@pytest.mark.parametrize(
    "header",
    [
        "/* a { brace\n and define */",
        "prefix { i32, i8 } { i32 1, i8 2 }",
        "prologue {} {}",
        "prefix %pair { i32 1, i32 2 }",
        "!note !{!{}, null}",
    ],
)
@pytest.mark.parametrize("label", ["", "start:"])
def test_braces_and_comments_in_a_header_do_not_hide_the_body(header, label):
    body = f"{label} %sum = add i32 %x, /* }} */ 1\n ret i32 %sum"
    text = f"%pair = type {{ i32, i32 }}\ndefine i32 @f(i32 %x) {header} {{\n{body}\n}}\n"
    (function,) = read(text).functions
    assert [(one.opcode, one.tokens[-1]) for one in function.instructions] == [("add", "1"), ("ret", "%sum")]


@pytest.mark.parametrize(
    "text",
    [
        "%t = type " + "{ " * 400 + "i16" + " }" * 400,
        "%t0 = type i16\n" + "".join(f"%t{i + 1} = type {{ %t{i} }}\n" for i in range(400)),
    ],
    ids=["brackets", "names"],
)
def test_deep_types_are_refused(text):
    with pytest.raises(SourceError, match="limit of 100 levels"):
        read(text)
