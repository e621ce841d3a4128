"""Each argument of each function is given values that are wrong, and the error has to say whose they are."""

import inspect
import re

import anyblas
import numpy as np
import pytest

# None of these is an array of floats, a word that anyblas knows or a size. A factor may be -1, and an option None.
WRONG = ["2", b"2", None, -1, (-1, -1), 10**400, [[1], [1, 2]], object(), np.zeros(2, "datetime64[s]")]
FUNCTIONS = [name for name, value in vars(anyblas).items() if inspect.isroutine(value) and name[0] != "_"]


def right_arguments(name, library):
    """The arguments that a function needs, all of them new."""

    def ones(*shape):
        return library.array(np.ones(shape, "float32"))

    triangle = anyblas.lower(ones(2, 2))
    usual = {"a": ones(2, 2), "b": ones(2, 2), "x": ones(2), "y": ones(2), "parameters": ones(5), "elements": ones(3)}
    usual |= {"images": ones(1, 2, 2), "kernels": ones(1, 1, 1, 1), "patches": ones(1, 4), "kernel": 1}
    usual |= {"shape": (1, 3), "source": (3, 1), "target": (1, 1), "extreme": "largest", "triangle": "lower"}
    usual |= {"diagonals": ones(1, 2), "below": 0, "above": 0, "alpha": 1, "cosine": 1, "sine": 0}
    usual |= {key: ones() for key in ("d1", "d2", "x1", "y1")}
    usual |= {
        "givens": {"a": ones(), "b": ones()},
        "matmul_groups": {"a": [ones(2, 2)], "b": [ones(2, 2)]},
        "matmul_in_place": {"a": triangle},
        "matmul_symmetrized": {"out": triangle.symmetric()},
        "matvec_in_place": {"a": triangle},
        "rank_update_symmetrized": {"a": triangle.symmetric()},
        "solve": {"a": triangle, "b": ones(2)},
        "solve_matrix": {"a": triangle},
    }.get(name, {})
    parameters = inspect.signature(getattr(anyblas, name)).parameters.values()
    return {it.name: usual[it.name] for it in parameters if it.default is it.empty}


def unnamed_errors(name, function, make_arguments):
    """The errors that lack the function's name or the argument's."""
    function(**make_arguments())
    for key in inspect.signature(function).parameters:
        refused = 0
        for value in WRONG:
            try:
                function(**make_arguments() | {key: value})
            except (TypeError, ValueError, RuntimeError, OverflowError) as error:
                refused += 1
                # A wrong input can also call for a type that the updated array lacks.
                if not re.match(rf"{name}: .*\b({key}|updated)\b", str(error)):
                    yield f"{name}({key}={value!r:.20}): {error!r}"
        # A view takes any array, and the function that is given the view looks at it.
        if not refused and name not in ("lower", "upper", "conj") and key != "array":
            yield f"{name} takes anything for {key}"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_error_names_the_function_and_the_argument(library, name):
    assert list(unnamed_errors(name, getattr(anyblas, name), lambda: right_arguments(name, library))) == []


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("View", anyblas.View, {"array": np.ones((2, 2))}),
        ("Target", anyblas.Target, {"name": "sm_90"}),
        (
            "matrix_support",
            anyblas.Target("sm_90").matrix_support,
            {"input": "fp16", "sum": "fp32", "msize": 16, "nsize": 16, "ksize": 16},
        ),
    ],
)
def test_an_error_of_a_class_names_the_argument(name, function, arguments):
    assert list(unnamed_errors(name, function, lambda: arguments)) == []


def test_a_wrong_type_and_a_wrong_value_are_told_apart(library):
    images = library.array(np.ones((1, 3, 3)))
    with pytest.raises(library.value_error, match="^unfold: padding is -1, but must be a whole number that is not neg"):
        anyblas.unfold(images, 2, padding=-1)
    with pytest.raises(TypeError, match="^unfold: padding is '1', but must be"):
        anyblas.unfold(images, 2, padding="1")
    with pytest.raises(TypeError, match="^matmul: alpha is None, but must be a number$"):
        anyblas.matmul(images, images, alpha=None)
