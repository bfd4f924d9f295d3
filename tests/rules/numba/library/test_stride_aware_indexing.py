from types import ModuleType

import numpy as np
import pytest

import kshim
from tests.harm import right
from tests.rules.views import random_shape, random_view

numba = pytest.importorskip("numba")

from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def running(x, out):
    total = x[0] - x[0]
    for i in range(len(x)):
        total += x[i]
        out[i] = total


def scaled(m, factor, v, out, total):
    total[0] = 0
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            out[i, j] = factor * m[i, j] + v[j]
            total[0] += v[j]


@pytest.mark.parametrize("target", ["cpu", "parallel"])
@pytest.mark.parametrize("dtype", ["int16", "complex128"])
def test_gufunc_follows_random_views(target, dtype):
    gufunc = numba.guvectorize([f"void({dtype}[::1], {dtype}[::1])"], "(n)->(n)", target=target)(running)
    rng = np.random.default_rng(1)
    for _ in range(200):
        shape = random_shape(rng)
        x, out = random_view(rng, shape, dtype), random_view(rng, shape, dtype)
        want = out.base.copy()
        out.of(want)[...] = np.cumsum(x.host, axis=-1)
        gufunc(x.host, out.host)
        np.testing.assert_array_equal(out.base, want)
        np.testing.assert_array_equal(gufunc(x.host), out.of(want))


def test_gufunc_with_two_dimensional_cores_scalars_and_broadcasting():
    declared = "void(f8[::1, :], f8, f8[::1], f8[:, ::1], f8[::1])"
    gufunc = numba.guvectorize([declared], "(m,n),(),(n)->(m,n),()")(scaled)
    rng = np.random.default_rng(2)
    for _ in range(200):
        shape = random_shape(rng, (2, 3, 4))
        m, v = random_view(rng, shape).host, random_view(rng, shape[-1:]).host
        out, total = gufunc(m, 3.0, v)
        np.testing.assert_array_equal(out, 3 * m + v)
        np.testing.assert_array_equal(total, np.full(shape[:-2], shape[-2] * v.sum()))


def test_gufunc_writes_back_to_inputs_and_keeps_outputs_it_skips():
    @numba.guvectorize(["void(f8[::1], f8[::1])"], "(n)->(n)", writable_args=(0,))
    def move_first(x, out):
        out[0] = x[1]
        x[1] = -1

    x, out = np.arange(6.0), np.full(6, 9.0)
    move_first(x[::2], out[::-2])
    assert x.tolist() == [0, 1, -1, 3, 4, 5]
    assert out.tolist() == [9, 9, 9, 9, 9, 2]


def test_gufunc_reads_read_only_memory_and_empty_operands(tmp_path):
    gufunc = numba.guvectorize(["void(f8[::1], f8[::1])"], "(n)->(n)")(running)
    np.save(tmp_path / "x.npy", np.arange(8.0))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert gufunc(mapped[::2]).tolist() == [0, 2, 6, 12]
    assert gufunc(np.broadcast_to(2.0, (2, 3))).tolist() == [[2, 4, 6]] * 2
    assert gufunc(np.zeros((0, 6))[:, ::2]).shape == (0, 3)


def test_gufunc_error_reaches_the_caller():
    @numba.guvectorize(["void(f8[::1], f8[::1])"], "(n)->(n)")
    def refuse(x, out):
        if x[1] == 2:
            raise ValueError("two")
        out[0] = 1

    rows, out = np.zeros((50_000, 4)), np.zeros((50_000, 2))
    rows[20_000, 2] = 2
    with pytest.raises(ValueError, match="two"):
        refuse(rows[:, ::2], out)
    assert out[:20_000, 0].all() and not out[20_000:].any()


def test_gufunc_packs_a_long_loop_in_chunks():
    @numba.guvectorize(["void(f8[::1], f8[::1], u8[::1])"], "(n)->(),()")
    def second_and_address(x, second, address):
        second[0], address[0] = x[1], x.ctypes.data

    windows = np.lib.stride_tricks.sliding_window_view(np.arange(4000.0)[::2], 1000)
    seconds, addresses = second_and_address(windows)
    np.testing.assert_array_equal(seconds, windows[:, 1])
    # Rounds that are packed together lie one after the other.
    gaps = np.flatnonzero(np.diff(addresses) != windows[0].nbytes)
    assert len(gaps) > 8


