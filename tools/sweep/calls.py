"""The expressions that are compared. `values.py` says what their variables range over."""

import ast
import re
from typing import Any

import numpy as np

from tools.sweep import registries, values

FORMS = {
    "{}(m)": """np.all np.any np.amax np.amin np.argmax np.argmin np.argwhere np.average np.count_nonzero
        np.cumprod np.cumsum np.flatnonzero np.flip np.fliplr np.flipud np.max np.min np.mean np.median
        np.nanargmax np.nanargmin np.nancumprod np.nancumsum np.nanmax np.nanmin np.nanmean np.nanmedian
        np.nanprod np.nanstd np.nansum np.nanvar np.nonzero np.prod np.ptp np.ravel np.std np.sum np.var
        np.unique np.sort np.copy np.transpose np.shape np.size np.real np.imag np.iscomplex np.isreal
        np.iscomplexobj np.isrealobj np.isneginf np.isposinf np.nan_to_num np.sinc np.ones_like np.zeros_like
        np.atleast_1d np.atleast_3d np.asarray np.ascontiguousarray np.asfortranarray np.asfarray np.where
        np.ediff1d np.trapz np.trapezoid np.unwrap np.cov np.corrcoef np.ndim np.array len""",
    "{}(v)": """np.atleast_2d np.bincount np.roots np.trim_zeros np.cov np.corrcoef np.linalg.norm np.sort
        np.asarray_chkfinite np.polynomial.polynomial.polyder np.polynomial.polynomial.polyint
        min max sum sorted list any all""",
    "{}(x)": "abs bool int float complex round hash str repr np.isscalar np.sinc np.angle np.nan_to_num",
    "{}(x, y)": """min max divmod pow complex np.isclose math.atan2 math.copysign math.hypot math.pow math.gcd
        math.nextafter math.fmod cmath.rect""",
    "{}(count)": "np.bartlett np.blackman np.hamming np.hanning np.identity np.ones np.zeros",
    "{}(m, k)": """np.diag np.diagflat np.diff np.roll np.rot90 np.trace np.tril np.triu np.tril_indices_from
        np.triu_indices_from np.round np.around np.round_ np.take np.delete np.repeat""",
    "{}(v, k)": "np.diag np.array_split np.split np.tril",
    "{}(m, axis)": "np.argmax np.argmin np.nanargmax np.nanargmin np.count_nonzero np.expand_dims np.cumsum",
    "{}(t, count)": "np.dsplit np.hsplit np.vsplit",
    "{}(m, q)": "np.quantile np.nanquantile",
    "{}(v, 100 * q)": "np.percentile np.nanpercentile",
    "{}(v, w)": """np.append np.convolve np.correlate np.cross np.dot np.vdot np.outer np.intersect1d
        np.union1d np.setdiff1d np.setxor1d np.isin np.in1d np.isclose np.cov np.corrcoef np.trapezoid
        np.trapz np.polynomial.polynomial.polyadd np.polynomial.polynomial.polysub
        np.polynomial.polynomial.polymul np.polynomial.polynomial.polydiv np.polynomial.polynomial.polyval""",
    "{}(m, n)": "np.allclose np.isclose np.array_equal np.kron np.dot np.broadcast_arrays",
    "{}((m, n))": "np.column_stack np.dstack np.hstack np.vstack np.row_stack",
    "{}((m, n), axis)": "np.concatenate np.stack",
    "{}(x, y, count)": "np.linspace np.logspace np.geomspace",
    "{}(count, k, j)": "np.tri np.eye np.tril_indices np.triu_indices",
    "{}(square)": """np.linalg.cholesky np.linalg.cond np.linalg.det np.linalg.eigvalsh np.linalg.inv
        np.linalg.matrix_rank np.linalg.pinv np.linalg.slogdet""",
    "m{}": ".T .real .imag .shape .size .ndim .itemsize .nbytes",
    "m{}()": """.all .any .argmax .argmin .conj .conjugate .copy .cumprod .cumsum .flatten .item .max .mean
        .min .nonzero .prod .ptp .ravel .std .sum .transpose .var .tobytes""",
}
"""A form of call, and the names that are put into it."""

