"""The stand-ins for groups that are one work-item wide, in which PoCL runs some code twice."""

import copy
import gc
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import kshim
from kshim.core import journal
from tests.rules.drivers import pocl
from tests.rules.drivers.kernel_text import build, context, group_kernel, queue

pytestmark = pytest.mark.host("pyopencl")
GAINS_A_BARRIER = """
kernel void k(global int *in, global int *out, int n) {
  int id = get_global_id(0), x = in[id];
  if (in[get_group_id(0)] < 99) {
    if (n > 9) { for (int i = 0; i < (in[id] & 3); i++) x += in[i]; }
    else { out[id] += 1; for (int i = 0; i < n; i++) x += in[i]; }
  }
  if (x < 0) return;
  out[id] += x;
}"""
# The update before the branch is what PoCL runs twice.
UPDATE = "out[get_global_id(A)] += 1; if (n > 2) { WAIT if (get_local_id(A) == 1) out[1] += n; }"


def arrays():
    import numpy as np
    import pyopencl.array as cla

    return cla.arange(queue(), 8, dtype=np.int32), cla.zeros(queue(), 8, np.int32)


def ready(text, options=("-DA=1",)):
    import numpy as np

    with pocl.all_rules():
        program = build(text, options)
    given, out = arrays()
    return program.k, (given.data, out.data, np.int32(8)), out


def stand_ins(kernel):
    """The axes for which one was made."""
    state = vars(kernel).get("_kshim_stand_ins")
    return state and sorted(state.kernels)


@pytest.mark.parametrize("group", [(1,), [1], None])
def test_a_group_of_one_runs_without_the_added_barriers(group):
    kernel, arguments, out = ready(GAINS_A_BARRIER)
    with pocl.all_rules():
        kernel(queue(), (1,), group, *arguments)
    assert out.get()[0] == 29 and stand_ins(kernel) == [0]


@pytest.mark.parametrize("group", [(1,), (1, 1)])
def test_nor_does_it_run_code_twice_for_its_own_barriers(group):
    body = f"out[0] += 1; if (n > 2 && in[0] < 9) {{ if (n < 9) {{ WAIT if (me) out[1] = 1; }} {pocl.TREE} }}"
    kernel, arguments, out = ready(group_kernel(body))
    kernel(queue(), group, group, *arguments)
    assert out.get()[0] == 1


@pytest.mark.parametrize("seed", [410000, 410008])
def test_added_barriers_do_not_abort_a_group_of_two(python, seed):
    program = f"""if True:
        import kshim, pyopencl as cl
        from benchmarks.workgroup_sweep import launch_of
        source, items, group, given = list(vars(launch_of({seed})).values())[:4]
        queue = cl.CommandQueue(context := cl.create_some_context(interactive=False))
        given = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) if a.ndim else a for a in given]
        cl.Program(context, source).build().k(queue, items, group, *given).wait()
        print(group)"""
    assert python(program, PYTHONPATH=str(Path(__file__).parents[2])).stdout == "(2,)\n"


def test_it_keeps_the_cures_that_one_item_needs():
    from kshim.hooks import pyopencl_launches

    kernel, *_ = ready(group_kernel(f"int h = t[me]; {pocl.TREE} t[me] = h;"))
    text = pyopencl_launches._state(kernel).edited.origin.unparted(drops_barriers=True)
    assert "kshim_keep_int" in text and pocl.ADDED not in text


@pytest.mark.parametrize(
    ("axis", "sizes", "group", "keywords"),
    [
        (1, (1, 8), (1, 8), {}),
        (1, (1, 8), None, {}),
        (1, (1,), (1, 8), {"g_times_l": True}),
        (2, (1, 1, 8), (1, 1, 8), {}),
    ],
)
def test_a_tall_group_is_turned_and_cured(axis, sizes, group, keywords):
    kernel, arguments, out = ready(group_kernel(UPDATE), [f"-DA={axis}"])
    with pocl.all_rules():
        kernel(queue(), sizes, group, *arguments, **keywords)
    assert out.get().tolist() == [1, 9, 1, 1, 1, 1, 1, 1] and stand_ins(kernel) == [axis]