def test_gufunc_declared_with_any_layout_is_untouched():
    @numba.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)")
    def any_layout(x, out):
        out[0] = x[1]

    assert any_layout(np.arange(6.0)[::2])[0] == 2
    assert not [event for event in kshim.events() if "any_layout" in str(event.kernel)]


def test_contiguous_gufunc_keeps_its_vectorised_kernel():
    @numba.guvectorize(["void(f4[::1], f4[::1])"], "(n)->(n)")
    def twice(x, out):
        for i in range(len(x)):
            out[i] = x[i] + x[i]

    from numba.np.ufunc.wrappers import build_gufunc_wrapper

    builder = twice.gufunc_builder
    (compiled,) = builder.nb_func.overloads.values()
    loop = build_gufunc_wrapper(builder.py_func, compiled, builder.sin, builder.sout, False, False)
    guarded = str(loop.library.get_function(loop.name))
    assert ".strided" in guarded
    assert "malloc" not in guarded
    assert " x float>" in compiled.library.get_llvm_str()


def test_gufunc_called_from_compiled_code():
    if not hasattr(numba.np.ufunc.gufunc, "make_gufunc_kernel"):
        pytest.skip("this Numba cannot call a gufunc from compiled code")
    gufunc = numba.guvectorize(["void(f8[::1], f8[::1])"], "(n)->(n)")(running)
    call = numba.njit(lambda x, out: gufunc(x, out))
    frozen = np.arange(8.0)
    frozen.flags.writeable = False
    for x in frozen[::2], np.arange(6.0).reshape(2, 3).T, np.arange(6.0).reshape(2, 3):
        out = np.zeros((*x.shape, 2))
        call(x, out[..., 0])
        np.testing.assert_array_equal(out[..., 0], np.cumsum(x, axis=-1))
        assert not out[..., 1].any()


def reshape_and_write(a, shape):
    b = a.reshape(shape)
    doubled = b * 2
    b[-1] = -1
    return doubled, b.sum(), b.copy()


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_reshape_is_numpys_view_or_copy(rank):
    compiled = numba.njit(reshape_and_write)
    rng = np.random.default_rng(rank)
    for _ in range(150):
        view = random_view(rng, tuple(rng.choice([1, 2, 4, 6], 2)))
        shape, left = [], view.host.size
        for _ in range(rank - 1):
            shape.append(int(rng.choice([n for n in range(1, left + 1) if left % n == 0])))
            left //= shape[-1]
        mirror = view.base.copy(order="K")
        want = reshape_and_write(view.of(mirror), (*shape, -1))
        for got, expected in zip(compiled(view.host, (*shape, -1)), want, strict=True):
            np.testing.assert_array_equal(got, expected)
        np.testing.assert_array_equal(view.base, mirror)


@pytest.mark.parametrize(
    "program",
    [
        lambda a: np.reshape(a.T, (2, 3, 2)) + 1,
        lambda a: a.T.reshape(2, 3, 2).reshape(3, 4) + 1,
        lambda a: np.asfortranarray(a)[:, 1].reshape(1, 2) + 1,
        lambda a: np.asfortranarray(a.ravel()).reshape(3, 4)[1] + 1,
        lambda a: a.T.reshape(12) + 1,
        lambda a: a[:0].T.reshape(0, 3) + 1,
    ],
)
def test_reshape_of_arrays_made_inside(program):
    a = np.arange(12.0).reshape(2, 6)
    np.testing.assert_array_equal(numba.njit(program)(a), program(a))


def test_reshape_to_another_size_is_still_an_error():
    with pytest.raises(ValueError, match="total size"):
        numba.njit(lambda a: a.T.reshape(5, 2))(np.zeros((2, 6)))


def test_reshape_frees_its_copy(python):
    code = """
import kshim, numba, numpy as np
from numba.core.runtime import rtsys
total = numba.njit(lambda a: a.T.reshape(3, 4).sum() + a.T.reshape(2, 3, 2).sum())
assert total(np.ones((2, 6))) == 24
stats = rtsys.get_allocation_stats()
print(stats.alloc > 0, stats.alloc - stats.free)
"""
    assert python(code, NUMBA_NRT_STATS="1").stdout.split() == ["True", "0"]


