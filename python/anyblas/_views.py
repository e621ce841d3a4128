"""Views of matrices in band and packed storage."""

import math
from typing import Any, Literal

from anyblas._native import View


def _array(given: Any) -> Any:
    if hasattr(given, "shape"):
        return given
    import numpy

    return numpy.asarray(given)


def band(diagonals: Any, below: int, above: int, rows: int | None = None) -> View:
    """The matrix a with `diagonals[above + i - j, j] == a[i, j]`, as in LAPACK and SciPy.

    It is square unless `rows` is given. Only column-major `diagonals` are used without a copy.
    """
    diagonals = _array(diagonals)
    rows = diagonals.shape[-1] if rows is None else rows
    if min(below, above, rows) < 0:
        raise ValueError(f"band: below, above and rows are {below}, {above} and {rows}, but none may be negative")
    return View(diagonals.swapaxes(-1, -2), band=(rows, below, above))


def packed(elements: Any, triangle: Literal["lower", "upper"]) -> View:
    """The triangle whose columns lie one after another in the last axis of `elements`, as in BLAS."""
    half = triangle.strip().lower()
    if half not in ("lower", "upper"):
        raise ValueError(f"packed: triangle is {triangle!r}, but must be 'lower' or 'upper'")
    elements = _array(elements)
    length = elements.shape[-1]
    side = math.isqrt(2 * length)
    if side * (side + 1) != 2 * length:
        raise ValueError(f"packed: no triangle has {length} elements")
    return View(elements[..., None, :], packed=(side, half == "lower"))