def test_a_turned_group_sees_the_shape_that_was_asked_for():
    asked = "get_global_offset(1), get_global_size(0), get_num_groups(0), get_local_size(n - 7), me"
    body = f"{pocl.TREE} int seen[] = {{{asked}, get_group_id(0), get_global_id(1), get_local_id(1)}};"
    body += "if (seen[5] == 2 && seen[7] == 3) for (int i = 0; i < 8; i++) out[i] = seen[i];"
    text = group_kernel(body).replace("kernel", "kernel __attribute__((reqd_work_group_size(1, 4, 1)))")
    kernel, arguments, out = ready(text)
    kernel(queue(), (3, 4), (1, 4), *arguments, global_offset=(0, 10))
    assert out.get().tolist() == [10, 3, 3, 4, 0, 2, 13, 3]


def test_arguments_stay_in_step_however_they_are_set():
    import numpy as np
    import pyopencl as cl

    text = group_kernel(f"{pocl.TREE} own[0] = n + v.y; out[0] += own[0];")
    kernel, arguments, out = ready(text.replace("int n)", "int n, local int *own, int2 v)"))
    vector = np.array([0, 100], np.int32)
    kernel.set_scalar_arg_dtypes([None, None, np.int32, None, None])
    kernel.set_args(None, arguments[1], 5, cl.LocalMemory(4), vector)
    vector[1] = 0
    cl.enqueue_nd_range_kernel(queue(), kernel, global_work_size=(1,), local_work_size=(1,))
    kernel.set_arg(2, np.int32(1000))
    cl.enqueue_nd_range_kernel(queue(), kernel.clone(), (1,), (1,))
    assert out.get()[0] == 105 + 1100


def test_shared_virtual_memory_is_passed_on():
    import numpy as np
    import pyopencl as cl

    kernel, arguments, _ = ready(group_kernel(f"{pocl.TREE} out[0] = n;"))
    out = cl.fsvm_empty(context(), 8, np.int32)
    kernel(queue(), (1,), (1,), None, cl.SVM(out), arguments[2]).wait()
    assert out[0] == 8


def test_no_buffer_is_kept():
    kernel, arguments, _ = ready(group_kernel(pocl.TREE))
    before = sys.getrefcount(arguments[0])
    kernel.set_args(*arguments)
    after = sys.getrefcount(arguments[0])
    assert after == before


def test_a_dropped_program_goes_at_once_and_the_collector_runs_no_python():
    import pyopencl as cl

    own, calls = cl.Context(context().devices), []
    line = cl.CommandQueue(own)
    before = own.reference_count
    gc.collect()
    gc.disable()
    try:
        with pocl.all_rules():
            kernel = cl.Program(own, group_kernel(pocl.TREE)).build().k
        kernel(line, (1,), (1,), None, None, arrays()[0].dtype.type(8)).wait()
        line.finish()
        made = weakref.ref(vars(kernel)["_kshim_edited"])
        del kernel
        assert made() is None
        sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_filename))
        gc.collect()
    finally:
        sys.setprofile(None)
        gc.enable()
    assert own.reference_count == before
    assert [
        name for name in calls if "weakref" in name or Path(kshim.__file__).parent in Path(name).parents
    ] == []


@pytest.mark.parametrize("way", ["name", "all", "program", "address", "bytes"])
def test_a_kernel_that_outlives_its_program_keeps_its_stand_in(way):
    import pyopencl as cl

    with pocl.all_rules():
        program = build(GAINS_A_BARRIER.encode() + b"// \xff" if way == "bytes" else GAINS_A_BARRIER)
    program = program.k.program if way == "program" else program
    kernel = program.all_kernels()[0] if way == "all" else cl.Kernel(program, "k")
    kernel = cl.Kernel.from_int_ptr(kernel.int_ptr) if way == "address" else kernel
    del program
    gc.collect()
    given, out = arrays()
    kernel(queue(), (1,), (1,), given.data, out.data, given.dtype.type(8))
    assert out.get()[0] == 29 and stand_ins(kernel) == [0]


