from types import SimpleNamespace

import pytest

import kshim
from kshim import journal
from tests.rules.drivers.kernel_text import context

pytestmark = [pytest.mark.host("pyopencl"), pytest.mark.filterwarnings("ignore:Pre-build attribute access")]
cl = pytest.importorskip("pyopencl")

RULE = "volatile-loop-flags"
SOURCE = """kernel void search(global int *a, int n) {
  int seen = 0;
#ifndef PLAIN
  for (int i = 0; i < n; ++i) if (a[i]) seen = 1;
#endif
  if (seen) a[0] = 0;
}
"""
CURED = SOURCE.replace("int seen", "volatile int seen")


@pytest.fixture
def forced():
    with kshim.configured(enable=RULE), journal.listening() as events:
        yield events


def given(program):
    """The source as the driver has it. PyOpenCL's own cache appends a line."""
    return program.get_info(cl.program_info.SOURCE)[: len(CURED)].strip()


def test_with_no_rule_due_nothing_is_parsed_or_changed(python):
    done = python(f"""
        import sys, kshim, pyopencl as cl
        program = cl.Program(cl.create_some_context(interactive=False), {SOURCE!r}).build()
        assert vars(program)["_source"] == {SOURCE!r} and not kshim.events()
        assert not [name for name in sys.modules if name.startswith(("clang", "kshim.ir.opencl"))]
    """)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("source", [SOURCE, SOURCE.encode()], ids=["str", "bytes"])
def test_build(forced, source):
    assert given(cl.Program(context(), source).build()) == CURED.strip()
    assert [(event.rule, event.action, event.kernel) for event in forced] == [(RULE, "fired", "search")]


def test_each_build_starts_from_the_users_source_and_options(forced):
    program = cl.Program(context(), SOURCE)
    assert program.num_devices
    assert given(program.build(options="-w")) == CURED.strip()
    assert given(program.build(["-D", "PLAIN"])) == SOURCE.strip()


def test_compile_with_embedded_headers(forced):
    header = cl.Program(context(), SOURCE)
    program = cl.Program(context(), '#include "search.h"\n').compile(headers=[("search.h", header)])
    assert CURED in program.get_info(cl.program_info.SOURCE)
    assert cl.link_program(context(), [program]).search.num_args == 2


def test_a_rule_can_be_held_to_one_kernel():
    text = "kernel void first() {}\n" + SOURCE
    for glob, fires in (("search", True), ("other", False)):
        with kshim.configured(enable=f"{RULE}@{glob}"):
            assert ("volatile" in vars(cl.Program(context(), text).build())["_source"]) is fires


def test_source_that_does_not_parse_gets_the_drivers_own_error(forced):
    program = cl.Program(context(), SOURCE + "oops")
    with pytest.warns(kshim.KshimWarning, match="line 8"), pytest.raises(cl.RuntimeError, match=":8:"):
        program.build()
    assert vars(program)["_source"] == SOURCE + "oops"


def test_the_drivers_messages_keep_their_line_numbers():
    text = "kernel void k(global float3 *a) {\na[0] = native_exp2(a[1]);\n#warning here\n}"
    with kshim.configured(enable="split-vec3-math"), pytest.warns(cl.CompilerWarning):
        program = cl.Program(context(), text).build()
    assert "kshim_native_exp2" in vars(program)["_source"]
    assert ":3:2:" in program.get_build_info(context().devices[0], cl.program_build_info.LOG)


def test_binaries_pass_through_and_the_journal_says_so(forced):
    binaries = cl.Program(context(), "kernel void k() {}").build().binaries
    assert cl.Program(context(), context().devices, binaries).build().k.num_args == 0
    assert [(event.action, "binaries or SPIR-V" in event.detail) for event in forced] == [("note", True)]


@pytest.mark.parametrize(("platform", "due"), [("clvk", [RULE]), ("Portable Computing Language", [])])
def test_the_gate_goes_by_the_devices_platform(platform, due):
    from kshim.hooks import pipeline
    from kshim.hooks.pyopencl import device_stack

    class Device:
        """With the strings that clvk's source reports."""

        name, vendor, vendor_id, type = "llvmpipe", "Unknown vendor", 0x8086, cl.device_type.GPU
        driver_version = "3.0 CLVK on Vulkan v1.3.230 driver 1"

    Device.platform = SimpleNamespace(name=platform, version="OpenCL 3.0 clvk")
    stack = device_stack(Device())
    assert (stack.versions["opencl"], stack.versions["driver"]) == ("3.0", "3.0")
    assert [decision.rule for decision in pipeline.due(stack)] == due
