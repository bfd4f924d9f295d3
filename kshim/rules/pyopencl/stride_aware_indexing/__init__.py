"""On PyOpenCL, array operations follow each operand's real strides.

Trigger: the operands or the result of an element-wise kernel, reduction or scan differ in order, or one is
a stepped or reversed view.

Before::

    for (i = 0; i < n; ++i)                 /* x in C order, y in Fortran order */
        z[i] = x[i] + y[i];

After::

    for (i = 0; i < n; ++i)
        packed[i] = y[(i / columns) * y_stride0 + (i % columns) * y_stride1];
    for (i = 0; i < n; ++i)
        z[i] = x[i] + packed[i];

The host's own kernel still does the arithmetic: only the place where each element is found changes, and
only for operands whose strides differ from what the kernel assumes. A kernel of your own that works out
indices itself may allow for the strides, so it is left as it is, with a note in the journal.

To avoid it: Make the array contiguous in C order first, with `np.ascontiguousarray`, and upload such arrays
to a device.
"""

from kshim.core.cures import Patch
from kshim.rules.pyopencl.stride_aware_indexing import arrays, kernels, transfers, views
from kshim.rules.wrapping import around

ID = "stride-aware-indexing"
GROUP = "miscompilation"

# PyOpenCL's launchers for its own element-wise kernels. Their parameter names vary between releases.
_METHOD_LAUNCHERS = """
    _abs _array_binop _array_comparison _axpbyz _axpbz _conj _div _elwise_multiply _fill _imag _pow_array
    _pow_scalar _rdiv_scalar _real _reverse _rpow_scalar _scalar_binop _scalar_comparison _unop
"""
_FUNCTION_LAUNCHERS = "_diff _if_positive _minimum_maximum_backend"
_MATH_LAUNCHER_OUTPUTS = {
    **dict.fromkeys(("_atan2", "_atan2pi", "_bessel_jn", "_bessel_yn", "_fmod", "_ldexp"), 1),
    **dict.fromkeys(("_frexp", "_hankel_01", "_modf"), 2),
}
_UNARY_MATH = """
    acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp10 exp2
    expm1 fabs floor ilogb lgamma log log10 log1p log2 logb nan rint round sin sinh sinpi sqrt tan tanh
    tanpi tgamma trunc
"""


def _in_c_order(name: str, *params: str, written: str = "", any_shared_order: bool = False) -> Patch:
    wrap = arrays.in_c_order(name.lstrip("_"), written, any_shared_order=any_shared_order)
    return Patch(f"pyopencl.array:{name}", params, wrap)


CURES = (
    *(Patch(f"pyopencl.array:Array.{n}", None, arrays.elementwise(n[1:])) for n in _METHOD_LAUNCHERS.split()),
    *(Patch(f"pyopencl.array:{n}", None, arrays.elementwise(n[1:])) for n in _FUNCTION_LAUNCHERS.split()),
    *(
        Patch(f"pyopencl.clmath:{n}", None, arrays.elementwise(n[1:], k))
        for n, k in _MATH_LAUNCHER_OUTPUTS.items()
    ),
    *(around(f"pyopencl.clmath:{n}", arrays.unary_math, name=n) for n in _UNARY_MATH.split()),
    Patch("pyopencl.array:Array._copy", ("dest", "src"), arrays.assignment),
    around("pyopencl.array:Array._new_like_me", views.new_like_me),
    around("pyopencl.array:Array._new_with_changes", views.new_with_changes, ("self", "data", "offset")),
    around("pyopencl.array:Array._get", transfers.get_to_host),
    around("pyopencl.array:Array.set", transfers.set_from_host),
    around("pyopencl.array:Array.copy", views.copy, ("self", "queue")),
    around("pyopencl.array:Array.reshape", views.reshape, ("self", "shape")),
    around("pyopencl.array:Array.view", views.view),
    around("pyopencl.array:Array.map_to_host", transfers.map_to_host, ("self", "queue")),
    around("pyopencl.array:Array.__getitem__", views.getitem),
    around("pyopencl.array:Array.setitem", views.setitem),
    around("pyopencl.array:to_device", transfers.to_device),
    around("pyopencl.array:zeros_like", views.zeros_like),
    around("pyopencl.array:stack", arrays.stack),
    around("pyopencl.array:if_positive", arrays.if_positive),
    _in_c_order("take", "a", "indices", "out", written="out"),
    _in_c_order("multi_put", "arrays", "dest_indices", written="out"),
    _in_c_order("multi_take_put", "arrays", "dest_indices", "src_indices", written="out"),
    _in_c_order("_logical_op", "x1", "x2", "out", written="out", any_shared_order=True),
    _in_c_order("logical_not", "x", "out", written="out", any_shared_order=True),
    *(
        Patch(f"pyopencl.array:{n}", ("a", "b"), arrays.dot(n, any_shared_order=True))
        for n in ("dot", "vdot")
    ),
    Patch(
        "pyopencl.array:subset_dot", ("subset", "a", "b"), arrays.dot("subset_dot", any_shared_order=False)
    ),
    _in_c_order("subset_min", "subset", "a"),
    _in_c_order("subset_max", "subset", "a"),
    around(
        "pyopencl.clrandom:Random123GeneratorBase._fill", arrays.random_fill, ("self", "distribution", "ary")
    ),
    around("pyopencl.elementwise:ElementwiseKernel.__call__", kernels.elementwise, ("self", "args")),
    around("pyopencl.reduction:ReductionKernel.__call__", kernels.reduction, ("self", "args")),
    around("pyopencl.scan:GenericScanKernel.__call__", kernels.scan, ("self", "args")),
    around("pyopencl.scan:GenericDebugScanKernel.__call__", kernels.scan, ("self", "args")),
    around("pyopencl.scan:_LegacyScanKernelBase.__call__", kernels.simple_scan),
)