@pytest.mark.filterwarnings("ignore:Pre-build attribute access")
@pytest.mark.parametrize("is_object", [False, True])
def test_a_saved_binary_has_no_added_barriers(is_object):
    import pyopencl as cl

    text = GAINS_A_BARRIER.replace("out[id] += 1;", "")
    with pocl.all_rules():
        program = cl.Program(context(), text).compile() if is_object else build(text)
    assert pocl.ADDED in program.source
    (binary,) = program.binaries
    assert program.binary_sizes == [len(binary)] and pocl.ADDED.encode() not in binary
    loaded = cl.Program(context(), context().devices, [binary])
    kernel, (given, out) = (cl.link_program(context(), [loaded]) if is_object else loaded.build()).k, arrays()
    kernel(queue(), (1,), (1,), given.data, out.data, given.dtype.type(8))
    assert out.get()[0] == 28


def test_a_name_imported_before_kshim_leads_to_the_stand_in():
    script = """
from pyopencl import enqueue_nd_range_kernel as launch
import kshim
from tests.hooks.test_pyopencl_launches import GAINS_A_BARRIER, queue, ready, stand_ins
kernel, arguments, out = ready(GAINS_A_BARRIER)
kernel.set_args(*arguments)
launch(queue(), kernel, (1,), (1,))
assert out.get()[0] == 29 and stand_ins(kernel) == [0]"""
    pocl.all_rules()
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize("module", ["pyopencl", "pyopencl._cl"])
def test_a_programs_own_wrapper_of_the_launch_is_called_once(module):
    script = f"""
import {module} as host
real, calls = host.enqueue_nd_range_kernel, []
def traced(*args, **kwargs):
    calls.append(1)
    return real(*args, **kwargs)
host.enqueue_nd_range_kernel = traced
import kshim
from tests.hooks.test_pyopencl_launches import GAINS_A_BARRIER, queue, ready, stand_ins
kernel, arguments, out = ready(GAINS_A_BARRIER)
kernel.set_args(*arguments)
calls.clear()
traced(queue(), kernel, (1,), (1,))
assert calls == [1] and out.get()[0] == 29 and stand_ins(kernel) == [0]"""
    pocl.all_rules()
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.filterwarnings("ignore:Pre-build attribute access")
def test_a_linked_program_has_stand_ins_too():
    import numpy as np
    import pyopencl as cl

    head = "void work(global int *out, int n)"
    texts = f"{head} {{ {UPDATE} }}".replace("WAIT", "barrier(0);"), group_kernel("work(out, n);", f"{head};")
    with pocl.all_rules():
        kernel = cl.link_program(context(), [cl.Program(context(), one).compile("-DA=1") for one in texts]).k
        given, out = arrays()
        kernel(queue(), (1, 8), (1, 8), given.data, out.data, np.int32(8))
    assert out.get().tolist() == [1, 9, 1, 1, 1, 1, 1, 1]


def test_a_group_that_cannot_be_turned_keeps_its_own_barriers_with_a_note(monkeypatch):
    from kshim.hooks import pyopencl_launches

    monkeypatch.setattr(pyopencl_launches, "SHAPE_WORDS", ["get_local_id"])
    body = f"{pocl.TREE} int y = get_local_id(1); t[y] = y; WAIT out[y] = t[7 - y];"
    kernel, arguments, out = ready(group_kernel(body))
    with pocl.all_rules(), journal.listening() as events:
        kernel(queue(), (1, 8), (1, 8), *arguments)
    assert any("has no cures for barriers" in event.detail for event in events)
    assert out.get().tolist() == [7, 6, 5, 4, 3, 2, 1, 0]


def test_words_that_are_no_calls_do_not_keep_it_from_being_turned():
    kernel, arguments, out = ready(group_kernel(UPDATE, "#define JOIN(a) sub_group ## a"))
    with pocl.all_rules():
        kernel(queue(), (1, 8), (1, 8), *arguments)
    assert out.get()[1] == 9