WRITTEN = """
    np.clip(v, x, y); np.clip(m, x, w); np.clip(v, u, w); np.clip(v, w, None); v.clip(None, x)
    np.clip(x, y, z); np.clip(v, x, y, np.zeros(len(v))); np.where(masks, m, n); np.where(masks, m, x)
    np.where(m, x, y); np.full(2, x, dtype=bool); np.full(2, x, dtype=int); np.full(2, x, dtype=float)
    np.full((2, 1), x); np.full_like(v, real); np.full_like(v, real, dtype=bool); v.astype(bool)
    v.astype(np.float32); np.ones(2, dtype=complex); np.array([x, y]); np.array((x, real))
    np.asarray(v, np.float64); np.arange(x); np.arange(x, y); np.arange(x, y, z); np.arange(k, j, q)
    np.angle(v, flag); np.searchsorted(up, w); np.searchsorted(up, x, side="right")
    np.digitize(v, up, flag); np.digitize(v, up[::-1], flag); np.histogram(v, count); np.histogram(v, up)
    np.histogram(v, 3, (0.0, 4.0)); np.interp(v, np.arange(len(w)), w); np.interp(x, up, w)
    np.average(v, weights=w); np.average(m, axis=axis); np.average(m, weights=w)
    np.bincount(np.abs(picks), v, count); np.sum(t, axis=axis); m.sum(axis=-1); np.sum(m, dtype=np.int64)
    np.sum(m, axis=0, dtype=np.float64); np.nanvar(v, ddof=count); np.partition(v, k)[k]
    v[np.argpartition(v, k)[k]]; np.argsort(v, kind="mergesort"); v[v.argsort()]; np.append(m, n, axis)
    np.delete(v, picks); np.insert(v, k, x); np.insert(v, picks, w); np.take(m, picks)
    np.take(m, picks, axis); m.take(picks); np.take_along_axis(v, picks, 0); np.repeat(v, np.abs(picks))
    v.repeat(count); np.resize(m, (count, 2)); np.reshape(m, -1); m.reshape(-1, 1); np.swapaxes(t, axis, j)
    np.moveaxis(t, axis, j); np.transpose(t, (1, -1, 0)); np.broadcast_to(v, (2, 3)); np.extract(mask, v)
    np.broadcast_shapes(m.shape, v.shape); np.select([mask, ~mask], [v, w], k); np.vander(v, count, flag)
    np.ediff1d(v, w, x); np.trim_zeros(v, "b"); np.convolve(v, w, "same"); np.correlate(v, w, "same")
    np.correlate(v, w, "full"); np.cross(m, v); np.cov(m, None, flag, ddof=count); np.cov(m, n, False, flag)
    np.unwrap(v, period=4); np.unwrap(m, real); np.nan_to_num(v, nan=real); np.isclose(v, x, equal_nan=flag)
    np.allclose(v, x, 0.5, 1.0, flag); np.isin(m, w, invert=flag); np.split(v, picks)
    np.array_split(m, j, axis); np.kaiser(count, real); np.indices((count, 2)); np.round(x, k)
    np.quantile(v, np.array([0.0, q, 1.0])); np.lib.stride_tricks.sliding_window_view(m, count, axis)
    np.linalg.norm(v, k); np.linalg.norm(m, k); np.linalg.norm(v, np.inf); np.linalg.norm(m, -np.inf)
    np.linalg.norm(m); np.linalg.matrix_power(square, k); np.linalg.solve(square, v)
    np.linalg.lstsq(square, v)[0]; np.linalg.svd(square)[1]; np.linalg.eigh(square)[0]
    np.abs(np.linalg.qr(square)[1]); np.sort(np.abs(np.linalg.eigvals(square))); np.linalg.cond(square, k)
    np.sort(np.abs(np.linalg.eig(square)[0])); np.linalg.matrix_rank(m); np.empty_like(m).shape
    np.empty((count, 2)).shape; np.fill_diagonal(m, x, flag); np.fill_diagonal(m, v); m.fill(x); v.sort()
    v.dot(w); v.view(np.uint8); list(m.flat); x in v; round(x, k); sum(v, x); sorted(v, reverse=flag)
    math.ldexp(x, k); list(range(k, j, axis)); list(zip(v, w)); list(enumerate(v, k)); list(map(abs, v))
    list(filter(None, v)); next(iter(v)); len({x, y, z}); {x: 1}.get(y, 0); {(x, 1): 1}.get((y, 1), 0)
    math.log(x, y); np.ldexp(every, k); x // y; x % y; x**y; x**k; x / y; every**k; m @ n
    x in {y, z}; len({x} & {y}); x in [y, z]; [y, z].count(x); [each.item() for each in np.nditer(m)]
    np.nan_to_num(v); np.resize(v, count); np.linalg.norm(m, 2); np.vdot(m[0], m[-1]); x < y; x == y
    text.find(part, k, j); text.rfind(part, k, j); text.index(part, k); text.rindex(part, k)
    text.count(part, k, j); text.startswith(part, k, j); text.endswith(part, k, j); text.split()
    text.split(part); text.split(part, k); text.split(None, k); text.rsplit(); text.rsplit(part)
    text.rsplit(part, k); text.rsplit(None, k); text.splitlines(flag); text.partition(part)
    text.rpartition(part); text.strip(); text.strip(part); text.replace(part, "xy")
    text.replace(part, "xy", k); text.center(k); text.ljust(k); text.rjust(k); text.zfill(k)
    text.expandtabs(k); text.title(); text.swapcase(); text.upper(); text.lower(); text.casefold()
    text.capitalize(); text.istitle(); text.isalnum(); text.isspace(); text[k:j]; text[k::j]; text * k
    text < part; part in text; part.join(text); repr(text)
"""