@pytest.mark.parametrize("out", [None, "C", "F", "A"])
@pytest.mark.parametrize("given", "CFA")
def test_a_stencils_result_is_read_in_its_own_layout(given, out):
    def laid_out(array, layout):
        return array.repeat(2, axis=1)[:, ::2] if layout == "A" else array.copy(layout)

    difference = numba.stencil(lambda a: a[1, 0] - a[-1, 0])
    a, want = laid_out(np.arange(18.0).reshape(6, 3) ** 2, given), np.zeros((6, 3))
    want[1:-1] = a[2:] - a[:-2]
    if out:
        got = numba.njit(lambda a, o: difference(a, out=o)[2, 1])(a, laid_out(np.zeros((6, 3)), out))
    else:
        got = numba.njit(lambda a: difference(a)[2, 1])(a)
    assert got == want[2, 1]


@numba.njit
def folded(a):
    return a.reshape(2, 3, 2)


@numba.njit
def number(b):
    b[0, 1] = np.arange(2.0)
    return b[1, 0, 1]


def reads(a):
    b = folded(a)
    rows = [row[1, 0] for row in b]
    return b[:, :, 1].sum(), b.T[1, 2, 0], b.flat[3], b.sum(axis=0), np.concatenate((b, b)), b.ravel(), rows


@numba.extending.register_jitable
def doubled(b):
    return b * 2


def test_helpers_follow_the_strides_and_keep_their_signatures():
    corner = numba.njit("f8(f8[::1, :, :])")(lambda b: b[0, 1, 0])

    @numba.njit
    def kernel(a):
        b = a.reshape(2, 3, 2)
        maybe = b if len(a) else None
        return doubled(b), corner(doubled(b)), maybe.sum()

    a = np.arange(12.0).reshape(2, 6).T
    b = a.reshape(2, 3, 2)
    np.testing.assert_equal(kernel(a), (2 * b, 2 * b[0, 1, 0], 66))
    assert len(corner.signatures) == 1


def writes(a):
    b = np.reshape(a, (2, 3, 2))
    b += b[::-1]
    b[1, :, 0] = -1
    b.flat[3] = 20
    np.split(b, 2, 2)[1][0, 2] = 30
    for i, row in enumerate(b.T):
        row[1, 0] += i
    frames = [b]
    frames[0][1, 1, 1] = 40
    np.multiply(b, np.arange(2.0), b)[0, 0, 1] = 7
    return number(b), b


def in_threads(a):
    b = a.reshape(2, 3, 2)
    for i in numba.prange(2):
        b[i, 1, 0] += b[i, 2, 1] + a.reshape(2, 3, 2)[i, 0, 1]
    return b + 1


@pytest.mark.parametrize("kernel", [reads, writes, in_threads])
def test_each_use_of_a_reshaped_fortran_array(kernel):
    same(kernel, (np.arange(12.0).reshape(2, 6).T,), parallel=kernel is in_threads)


def test_a_reshaped_fortran_array_that_is_read_only():
    a = np.arange(12.0).reshape(2, 6).T
    a.flags.writeable = False
    np.testing.assert_array_equal(numba.njit(lambda a: a.reshape(2, 3, 2) + 1)(a), a.reshape(2, 3, 2) + 1)


FORTRAN = np.random.default_rng(0).normal(size=(20, 60)).T


@right((FORTRAN,))
def test_a_view_that_is_returned_or_added_up(a):
    b = a.reshape(2, 30, 20)
    return b, b.mean(), a.reshape(60, 20, 1) * 2


@right.script(callers=False)
def test_explicit_signatures_and_strided_operands_that_did_no_harm():
    shifted = numba.stencil(lambda a: a[1, 0])
    kept = numba.njit("f8[::1, :](f8[::1, :])")(lambda a: shifted(a.reshape(a.shape)))
    first = numba.guvectorize(["void(f8[::1], f8[::1])"], "(n)->()")(lambda x, out: out.fill(x[0]))
    return lambda: (kept(FORTRAN), first(FORTRAN))


@right((FORTRAN,), callers=False)
def test_a_view_that_is_yielded(a):
    b = a.reshape(2, 30, 20)
    if str(b.ndim):
        yield b