def test_a_repeated_launch_with_no_group_is_looked_at_once(monkeypatch):
    from kshim.hooks import pyopencl_launches

    kernel, arguments, _ = ready(group_kernel(UPDATE))
    looks = []
    monkeypatch.setattr(pyopencl_launches, "_changed", lambda *given: looks.append(given))
    for _ in range(3):
        kernel(queue(), (8,), None, *arguments).wait()
    assert len(looks) == 1


@pytest.mark.parametrize(("sizes", "group"), [((2, 4), (2, 4)), ((8,), None), ((8, 2), None)])
def test_a_wider_group_runs_the_kernel_itself(sizes, group):
    kernel, arguments, _ = ready(group_kernel(UPDATE))
    kernel(queue(), sizes, group, *arguments).wait()
    assert stand_ins(kernel) == []


def test_so_does_an_unedited_kernel_of_an_edited_program():
    edited = group_kernel(UPDATE).replace("void k(", "void other(")
    kernel, arguments, _ = ready(edited + group_kernel("out[me] = n;"))
    kernel(queue(), (1,), (1,), *arguments).wait()
    assert stand_ins(kernel) is None


@pytest.mark.parametrize("group", [(), ("1",), 1, (1, None), (1,), (1, 3)])
def test_a_bad_size_gets_pyopencls_own_error(group):
    import pyopencl as cl

    kernel, arguments, _ = ready(group_kernel(UPDATE))
    with pocl.all_rules(), pytest.raises((cl.Error, TypeError, RuntimeError)):
        kernel(queue(), (1, 4), group, *arguments).wait()


STORE = f"{pocl.TREE} out[0] = n;"


def launch_one(kernel):
    import pyopencl as cl

    cl.enqueue_nd_range_kernel(queue(), kernel, (1,), (1,))


def test_a_number_to_pack_is_taken_as_it_was():
    import numpy as np

    (kernel, arguments, out), number = ready(group_kernel(STORE)), np.array(5)
    kernel.set_scalar_arg_dtypes([None, None, np.int32])
    kernel.set_args(*arguments[:2], number)
    number[...] = 0
    launch_one(kernel)
    assert out.get()[0] == 5


@pytest.mark.parametrize("is_masked", [True, False])
def test_a_value_is_the_bytes_in_its_memory(is_masked):
    import numpy as np

    kernel, arguments, out = ready(group_kernel(f"{pocl.TREE} out[0] = n.y;").replace("int n", "int4 n"))
    value = np.asfortranarray([[1, 2], [5, 4]], np.int32)
    value = np.ma.masked_equal(value, 5) if is_masked else memoryview(value)
    kernel(queue(), (1,), (1,), *arguments[:2], value)
    assert out.get()[0] == 5


def test_arguments_ahead_of_a_refused_one_are_set():
    import pyopencl as cl

    (kernel, arguments, _), (_, other) = ready(group_kernel(STORE)), arrays()
    kernel.set_args(*arguments)
    with pytest.raises(cl.Error):
        kernel.set_args(None, other.data, 5)
    launch_one(kernel)
    assert other.get()[0] == 8


def test_two_objects_of_one_kernel_share_its_arguments():
    import numpy as np
    import pyopencl as cl

    kernel, arguments, out = ready(group_kernel(STORE))
    kernel.set_args(*arguments)
    cl.Kernel.from_int_ptr(kernel.int_ptr).set_arg(2, np.int32(5))
    launch_one(cl.Kernel.from_int_ptr(kernel.int_ptr))
    assert out.get()[0] == 5 and stand_ins(kernel) == [0]


def test_an_edited_kernel_keeps_its_stand_in_after_an_uninstall():
    import numpy as np

    kernel, arguments, out = ready(group_kernel(STORE))
    kernel.set_args(*arguments)
    kshim.uninstall()
    try:
        kernel.set_arg(2, np.int32(5))
        launch_one(kernel)
    finally:
        kshim.install()
    assert out.get()[0] == 5 and stand_ins(kernel) == [0]


