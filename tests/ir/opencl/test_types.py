"""libclang shows a parameter that is written as an array by that array's type. It must count as a pointer."""

import re

import pytest

from kshim.core.cures import Kernel
from kshim.core.stack import Stack
from kshim.hooks import pipeline
from kshim.ir.opencl.accesses import Accesses
from kshim.ir.opencl.parser import parse
from kshim.ir.source import SourceError

ARRAYS = (
    "global const float v[], local int t[4][8], int own[static 2], global volatile char c[restrict], row r"
)
POINTERS = (
    "global const float *v, local int (*t)[8], int *own, global volatile char *restrict c, global short *r"
)
PROGRAM = """typedef global short row[4];
void f({}) {{
  float real[2][3] = {{{{1}}}}; char word[4] = "abc"; __typeof__(own) copy; __auto_type next = r + 1;
  int held = t[1][2] + *v + (*&v)[0] + 1[(v)] + real[1][*own] + word[1] + sizeof v + (own ? own : copy)[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  t++; v += 1; copy = own;
  for (int i = 0; i < held; i++) if (c[i]) {{ r[0] = next[i]; r[1] = i; **t = *copy = held; }}
}}"""


def described(of):
    if of.is_pointer or of.is_array:
        return of.kind, of.size, described(of.pointee if of.is_pointer else of.element)
    return of.kind, of.size


def summary(parameters, options):
    program = parse(PROGRAM.format(parameters), options)
    declared = [one.type for one in program.nodes if one.kind == "PARM_DECL"]
    body = next(one for one in program.nodes if one.kind == "COMPOUND_STMT")
    return (
        [(of.is_restrict, of.pointee.space, of.pointee.is_const, of.pointee.is_volatile) for of in declared],
        [(one.kind, described(one.type)) for one in program.inside(body)],
        [
            (one.space, one.reads, bool(one.write), sorted(owner.name for owner in one.owners if owner))
            for one in Accesses(program).all
        ],
    )


@pytest.mark.parametrize("options", [[], ["--target=spir"]], ids=["64 bits", "32 bits"])
def test_every_expression_has_the_type_that_it_has_with_pointers(options):
    assert summary(ARRAYS, options) == summary(POINTERS, options)


@pytest.mark.parametrize("rule", ["keep-loaded-values", "volatile-narrow-stores"])
def test_the_edits_are_those_that_pointers_get(rule):
    def edited(parameters):
        text, kernel = PROGRAM.format(parameters), Kernel("f", Stack("pyopencl"))
        for stage in pipeline.STAGES:
            text = pipeline.apply(rule, "opencl-c", text, kernel, stage)
        # The names of added variables hold the number of a node, and array parameters have more nodes.
        return re.sub(r"(kshim_(?:joined|to))\d+", r"\1", text.replace(parameters, ""))

    assert edited(ARRAYS) == edited(POINTERS) != PROGRAM.format("")


def test_a_deeply_nested_type_is_refused():
    chain = "".join(f"typedef struct {{ s{i} inner; }} s{i + 1};" for i in range(101))
    of = parse(f"typedef char s0; {chain} void f(s101 x) {{}}").nodes[1].type
    with pytest.raises(SourceError, match="limit of 100 levels"):
        while True:
            of = of.fields[0][1]