def expressions() -> list[str]:
    """Every call of a name that this Numba has."""
    known = {**registries.functions(), **dict.fromkeys(registries.methods())}
    listed = [form.format(name) for form, names in FORMS.items() for name in names.split() if name in known]
    listed += re.split(r"; |\n +", WRITTEN.strip())
    named = {name for call in listed for name in names_in(call)}
    derived = [_derived(name, function) for name, function in known.items() if name not in named]
    return sorted({*listed, *filter(None, derived)})


def _derived(name: str, function: Any) -> str | None:
    if isinstance(function, np.ufunc):
        return f"{name}({', '.join(['every', 'other'][: function.nin])})"
    return f"{name}(x)" if name.startswith(("math.", "cmath.")) else None


def names_in(call: str) -> set[str]:
    """The functions and methods that an expression uses, named as in `registries`."""
    nodes = [node for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name | ast.Attribute)]
    dotted = set(map(ast.unparse, nodes))
    return dotted | {
        name[name.index(".") :] for name in dotted if name.partition(".")[0] in values.NAMES and "." in name
    }


def variables(call: str) -> list[str]:
    """The operands of an expression, from left to right."""
    nodes = [node for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name)]
    return list({n.id: None for n in sorted(nodes, key=lambda n: n.col_offset) if n.id in values.NAMES})


def variants(call: str) -> list[str]:
    """The variants that give the expression operands of different types."""
    typed = [name for name in variables(call) if name not in values.FIXED]

    def differs(variant: str) -> bool:
        if "/" in variant:
            return values.has_layout(typed, variant[-1])
        return len(typed) > ("+" in variant)

    return [values.VARIANTS[0], *filter(differs, values.VARIANTS[1:])]
