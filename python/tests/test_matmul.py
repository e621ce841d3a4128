"""`matmul` against `numpy.matmul`, in every library."""

import anyblas
import numpy as np
import pytest
from libraries import TRIALS, TYPES


def shapes(rng):
    """Shapes that NumPy can multiply: vectors, matrices, broadcast batches and empty ones."""
    m, k, n = rng.choice([0, 1, 1, 2, 3, 5, 8, 17], 3).tolist()
    batch = rng.choice([0, 1, 2, 2, 2, 3, 3, 3], rng.integers(0, 4)).tolist()

    def operand(sides):
        own = [side if rng.random() < 0.7 else 1 for side in batch[rng.integers(0, len(batch) + 1) :]]
        return (k,) if rng.random() < 0.15 else (*own, *sides)

    return operand((m, k)), operand((k, n))


@pytest.mark.parametrize("dtype", TYPES)
def test_any_shapes_and_strides_give_numpys_answer(library, rng, dtype):
    for _ in range(TRIALS):
        (a, x), (b, y) = (library.draw(shape, dtype) for shape in shapes(rng))
        if rng.random() < 0.3:
            x, y = library.array(a), library.array(b)
        product = np.asarray(a @ b)
        library.expect(anyblas.matmul(x, y), product)

        (c, out), (alpha, beta) = library.draw(product.shape, dtype), rng.integers(-1, 3, 2).tolist()
        assert anyblas.matmul(x, y, out, alpha, beta) is out
        library.expect(out, np.asarray(alpha * product + beta * c))
        library.expect(x, a)
        library.expect(y, b)


def test_inputs_may_repeat_their_elements(library, rng):
    for _ in range(TRIALS):
        full = shapes(rng)
        stored = [library.draw([1 if rng.random() < 0.4 else side for side in shape]) for shape in full]
        a, b = (np.broadcast_to(values, shape) for (values, _), shape in zip(stored, full, strict=True))
        x, y = (library.module.broadcast_to(array, shape) for (_, array), shape in zip(stored, full, strict=True))
        library.expect(anyblas.matmul(x, y), np.asarray(a @ b))


def test_an_out_that_overlaps_the_inputs_gets_numpys_answer(library, rng):
    for _ in range(TRIALS):
        values, memory = library.draw((2, 12, 12))
        m, k, n = rng.integers(1, 9, 3).tolist()
        blocks = []
        for rows, columns in [(m, k), (k, n), (m, n)]:
            top, left = rng.integers(0, 5, 2).tolist()
            blocks.append(np.s_[:, top : top + rows, left : left + columns])
        a, b, c = blocks
        beta = int(rng.integers(0, 2))
        anyblas.matmul(memory[a], memory[b], memory[c], beta=beta)
        values[c] = values[a] @ values[b] + beta * values[c]
        library.expect(memory, values)


def test_out_may_be_both_inputs(library):
    a, x = library.draw((150, 150))
    library.expect(anyblas.matmul(x, x, out=x), a @ a)


def test_out_may_be_a_larger_batch_and_is_not_read_when_beta_is_zero(library):
    (a, x), out = library.draw((3, 3)), library.place(np.full((2, 3, 3), np.nan, "float32"))
    library.expect(anyblas.matmul(x, x, out), np.stack([a @ a] * 2))


def test_large_products_are_as_accurate_as_the_type(library, rng):
    a, b = rng.standard_normal((300, 700), "float32"), rng.standard_normal((700, 500), "float32")
    error = library.fetch(anyblas.matmul(library.place(a), library.place(b))) - a.astype(float) @ b
    assert np.sqrt(np.mean(error**2) / 700) < 1e-6


def test_factors_may_be_complex_or_arrays(library):
    (a, x), (c, out) = library.draw((4, 4), "complex64"), library.draw((4, 4), "complex64")
    anyblas.matmul(x, x, out, alpha=1 - 2j, beta=library.array(np.float64(3)))
    library.expect(out, (1 - 2j) * (a @ a) + 3 * c)
    library.expect(anyblas.matmul(x, x, alpha=x[1, 2]), a[1, 2] * (a @ a))


def test_mixed_products_keep_wide_sums(library):
    ones = library.array(np.ones((2, 4097), "float16"))
    library.expect(anyblas.matmul(ones, ones.T, dtype="float32"), np.full((2, 2), 4097, "float32"))
    a = library.rng.integers(-128, 128, (5, 300), "int8")
    x, out = library.place(a), library.array(np.zeros((5, 5), "int32"))
    library.expect(anyblas.matmul(x, x.T, out, alpha=2), 2 * a.astype("int32") @ a.T)


@pytest.mark.parametrize(
    ("a", "b", "out", "cause"),
    [
        ((2, 3), (4, 5), None, "a is 2 x 3 and b is 4 x 5"),
        ((3,), (4,), None, "a is 1 x 3 and b is 4 x 1"),
        ((0, 2, 3), (0, 4, 5), None, "as many columns"),
        ((2, 3, 3), (4, 3, 3), None, r"a is \(2, 3, 3\) and b is \(4, 3, 3\)"),
        ((), (3,), None, "a has no dimensions"),
        ((2, 3), (3, 4), (4, 2), r"out has the shape \(4, 2\), but the result has the shape \(2, 4\)"),
        ((1, 3), (3, 4), (2, 4), "2 x 4"),
        ((2, 2, 3), (3, 4), (2, 4), "out has the shape"),
    ],
)
def test_wrong_shapes_raise_what_the_library_would(library, a, b, out, cause):
    c, out = library.draw(out) if out else (None, None)
    with pytest.raises(library.value_error, match=f"^matmul: .*{cause}"):
        anyblas.matmul(library.draw(a)[1], library.draw(b)[1], out)
    if out is not None:
        library.expect(out, c)


@pytest.mark.parametrize("dtype", ["int64", "bool", "uint8", "int32", "int8"])
def test_unsupported_types_are_refused_with_the_supported_ones(library, dtype):
    x = library.array(np.ones((2, 2), dtype))
    with pytest.raises(library.type_error, match="The supported types are"):
        anyblas.matmul(x, x)


def test_wrong_options_are_refused_by_name(library):
    _, x = library.draw((2, 2))
    for error, cause, options in [
        (library.value_error, 'unknown precision "quick": expected one of full', {"precision": "quick"}),
        (library.value_error, "no out for it to multiply", {"beta": 1}),
        (library.type_error, "alpha is 0\\+1i, but must be real", {"alpha": 1j}),
        (TypeError, "alpha is '2', but must be a number", {"alpha": "2"}),
        (library.type_error, "cannot be cast", {"out": library.array(np.zeros((2, 2), "int64"))}),
        (
            library.type_error,
            "it is updated, so it must be float32",
            {"out": library.draw((2, 2), "float64")[1], "beta": 1},
        ),
    ]:
        with pytest.raises(error, match=cause):
            anyblas.matmul(x, x, **options)
