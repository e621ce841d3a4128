"""What only NumPy's arrays can be, and the package itself."""

import inspect
import itertools
import json
import pickle
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import anyblas
import numpy as np
import pytest
from libraries import TRIALS, TYPES

A = np.arange(6.0).reshape(2, 3)


def same(actual, expected):
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_types_are_promoted_as_numpy_does():
    for one, other in itertools.product([*TYPES, "bool", "int8", "uint16", "int64"], TYPES):
        a, b = A.astype(one), A.T.astype(other)
        same(anyblas.matmul(a, b), a @ b)
        same(anyblas.matmul(b, a), b @ a)
    same(anyblas.matmul(A, A.T, dtype=np.float32), np.matmul(A, A.T, dtype=np.float32))
    same(anyblas.matmul(A, A.T, np.empty((2, 2), "complex64")), np.matmul(A, A.T, np.empty((2, 2), "complex64")))


@pytest.mark.parametrize("dtype", TYPES)
def test_swapped_and_unaligned_arrays_are_read_and_written(dtype):
    swapped = np.zeros((3, 3), np.dtype(dtype).newbyteorder())
    field = np.zeros((3, 3), [("value", dtype), ("tag", "u1")])["value"]
    shifted = np.zeros(1 + swapped.nbytes, "u1")[1:].view(dtype).reshape(3, 3)
    values = np.arange(9).reshape(3, 3).astype(dtype)
    for odd in (swapped, field, shifted):
        odd[...] = values
        same(anyblas.matmul(odd, odd), values @ values)
        anyblas.matmul(values, values, odd, beta=1)
        same(odd.astype(dtype), values @ values + values)


def test_read_only_arrays_are_read_and_never_written():
    frozen = np.frombuffer(np.eye(2).tobytes()).reshape(2, 2)
    same(anyblas.matmul(frozen, A), A)
    for write in (lambda: anyblas.matmul(A, A.T, frozen), lambda: anyblas.swap(np.ones(2), frozen[0])):
        with pytest.raises(ValueError, match="(out|y) is read-only"):
            write()
    same(frozen, np.eye(2))


def test_an_out_whose_elements_coincide_gets_one_of_its_values():
    memory = np.zeros(2)
    anyblas.matmul(np.ones((2, 3)), A.T, np.lib.stride_tricks.as_strided(memory, (2, 2), (0, 8)))
    same(memory, A.sum(axis=1))


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_results_have_the_class_that_numpy_gives():
    class Tagged(np.ndarray):
        pass

    for a, b in [(A.tolist(), A.T.tolist()), (A[0], A[1]), (A, A.T.view(Tagged)), (A.view(Tagged), np.matrix(A.T))]:
        same(anyblas.matmul(a, b), np.matmul(a, b))


def test_another_librarys_arrays_come_and_go_by_dlpack():
    class Foreign:
        def __init__(self, array):
            self.array, self.__dlpack__, self.__dlpack_device__ = array, array.__dlpack__, array.__dlpack_device__

        def __array_namespace__(self):
            return type("Namespace", (), {"from_dlpack": Foreign})

    same(anyblas.matmul(Foreign(A), Foreign(A.T)).array, A @ A.T)


def test_what_would_lose_its_meaning_is_refused():
    class Metres(np.ndarray):
        def __array_ufunc__(self, *arguments, **options):
            return NotImplemented

    for odd in (
        A.view(Metres),
        np.ma.masked_less(A, 1),
        A.astype(str),
        A.astype(object),
        A.astype(np.longdouble),
        None,
    ):
        with pytest.raises(TypeError):
            anyblas.matmul(odd, A.T)
    with pytest.raises(TypeError, match="out is written"):
        anyblas.matmul(A, A.T, [[0.0, 0.0], [0.0, 0.0]])


def test_an_impossible_result_is_a_memory_error():
    with pytest.raises(MemoryError):
        anyblas.matmul(np.empty((1 << 28, 0)), np.empty((0, 1 << 28)))


def test_calls_keep_no_reference():
    a, out = A.copy(), np.zeros((2, 2), "float32")
    before = sys.getrefcount(a), sys.getrefcount(out)
    for _ in range(10):
        anyblas.matmul(a, a.T, out)
    assert (sys.getrefcount(a), sys.getrefcount(out)) == before


def test_other_threads_run_during_a_product():
    a, out = np.ones((1500, 1500)), np.zeros((1500, 1500))
    worker, seen = threading.Thread(target=anyblas.matmul, args=(a, a, out)), set()
    worker.start()
    while worker.is_alive():
        seen.add(frozenset(out[::499, ::499].flat))
    assert seen - {frozenset([0]), frozenset([1500])}, "the result was never seen half done"


def test_devices_answer_the_matrix_queries():
    cpu, *gpus = anyblas.devices()
    assert (cpu.name, cpu.target) == ("cpu", None)
    assert all(gpu.target.matrix_support("fp32", "fp32", 8, 8, 0) == "unsupported" for gpu in gpus)
    mi200, hopper = anyblas.Target("gfx90a"), anyblas.Target("sm_90")
    assert (mi200.wave_size, mi200.has_f32_matrices, hopper.has_f32_matrices) == (64, True, False)
    assert (32, 32, 8, "fp16", "fp32") in [
        (it.msize, it.nsize, it.ksize, it.atype, it.ctype) for it in mi200.matrix_combinations()
    ]
    assert [mi200.matrix_support("fp16", "fp32", 32, 32, k) for k in (8, 32, 1)] == ["native", "composed", "software"]


