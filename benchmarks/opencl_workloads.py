"""Real OpenCL work from other projects. Each function sets one job up, and returns what runs it."""

from collections.abc import Callable
from typing import Any

import numpy as np

Job = Callable[[], Any]


def _random(*shape: int, dtype: type = np.float32) -> np.ndarray:
    return (np.random.default_rng(0).random(shape) * 1000).astype(dtype)


def _queue() -> Any:
    import pyopencl as cl

    return cl.CommandQueue(cl.create_some_context(interactive=False))


def pyopencl_arrays() -> Job:
    import pyopencl.array as cla
    from pyopencl import clmath

    queue = _queue()
    x = cla.to_device(queue, _random(1 << 20))
    z = x.astype(np.complex64)
    return lambda: [one.get() for one in (cla.dot(x, x), cla.max(clmath.sin(x) + x), cla.sum(z * z))]


def pyopencl_algorithms() -> Job:
    import pyopencl.array as cla
    from pyopencl.algorithm import RadixSort, copy_if

    queue = _queue()
    x = cla.to_device(queue, _random(1 << 18, dtype=np.int32))
    sort = RadixSort(queue.context, "int *a", key_expr="a[i]", sort_arg_names=["a"])

    def run() -> Any:
        kept, count, _ = copy_if(x, "ary[i] > 500")
        return cla.cumsum(x).get(), kept.get()[: count.get()], sort(x, key_bits=10)[0][0].get()

    return run


def _integrator() -> Any:
    from pyFAI.detectors import Detector
    from pyFAI.integrator.azimuthal import AzimuthalIntegrator

    detector = Detector(1e-4, 1e-4, max_shape=(512, 512))
    return AzimuthalIntegrator(dist=0.1, poni1=0.02, poni2=0.02, detector=detector, wavelength=1e-10)


def pyfai_integrate() -> Job:
    integrator, image = _integrator(), _random(512, 512)
    methods = [("bbox", matrix, "opencl", (0, 0)) for matrix in ("csr", "lut")]
    return lambda: [
        integrator.integrate1d(image, 500, method=one, error_model="poisson")[:] for one in methods
    ]


def pyfai_filter() -> Job:
    integrator, image, method = _integrator(), _random(512, 512), ("no", "csr", "opencl", (0, 0))
    return lambda: integrator.sigma_clip(image, 300, method=method, error_model="azimuthal")[:]


def silx_images() -> Job:
    from silx.opencl.convolution import Convolution
    from silx.opencl.medfilt import MedianFilter2D
    from silx.opencl.statistics import Statistics

    image, context = _random(256, 256), _queue().context
    median, statistics = (
        MedianFilter2D(image.shape, (5, 5), ctx=context),
        Statistics(template=image, ctx=context),
    )
    convolution = Convolution(image.shape, _random(9), ctx=context, extra_options={"dont_use_textures": True})
    return lambda: [median.medfilt2d(image), np.array(statistics(image)), convolution(image)]


def silx_tomography() -> Job:
    from silx.opencl.backprojection import Backprojection
    from silx.opencl.codec.byte_offset import ByteOffset

    sinogram, context = _random(128, 128), _queue().context
    projection = Backprojection(sinogram.shape, ctx=context, extra_options={"use_textures": False})
    codec, counts = ByteOffset(ctx=context), _random(1 << 18, dtype=np.int32)
    return lambda: [projection.backprojection(sinogram).copy(), codec.encode(counts).get()]


def _reikna(computation: Any, *inputs: np.ndarray) -> Job:
    from reikna.cluda import ocl_api

    thread = ocl_api().Thread(_queue())
    compiled = computation.compile(thread)
    output, given = thread.empty_like(compiled.parameter.output), [thread.to_device(one) for one in inputs]
    return lambda: (compiled(output, *given), output.get())[1]


def reikna_fft() -> Job:
    from reikna.fft import FFT

    data = _random(256, 1024, dtype=np.complex64)
    return _reikna(FFT(data), data)


def reikna_algorithms() -> Job:
    from reikna.algorithms import Reduce, Scan, Transpose, predicate_sum
    from reikna.linalg import MatrixMul

    data, plus = _random(256, 256), predicate_sum(np.float32)
    jobs = [_reikna(one, data) for one in (Reduce(data, plus), Scan(data, plus), Transpose(data))]
    jobs.append(_reikna(MatrixMul(data, data), data, data))
    return lambda: [job() for job in jobs]


def loopy_kernels() -> Job:
    import loopy as lp

    queue, data = _queue(), _random(250, 250)
    instructions = ("c[i, j] = sum(k, a[i, k] * b[k, j])", "c[i, j] = a[i, j] + a[i + 1, j] + a[i, j + 1]")
    domains = ("{[i, j, k]: 0 <= i, j, k < n}", "{[i, j]: 0 <= i, j < n}")
    product, stencil = (
        lp.make_kernel(*one, lang_version=(2018, 2)) for one in zip(domains, instructions, strict=True)
    )

    def tiled(kernel: Any) -> Any:
        kernel = lp.split_iname(kernel, "i", 16, outer_tag="g.0", inner_tag="l.1")
        return lp.split_iname(kernel, "j", 16, outer_tag="g.1", inner_tag="l.0")

    product = lp.split_iname(tiled(product), "k", 16)
    for name, inner in (("a", ["k_inner", "i_inner"]), ("b", ["j_inner", "k_inner"])):
        product = lp.add_prefetch(
            product, name, inner, fetch_outer_inames="i_outer, j_outer, k_outer", default_tag="l.auto"
        )
    stencil = lp.add_prefetch(
        tiled(stencil), "a", ["i_inner", "j_inner"], fetch_bounding_box=True, default_tag="l.auto"
    )
    multiply, smooth = product.executor(queue.context), stencil.executor(queue.context)
    large = _random(1001, 1001)
    return lambda: [multiply(queue, a=data, b=data)[1], smooth(queue, a=large)[1]]


def _fft_answer() -> Any:
    return np.fft.fftn(_random(256, 1024, dtype=np.complex64))


def _algorithms_answer() -> Any:
    data = _random(256, 256)
    return [data.sum(), data.cumsum().reshape(data.shape), data.T, data @ data]


ANSWERS = {"reikna_fft": _fft_answer, "reikna_algorithms": _algorithms_answer}
"""NumPy's results, for the jobs that some PoCL gets wrong."""

WORKLOADS = {
    one.__name__: one
    for one in (
        *(pyopencl_arrays, pyopencl_algorithms, pyfai_integrate, pyfai_filter, silx_images, silx_tomography),
        *(reikna_fft, reikna_algorithms, loopy_kernels),
    )
}
