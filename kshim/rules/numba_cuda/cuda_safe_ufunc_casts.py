"""A CUDA ufunc or gufunc picks a signature to which its operands cast safely.

Trigger: no signature matches the operands exactly, and numba-cuda picks one that would change a value.
For a gufunc it tests each cast in the wrong direction; for a ufunc it fits a scalar to the arrays' type.

Before::

    add(integers, 0.5)    # has signatures for int32 and float64, and adds 0

After::

    add(integers.astype("float64"), 0.5)

This is the signature that NumPy takes. A choice that loses no value of this call stays, and with it the
result's dtype; so does a Python float beside ``float32`` arrays. Where no signature would do, or none writes
the dtype of a given output, the call stays too, with a warning if it drops fractions.

To avoid it: Convert every operand to the type of the signature that you want.
"""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numba import cuda

from kshim.core import journal
from kshim.ir.hints import Array, DType, Func, Launcher
from kshim.rules.numba_cuda.support.arrays import UFUNCS, assign, on_device
from kshim.rules.wrapping import around, holding

ID = "cuda-safe-ufunc-casts"
GROUP = "conformance"
Signature = tuple[Any, ...]
"""The dtypes of the inputs."""

_output_dtype: ContextVar[Any] = ContextVar("output_dtype", default=None)


def _fits(operand: Array, dtype: DType) -> bool:
    """An array goes by its type. A scalar on the host goes by its value, and may be rounded."""
    if operand.ndim or not isinstance(operand, np.ndarray) or operand.dtype.kind not in "biufc":
        return bool(np.can_cast(operand.dtype, dtype))
    if dtype.kind == "c":
        return True
    if operand.imag:
        return False
    with np.errstate(invalid="ignore"):
        return dtype.kind == "f" or bool(operand.real.astype(dtype).item() == operand.item())


def _survives(operand: Array, dtype: DType) -> bool:
    """Whether the cast keeps the values that the operand has. numba-cuda casts only arrays on the host."""
    if _fits(operand, dtype):
        return True
    if not isinstance(operand, np.ndarray) or operand.dtype.kind not in "biufc":
        return False
    with np.errstate(all="ignore"):
        narrowed = _cast(operand, dtype)
        # The way back finds what a comparison of two types would round away.
        both = narrowed, _cast(narrowed, operand.dtype)
        return all(np.array_equal(one, operand, equal_nan=True) for one in both)


def wider(operands: Sequence[Any], picked: Signature, offered: Iterable[Signature]) -> Signature | None:
    """The first signature that holds every operand, unless the picked one does."""
    if all(map(_survives, operands, picked)):
        return None
    for signature in offered:
        if all(map(_fits, operands, signature)):
            journal.fired(ID, f"operands are widened to {', '.join(map(str, signature))}")
            return signature
    for operand, dtype in zip(operands, picked, strict=True):
        if not (_survives(operand, dtype) or np.can_cast(operand.dtype, dtype, "same_kind")):
            journal.problem(ID, f"an operand is cut from {operand.dtype} to {dtype}; add a signature for it")
    return None


def _cast(array: Array, dtype: DType) -> Any:
    if array.dtype == dtype:
        return array
    if isinstance(array, np.ndarray):
        return (array if dtype.kind == "c" else array.real).astype(dtype)
    # The call's stream is not known here, so the copy waits for all work and is finished at once.
    cuda.synchronize()
    copy = cuda.device_array(array.shape, dtype)
    assign(copy, array, 0)
    return copy


def _note_output(self: Launcher, *args: object, original: Func, **options: Any) -> object:
    """numba-cuda chooses a ufunc's signature where it does not see the output."""
    out = options.get("out")
    device = None if out is None else on_device(out)
    with holding(_output_dtype, getattr(out if device is None else device, "dtype", None)):
        return original(self, *args, **options)


def _widen_for_scalars(self: Launcher, *, original: Func) -> None:
    original(self)
    if not self.scalarpos:
        return
    operands = [
        np.asarray(arg) if array is None else array for arg, array in zip(self.args, self.arrays, strict=True)
    ]
    # A kernel is launched unchecked, so it must write the type that a given output has.
    out = _output_dtype.get()
    offered = (signature for signature, (dtype, _) in self.typemap.items() if out is None or out == dtype)
    if signature := wider(operands, self.argtypes, offered):
        self.argtypes = signature
        self.arrays = [
            None if array is None else _cast(array, dtype)
            for array, dtype in zip(self.arrays, signature, strict=True)
        ]


def _widen_for_arrays(self: Launcher, inputs: list[Any], outs: Sequence[Any], *, original: Func) -> object:
    plan = original(self, inputs, outs)
    if plan[0] == tuple([operand.dtype for operand in inputs]):
        return plan
    offered = (
        signature
        for signature, (dtypes, _) in self.kernelmap.items()
        if all(out is None or out.dtype == dtype for out, dtype in zip(outs, dtypes, strict=True))
    )
    if signature := wider(inputs, plan[0], offered):
        inputs[:] = map(_cast, inputs, signature)
        return original(self, inputs, outs)
    return plan


CURES = (
    around(f"{UFUNCS}:CUDAUFuncDispatcher.__call__", _note_output, ("self", "args")),
    around(f"{UFUNCS}:CUDAUFuncMechanism._resolve_signature", _widen_for_scalars),
    around(f"{UFUNCS}:CUDAGeneralizedUFunc._schedule", _widen_for_arrays),
)
