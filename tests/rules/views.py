"""Seeded random layouts: an order, a permutation of axes, and a start and step on each."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class View:
    """A contiguous `base`, and how to take a view of it that works on any array library."""

    base: np.ndarray
    index: tuple
    axes: tuple

    def of(self, array):
        return array[self.index].transpose(self.axes) if self.axes else array

    @property
    def host(self):
        return self.of(self.base)


def random_shape(rng, ranks=(1, 2, 3), longest=5):
    return tuple(int(n) for n in rng.integers(1, longest + 1, rng.choice(ranks)))


def random_view(rng, shape, dtype=np.float64):
    """Half are whole arrays in some order of axes; the rest are offset, stepped or reversed."""
    axes = tuple(int(n) for n in rng.permutation(len(shape)))
    lengths = [shape[axes.index(axis)] for axis in range(len(shape))]
    whole = rng.random() < 0.5
    index, base_shape = [], []
    for length in lengths:
        step, margin = (1, 0) if whole else (int(rng.choice([1, 1, 2, 3, -1, -2])), int(rng.integers(2)))
        span = (length - 1) * abs(step) + 1
        base_shape.append(span + 2 * margin)
        backwards = slice(margin + span - 1, margin - 1 if margin else None, step)
        index.append(slice(margin, margin + span, step) if step > 0 else backwards)
    values = rng.integers(1, 10, base_shape).astype(dtype)
    if values.dtype.kind == "c":
        values += 1j * rng.integers(1, 10, base_shape)
    return View(np.array(values, order=rng.choice(["C", "F"])), tuple(index), axes)
