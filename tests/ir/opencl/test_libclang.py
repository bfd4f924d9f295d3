"""libclang never ends the process."""

import gc
import weakref
from ctypes import c_uint

import pytest

from kshim.ir.opencl import libclang, verify
from kshim.ir.opencl.libclang import Cursor, Handle, Location, Range, Refused, Type, lib
from kshim.ir.opencl.parser import parse_unchecked
from kshim.ir.opencl.tree import MAIN, Span

SOURCE = "kernel void k(global float v[], local int t[4][8]) { __builtin_trap(); v[0] = __LINE__; }"
OWNED = (Cursor, Type, Location, Range, Handle)
PARAMETERS = {name: libclang._PROTOTYPES[name][1:] for name in vars(lib)}


@pytest.fixture(scope="module")
def program():
    return parse_unchecked(SOURCE, [])


@pytest.mark.parametrize("name", [name for name, types in PARAMETERS.items() if set(types) & set(OWNED)])
def test_no_function_is_reached_with_an_invalid_argument(program, name):
    parameters = PARAMETERS[name]
    blank = [of() for of in parameters]
    with pytest.raises(Refused):
        getattr(lib, name)(*blank)
    if {Cursor, Type, Handle} & set(parameters):
        # libclang's own null results do belong to a program.
        for argument in (one for one in blank if isinstance(one, OWNED)):
            argument.owner = program.unit.owner
        with pytest.raises(Refused):
            getattr(lib, name)(*blank)


def test_what_libclang_gives_for_nothing_is_refused(program):
    block = next(one for one in program.nodes if one.kind == "COMPOUND_STMT")
    with pytest.raises(Refused, match="getAddressSpace was given an invalid Type"):
        lib.getAddressSpace(lib.getCursorType(block.cursor))
    with pytest.raises(Refused, match="invalid Cursor"):
        lib.getCursorLocation(block.referenced)


def test_arguments_of_the_wrong_kind_or_range_are_refused(program):
    builtin = next(one for one in program.nodes if one.kind == "DECL_REF_EXPR")
    assert builtin.type.size == -1
    for call in (
        lambda: lib.Type_getSizeOf(lib.getCursorType(builtin.cursor)),
        lambda: lib.Cursor_Evaluate(program.nodes[0].cursor),
        lambda: program.tokens(Span(MAIN, -1, 3)),
        lambda: program.tokens(Span(MAIN, 0, len(SOURCE) + 1)),
        lambda: program.contents("no such file"),
        lambda: program.contents(__file__),
        lambda: lib.getFileLocation(Location(), None, c_uint(), None, None),
    ):
        with pytest.raises(Refused):
            call()


def test_a_translation_unit_lives_as_long_as_anything_from_it():
    program = parse_unchecked(SOURCE, [])
    owner = weakref.ref(program.unit.owner)
    of = next(one for one in program.nodes if one.kind == "PARM_DECL").type.pointee
    del program
    gc.collect()
    assert owner() and (of.space, of.size) == ("global", 4)
    del of
    gc.collect()
    assert owner() is None


def test_an_error_in_a_visitor_reaches_the_caller(program):
    with pytest.raises(ZeroDivisionError):
        libclang.visit(program.nodes[0].cursor, lambda *_: 1 // 0)


def test_a_pragma_cannot_make_the_parser_crash():
    verify("#pragma clang __debug crash\nkernel void k() {}")


def test_deep_programs_in_a_thread_with_a_small_stack(python):
    done = python("""
        import threading
        from kshim.ir.opencl.parser import parse

        def read():
            chain = "".join(f"typedef struct {{ s{i} inner; }} s{i + 1};" for i in range(2000))
            nested = "({ int x = " * 100 + "1" + "; x; })" * 100
            nodes = parse(f"typedef char s0; {chain} void f(s2000 *s) {{ {'!' * 900}1; {nested}; }}").nodes
            print(nodes[1].type.pointee.size, next(one for one in nodes if one.operator == "!").constant)

        threading.stack_size(64 * 1024)
        threading.Thread(target=read).start()
    """)
    assert (done.returncode, done.stdout) == (0, "1 1\n"), done.stderr


def test_forks_and_the_exit_while_other_threads_parse(python):
    done = python("""
        import itertools, os, signal, threading
        from kshim.ir.opencl.parser import parse

        def read(number):
            return parse("kernel void k(global int *a) {" + f"a[0] += {number};" * 100 + "}").functions

        def keep_reading():
            for number in itertools.count():
                read(number)
                busy.set()

        busy = threading.Event()
        for _ in range(2):
            threading.Thread(target=keep_reading, daemon=True).start()
        for _ in range(5):
            busy.clear()
            busy.wait()
            if not (child := os.fork()):
                signal.alarm(120)
                os._exit(len(read(0)) - 1)
            assert os.waitpid(child, 0)[1] == 0
    """)
    assert done.returncode == 0, done.stderr