def test_a_name_imported_before_the_build_leads_to_the_stand_in():
    from kshim.hooks import pyopencl_launches

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pyopencl_launches, "_edited", {})
        kshim.uninstall()
        kshim.install()
    from pyopencl import enqueue_nd_range_kernel

    kernel, arguments, _ = ready(group_kernel(STORE))
    kernel.set_args(*arguments)
    enqueue_nd_range_kernel(queue(), kernel, (1,), (1,)).wait()
    assert stand_ins(kernel) == [0]


def test_a_stand_in_has_the_options_of_the_build():
    import pyopencl as cl

    options, (given, out) = ["-DV=1"], arrays()
    with pocl.all_rules():
        kernel = cl.Program(context(), group_kernel(f"{pocl.TREE} out[0] = V;")).build(options).k
    options[0] = "-DV=2"
    kernel(queue(), (1,), (1,), given.data, out.data, given.dtype.type(8))
    assert out.get()[0] == 1 and stand_ins(kernel) == [0]


@pytest.mark.parametrize("group", [(1,), (1, 4)])
@pytest.mark.parametrize("is_gone", [False, True])
def test_a_stand_in_has_the_headers_of_the_build(tmp_path, group, is_gone):
    (tmp_path / "v.h").write_text('#pragma once\n#include "w.h"\nconstant int v = W;')
    (tmp_path / "w.h").write_text('#include "v.h"\n#define W 1')
    text = group_kernel(f"{pocl.TREE} out[0] = v;", "#include <v.h>")
    kernel, arguments, out = ready(text, ["-I", str(tmp_path)])
    (tmp_path / "v.h").unlink() if is_gone else (tmp_path / "w.h").write_text("#define W 2")
    with pocl.all_rules():
        kernel(queue(), group, group, *arguments)
    assert out.get()[0] == 1 and stand_ins(kernel) == [len(group) - 1]


@pytest.mark.parametrize(
    ("top", "redefines"),
    [
        ("# /* */ define get_local_id(d) 0", True),
        ("#if defined(get_group_id)\n#endif", True),
        ("// #define get_local_id(d) 0", False),
        ("#define ME get_local_id(0)", False),
    ],
)
def test_which_directives_keep_a_group_from_being_turned(top, redefines):
    from kshim.rules.drivers.support.narrow_groups import may_redefine_queries

    assert may_redefine_queries(top) == redefines


@pytest.mark.parametrize(
    ("top", "attribute"),
    [
        ("typedef __typeof__(get_local_size(0)) extent;", ""),
        ("", "__attribute__((__reqd_work_group_size__(1, 8, 1)))"),
        ("#define GROUP 1, 8, 1", "__attribute__((reqd_work_group_size(GROUP)))"),
    ],
)
def test_other_spellings_are_turned_too(top, attribute):
    kernel, arguments, out = ready(group_kernel(UPDATE, top).replace("kernel", f"kernel {attribute}"))
    with pocl.all_rules():
        kernel(queue(), (1, 8), (1, 8), *arguments)
    assert out.get().tolist() == [1, 9, 1, 1, 1, 1, 1, 1]


@pytest.mark.filterwarnings("ignore:Pre-build attribute access", "error::kshim.KshimWarning")
@pytest.mark.parametrize("is_binary", [True, False])
def test_a_query_that_turning_would_miss_prevents_it(is_binary):
    import pyopencl as cl

    macro = "" if is_binary else "#define get_local_id(d) ((int)get_local_id(d))\n"
    helper = cl.Program(context(), f"{macro}int row(void) {{ return get_local_id(1); }}").compile()
    helper = cl.Program(context(), context().devices, helper.binaries) if is_binary else helper
    caller = cl.Program(context(), group_kernel(f"{pocl.TREE} out[row()] = row();", "int row(void);"))
    kernel, (given, out) = cl.link_program(context(), [helper, caller.compile()]).k, arrays()
    kernel(queue(), (1, 8), (1, 8), given.data, out.data, given.dtype.type(8))
    assert out.get().tolist() == list(range(8))


