"""Views of matrices in band and packed storage."""

import math
import operator
import reprlib
import sys
from typing import Any, Literal

from anyblas._native import View


def _refusal(function: str, name: str, given: object, expected: str) -> str:
    return f"{function}: {name} is {reprlib.repr(given)}, but must be {expected}"


def _array(function: str, name: str, given: Any, dimensions: int) -> Any:
    array = given
    if not hasattr(given, "shape"):
        import numpy

        try:
            array = numpy.asarray(given)
        except ValueError as error:
            raise ValueError(f"{function}: {name} cannot be used: {error}") from error
    if len(array.shape) < dimensions:
        raise ValueError(_refusal(function, name, given, f"an array with {dimensions} or more dimensions"))
    return array


def _size(name: str, given: Any) -> int:
    is_whole = hasattr(given, "__index__") and not getattr(given, "shape", ())
    if not is_whole or not 0 <= operator.index(given) <= sys.maxsize:
        error = ValueError if is_whole else TypeError
        raise error(_refusal("band", name, given, "a whole number that is not negative"))
    return operator.index(given)


def band(diagonals: Any, below: int, above: int, rows: int | None = None) -> View:
    """The matrix a with `diagonals[above + i - j, j] == a[i, j]`, as in LAPACK and SciPy.

    It is square unless `rows` is given. Only column-major `diagonals` are used without a copy.
    """
    diagonals = _array("band", "diagonals", diagonals, 2)
    rows = diagonals.shape[-1] if rows is None else _size("rows", rows)
    return View(diagonals.swapaxes(-1, -2), band=(rows, _size("below", below), _size("above", above)))


def packed(elements: Any, triangle: Literal["lower", "upper"]) -> View:
    """The triangle whose columns lie one after another in the last axis of `elements`, as in BLAS."""
    half = triangle.strip().lower() if isinstance(triangle, str) else None
    if half not in ("lower", "upper"):
        error = TypeError if half is None else ValueError
        raise error(_refusal("packed", "triangle", triangle, "'lower' or 'upper'"))
    elements = _array("packed", "elements", elements, 1)
    length = elements.shape[-1]
    side = math.isqrt(2 * length)
    if side * (side + 1) != 2 * length:
        raise ValueError(f"packed: no triangle has {length} elements")
    return View(elements[..., None, :], packed=(side, half == "lower"))