@numba.njit
def scaled_and_moved(view, base):
    view *= 2
    base += 1
    return view


@right((np.ones((4, 3), order="F"),), callers=False)
def test_helpers_lists_and_views_share_the_arrays_memory(a):
    b = scaled_and_moved(a.reshape(2, 2, 3), a)
    frames, (first, _), same_array = [b], b, b
    np.flip(b)[0, 0, 0] = 3.0
    b *= 3
    return frames[0], first.min(), same_array is b


@numba.njit
def squares(b):
    return (b * b).mean()


@right((FORTRAN,), callers=False, allocates="np.round reads a copy")
def test_totals_of_arithmetic_keep_their_rounding(a):
    b = a.reshape(2, 30, 20)
    return np.sum(b * b), squares(b), np.round(b, 3).mean()


@numba.njit
def corners(b):
    yield b[0, 1, 0]


@right((np.zeros((4, 3), order="F"),), callers=False, fires=False)
def test_a_write_is_seen_by_code_that_believes_the_type(a):
    b = np.zeros_like(a).reshape(2, 2, 3)
    b[0, 1, 0] = 5
    return next(corners(b))


@right.script(callers=False)
def test_a_helper_keeps_the_constants_that_it_was_compiled_with():
    gain = 2.0
    scaled_corner = numba.njit("f8(f8[::1, :])")(lambda m: m[0, 1] * gain)
    gain = 3.0
    kernel = numba.njit(lambda a: scaled_corner(a.reshape(a.shape)) + a.reshape(a.shape)[1, 0])
    return lambda: kernel(FORTRAN)


def test_large_records_are_packed_by_code_of_the_usual_size(monkeypatch):
    from numba.core.codegen import CPUCodeLibrary

    frame, texts, add = np.dtype([("id", "i8"), ("pixels", "f8", (500,))]), [], CPUCodeLibrary.add_ir_module
    monkeypatch.setattr(
        CPUCodeLibrary, "add_ir_module", lambda *args: (texts.append(str(args[1])), add(*args))
    )

    @numba.guvectorize([(numba.from_dtype(frame)[::1], numba.int64[:])], "(n)->()")
    def renumber(frames, out):
        out[0] = frames[1]["id"]
        frames[1]["pixels"][499] = 7

    frames = np.zeros(4, frame)
    frames["id"] = range(4)
    assert renumber(frames[::2]) == 2
    assert frames["pixels"][:, 499].tolist() == [0, 0, 7, 0]
    assert not any(f"i{8 * frame.itemsize}" in text for text in texts)


@right((np.ones((4, 3), order="F"), np.ones(5)), callers=False)
def test_a_shape_error_that_is_caught(a, other):
    b = a.reshape(2, 2, 3)
    try:
        first = (b + other)[0, 0, 0]
    except Exception:
        first = -1.0
    return first, b[0, 1, 0], other[0]


@right.script(callers=False)
def test_a_helper_keeps_an_array_and_a_modules_attribute_as_they_were():
    gains, site = np.ones(1), ModuleType("site_settings")
    site.gain = 1.0
    by_array = numba.njit("f8(f8[::1, :])")(lambda m: m[0, 1] * gains[0])
    by_module = numba.njit("f8(f8[::1, :])")(lambda m: m[0, 1] * site.gain)
    gains[0] = site.gain = 3.0

    @numba.njit
    def kernel(a):
        b = a.reshape(a.shape)
        return by_array(b), by_module(b), b[1, 0]

    return lambda: kernel(FORTRAN)


GAIN = 2.0


def gained(m):
    return m[0, 1] * GAIN


def test_a_helper_from_the_cache_keeps_its_constants(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    _, loaded = (numba.njit("f8(f8[::1, :])", cache=True)(gained) for _ in range(2))
    assert loaded.stats.cache_hits
    monkeypatch.setitem(globals(), "GAIN", 3.0)
    assert numba.njit(lambda a: loaded(a.reshape(a.shape)))(FORTRAN) == 2 * FORTRAN[0, 1]


test_the_advice = advice(
    "numba/reshape_fortran__transposed_split", ("a.T.reshape", "np.ascontiguousarray(a.T).reshape")
)