def command(*words, **options):
    script = Path(sysconfig.get_path("scripts"), "anyblas")
    return subprocess.run([script, *words], capture_output=True, text=True, check=False, **options)


def test_the_command_lists_devices_and_starts_its_workers():
    assert json.loads(command("devices", "--json").stdout)["devices"][0]["name"] == "cpu"
    assert command("test", "--library", "libblas.so.3", "dgemv").returncode == 0
    assert command("bench", "--device", "cpu", "gemm", "--shape", "32", "--time", "0.001").returncode == 0
    assert command("test", "no-such-routine").returncode == 2


def test_the_cuda_extra_is_found_with_no_variable_set(tmp_path):
    pytest.importorskip("nvidia.cu13", reason="anyblas[cuda] is not installed")
    listing = command("isa", "--target", "sm_90", "ge-fp16", env={"ANYBLAS_CACHE_DIR": str(tmp_path)})
    assert listing.returncode == 0, listing.stderr


def test_the_benchmark_finds_every_routine_right_through_python():
    options = "--shape 7x6x5 --band 2 --pad 1 --batch 3 --trans all --side all --uplo all --diag all --beta 2"
    quickly = "--time 0 --rounds 1 --no-search --json"
    run = command(
        *f"bench all --device cpu --interface python --type f16,f16:f32,f64,c32,i8 {options} {quickly}".split()
    )
    cases = json.loads(run.stdout)["cases"]
    timed = {case["routine"] for case in cases if case["results"][0]["library"] == "anyblas"}
    assert run.returncode == 0, [case for case in cases if not case["results"][0].get("correct")][:3]
    assert {"dswap", "icamax", "dtpsv", "chbmv", "cher2k", "shsyr2k", "ctrsm_batch", "i8gemm", "ddgmm"} <= timed


def test_a_structure_cannot_reach_outside_its_array():
    with pytest.raises(ValueError, match="a has 0 rows, but a packed triangle lies in one"):
        anyblas.matvec(anyblas.View(np.ones((0, 3)), packed=(2, True)), np.ones(2))


def test_a_view_never_reads_the_triangle_that_it_does_not_store():
    for view in (anyblas.upper(A), anyblas.upper(A).symmetric(), anyblas.lower(A).T):
        with pytest.raises(ValueError, match="only the other triangle"):
            view.lower()
    assert anyblas.lower(A).T.upper().is_lower


def test_a_result_of_broadcast_arrays_is_not_written():
    with pytest.raises(ValueError, match="out is read-only"):
        anyblas.copy(A[0], np.broadcast_arrays(np.zeros(1), A[0])[0])


def test_a_view_survives_pickling():
    view = anyblas.band(A * 1j, 1, 0).lower().unit().conj().T
    same(anyblas.matvec(pickle.loads(pickle.dumps(view)), A[1]), anyblas.matvec(view, A[1]))


def test_bands_and_packed_triangles_may_be_lists():
    same(anyblas.matvec(anyblas.band([[1.0, 2.0]], 0, 0), np.ones(2)), np.array([1.0, 2.0]))
    same(anyblas.matvec(anyblas.packed([1.0, 2.0, 3.0], "upper"), np.ones(2)), np.array([3.0, 3.0]))


def test_words_are_read_as_people_type_them():
    same(anyblas.matvec(anyblas.packed(np.ones(3), " Lower"), np.ones(2)), np.array([1.0, 2.0]))
    same(anyblas.matmul_fused(A, -A.T, precision="FULL ", activation="ReLU"), np.zeros((2, 2)))
    assert anyblas.find(A[0], " Maximum") == 2


@pytest.mark.filterwarnings("ignore")
def test_arbitrary_arguments_raise_ordinary_exceptions_and_then_change_nothing(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def array(arrays):
        shape = [pick(0, 1, 3, 3, 3, 3) for _ in range(pick(0, 1, 1, 1, 2, 2, 2, 2, 3, 4))]
        arrays.append(np.ones(shape, pick(*["float32"] * 9, "complex64", "float16", "int8", "int32")))
        structures = [
            anyblas.lower,
            anyblas.conj,
            lambda a: anyblas.upper(a).hermitian().T,
            lambda a: anyblas.lower(a).unit(),
        ]
        structures += [
            lambda a: anyblas.packed(np.atleast_1d(a), "upper"),
            lambda a: anyblas.band(np.atleast_2d(a), 2, 0),
        ]
        structures += [lambda a: anyblas.View(a, band=(3, 1, 1)), lambda a: anyblas.View(a, packed=(2, True))]
        return pick(*structures)(arrays[-1]) if rng.random() < 0.2 else arrays[-1]

    plain = {"alpha": 2, "beta": 1, "cosine": 2, "sine": 2, "start": 2, "kernel": 2, "extreme": "minimum"}
    plain |= {"shape": (1, 3), "source": (3, 1), "target": (1, -1)}
    for name, function in inspect.getmembers(anyblas._native, inspect.isbuiltin):
        for _ in range(2 * TRIALS * (name[0] != "_")):
            arrays, arguments = [], {}
            for key, parameter in inspect.signature(function).parameters.items():
                is_optional = key in ("out", "beta", "addend", "bias", "a_scales", "b_scales")
                if parameter.default is parameter.empty or (is_optional and rng.random() < 0.4):
                    value = plain[key] if key in plain else array(arrays)
                    arguments[key] = [value] if name == "matmul_groups" and key not in plain else value
            try:
                function(**arguments)
            except (TypeError, ValueError):
                assert all((array == 1).all() for array in arrays), (name, arguments)
