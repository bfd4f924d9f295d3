"""`Generator.binomial` draws NumPy's numbers when `n * p` is above 30.

Numba's translation of NumPy's algorithm truncates a constant and lacks a jump. Its draws come from a slightly
different distribution, and one of them may never end.

Before::

    rng.binomial(720, 0.1)      # Numba's translation

After::

    rng.binomial(720, 0.1)      # NumPy's draw, from the same numbers of the generator

The algorithm is BTPE, by Kachitvichyanukul and Schmeiser. It draws from a hull that is made of a triangle,
two parallelograms and two exponential tails, and rejects what lies above the distribution.

To avoid it: Draw the numbers in the interpreter.
"""

import math
from typing import Any

import numpy as np
from numba.np.random.distributions import random_binomial_btpe
from numba.np.random.generator_core import next_double

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.jitable import jitable

ID = "numpy-binomial"
GROUP = "conformance"


@jitable
def _stirling_rest(x: float) -> float:
    """The first coefficient is NumPy's. The series itself has 13860."""
    square = x * x
    return (13680 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320


@jitable
def _is_under_the_curve(draw: int, height: float, mode: int, n: int, p: float) -> bool:
    """`height` is relative to the probability of the mode."""
    q, distance = 1 - p, abs(draw - mode)
    variance = n * p * q
    if not 20 < distance < variance / 2 - 1:
        odds, curve = p / q, 1.0
        for at in range(min(draw, mode) + 1, max(draw, mode) + 1):
            ratio = odds * (n + 1) / at - odds
            curve = curve * ratio if mode < draw else curve / ratio
        return height <= curve
    level, normal = math.log(height), -distance * distance / (2 * variance)
    margin = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if not normal - margin <= level <= normal + margin:
        return level < normal
    hits, misses, usual_hits, usual_misses = draw + 1.0, n - draw + 1.0, mode + 1.0, n - mode + 1.0
    curve = (
        (mode + 0.5) * math.log(usual_hits / hits)
        + (n - mode + 0.5) * math.log(usual_misses / misses)
        + (draw - mode) * math.log(misses * p / (hits * q))
    )
    for count in (usual_hits, usual_misses, hits, misses):
        curve += _stirling_rest(count)
    return level <= curve


@jitable
def _draw(bits: Any, n: int, p: float) -> int:
    """For `p` up to a half."""
    q, peak = 1 - p, n * p + p
    mode = math.floor(peak)
    middle, radius = mode + 0.5, math.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right, rim = middle - radius, middle + radius, 0.134 + 20.5 / (15.3 + mode)
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
    body = radius * (1 + 2 * rim)
    with_left_tail = body + rim / left_rate
    while True:
        area, height = next_double(bits) * (with_left_tail + rim / right_rate), next_double(bits)
        if area <= radius:
            return math.floor(middle - radius * height + area)
        if area <= body:
            place = left + (area - radius) / rim
            height = height * rim + 1 - abs(mode - place + 0.5) / radius
            if height > 1:
                continue
        elif height == 0:
            continue
        elif area <= with_left_tail:
            place, height = left + math.log(height) / left_rate, height * (area - body) * left_rate
        else:
            place = right - math.log(height) / right_rate
            height = height * (area - with_left_tail) * right_rate
        draw = math.floor(place)
        if 0 <= draw <= n and _is_under_the_curve(draw, height, mode, n, p):
            return draw


def _choose(own: Func, bitgen: Type, n: Type, p: Type) -> Func | None:
    def binomial(bitgen: Any, n: Any, p: Any) -> Any:
        trials, chance = np.int64(n), np.float64(p)
        draw = _draw(bitgen, trials, min(chance, 1 - chance))
        return trials - draw if chance > 0.5 else draw

    return binomial


CURES = (Override(random_binomial_btpe, _choose),)