def test_a_kernel_whose_driver_no_longer_gives_its_program(monkeypatch):
    import pyopencl as cl

    def refuse(*_):
        raise cl.LogicError("clRetainProgram failed")

    ready(GAINS_A_BARRIER)
    kernel, arguments, out = ready(group_kernel("out[0] = n;"))
    get_info = cl.Kernel.get_info
    vars(kernel).pop("_kshim_stand_ins", None)
    monkeypatch.setattr(
        cl.Kernel,
        "get_info",
        lambda self, what: (refuse if what == cl.kernel_info.PROGRAM else get_info)(self, what),
    )
    kernel(queue(), (1,), (1,), *arguments)
    assert out.get()[0] == 8


@pytest.mark.filterwarnings("ignore:Pre-build attribute access")
def test_a_stand_in_has_the_lists_of_the_build():
    import pyopencl as cl

    devices, options, (given, out) = context().devices, [], arrays()
    headers = [("v.h", cl.Program(context(), "#define V 1"))]
    program = cl.Program(context(), group_kernel(f"{pocl.TREE} out[0] = V;", '#include "v.h"'))
    with pocl.all_rules():
        kernel = cl.link_program(context(), [program.compile([], devices, headers)], options).k
        devices[0], headers[0] = None, ("v.h", cl.Program(context(), "#define V 2"))
        options.append("-create-library")
        kernel(queue(), (1,), (1,), given.data, out.data, given.dtype.type(8))
    assert out.get()[0] == 1 and stand_ins(kernel) == [0]


@pytest.mark.parametrize("kind", [str, bytes])
def test_a_kernels_source_is_pickled_as_plain_text(kind):
    with pocl.all_rules():
        source = vars(build(GAINS_A_BARRIER if kind is str else GAINS_A_BARRIER.encode()))["_source"]
    assert pickle.loads(pickle.dumps(source)) == source and type(copy.deepcopy(source)) is kind


ONE, TWO = "#define V 1\n", "#define V 2\n"
ASKS = '#if __has_include("v.h")\n#define V {}\n#else\n#define V {}\n#endif'


@pytest.mark.parametrize(
    ("top", "before", "after"),
    [
        ('#include "s/a.h"', {"s/a.h": "#include <v.h>", "s/v.h": TWO, "v.h": ONE}, {"v.h": TWO}),
        ('#include "link.h"', {"s/a.h": '#include "v.h"', "s/v.h": TWO, "v.h": ONE}, {"s/a.h": TWO}),
        ('#include \\\n"v.h"', {"v.h": ONE}, {"v.h": TWO}),
        (ASKS.format(1, 2), {"v.h": ""}, {"v.h": None}),
        (ASKS.format(2, 1), {}, {"v.h": "\n"}),
    ],
)
def test_a_stand_in_finds_each_header_as_the_build_did(tmp_path, top, before, after):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).unlink() if text is None else (tmp_path / name).write_text(text)

    (tmp_path / "s").mkdir()
    (tmp_path / "link.h").symlink_to(tmp_path / "s/a.h")
    write(before)
    kernel, arguments, out = ready(group_kernel(f"{pocl.TREE} out[0] = V;", top), ["-I", str(tmp_path)])
    write(after)
    with pocl.all_rules():
        kernel(queue(), (1,), (1,), *arguments)
    assert out.get()[0] == 1 and stand_ins(kernel) == [0]


@pytest.mark.filterwarnings("ignore:Pre-build attribute access")
@pytest.mark.parametrize("group", [(1,), (8,)])
def test_a_link_has_the_headers_of_the_compilation(tmp_path, group):
    import pyopencl as cl

    (tmp_path / "v.h").write_text(ONE)
    headers, (given, out) = [("e.h", cl.Program(context(), '#include "v.h"\nvoid wait(void);'))], arrays()
    body = f"{pocl.TREE.replace('WAIT', 'wait();')} out[me] = V;"
    texts = group_kernel(body, '#include "e.h"'), "void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }"
    with pocl.all_rules():
        parts = [cl.Program(context(), one).compile(["-I", str(tmp_path)], None, headers) for one in texts]
        (tmp_path / "v.h").write_text(TWO)
        cl.link_program(context(), parts).k(queue(), group, group, given.data, out.data, given.dtype.type(8))
    assert out.get()[0] == 1
