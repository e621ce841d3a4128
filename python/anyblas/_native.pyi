from collections.abc import Sequence
from typing import Any, Literal, SupportsComplex, SupportsFloat, TypeAlias, TypeVar, final

# An array of NumPy, PyTorch or CuPy.
_Array = TypeVar("_Array")
# What is changed in place, and returned: an array or a view of one.
_Out = TypeVar("_Out")
_Factor: TypeAlias = complex | SupportsFloat | SupportsComplex
_Pair: TypeAlias = int | tuple[int, int]
_Precision: TypeAlias = Literal["full", "fast", "tf32", "native"]

@final
class View:
    array: Any
    band: tuple[int, int, int] | None
    packed: tuple[int, bool] | None
    is_lower: bool | None
    is_symmetric: bool
    is_hermitian: bool
    is_unit: bool
    is_transposed: bool
    is_conjugate: bool
    def __new__(
        cls,
        array: Any,
        band: tuple[int, int, int] | None = None,
        packed: tuple[int, bool] | None = None,
        is_lower: bool | None = None,
        is_symmetric: bool = False,
        is_hermitian: bool = False,
        is_unit: bool = False,
        is_transposed: bool = False,
        is_conjugate: bool = False,
    ) -> View: ...
    def __getnewargs__(self) -> tuple[Any, ...]: ...
    @property
    def T(self) -> View: ...
    def lower(self) -> View: ...
    def upper(self) -> View: ...
    def symmetric(self) -> View: ...
    def hermitian(self) -> View: ...
    def unit(self) -> View: ...
    def conj(self) -> View: ...

def lower(a: Any) -> View: ...
def upper(a: Any) -> View: ...
def conj(a: Any) -> View: ...
def matmul(
    a: _Array | View,
    b: _Array | View,
    out: _Array | View | None = None,
    alpha: _Factor = 1,
    beta: _Factor = 0,
    precision: _Precision | None = None,
    *,
    dtype: object = None,
) -> _Array: ...
def matmul_fused(
    a: _Array | View,
    b: _Array | View,
    out: _Array | None = None,
    alpha: _Factor = 1,
    beta: _Factor = 0,
    precision: _Precision | None = None,
    *,
    dtype: object = None,
    addend: _Array | View | None = None,
    bias: _Array | View | None = None,
    a_scales: _Array | None = None,
    b_scales: _Array | None = None,
    activation: Literal["relu", "gelu"] | None = None,
) -> _Array: ...
def matmul_groups(
    a: Sequence[_Array | View],
    b: Sequence[_Array | View],
    out: Sequence[_Array] | None = None,
    alpha: _Factor = 1,
    beta: _Factor = 0,
    precision: _Precision | None = None,
) -> list[_Array]: ...
def matmul_symmetrized(
    a: _Array | View,
    b: _Array | View,
    out: View,
    alpha: _Factor = 1,
    beta: _Factor = 0,
    precision: _Precision | None = None,
) -> View: ...
def matmul_in_place(a: View, b: _Out, alpha: _Factor = 1, precision: _Precision | None = None) -> _Out: ...
def matvec(
    a: _Array | View, x: _Array | View, out: _Array | None = None, alpha: _Factor = 1, beta: _Factor = 0
) -> _Array: ...
def matvec_in_place(a: View, x: _Array) -> _Array: ...
def solve(a: View, b: _Array, out: _Array | None = None) -> _Array: ...
def solve_matrix(
    a: View, b: _Array, out: _Array | None = None, alpha: _Factor = 1, precision: _Precision | None = None
) -> _Array: ...
def rank_update(x: _Array | View, y: _Array | View, a: _Out, alpha: _Factor = 1) -> _Out: ...
def rank_update_symmetrized(x: _Array | View, y: _Array | View, a: View, alpha: _Factor = 1) -> View: ...
def add_matrix(a: _Array | View, out: _Array | None = None, alpha: _Factor = 1, beta: _Factor = 0) -> _Array: ...
def add_matrices(
    a: _Array | View, b: _Array | View, out: _Array | None = None, alpha: _Factor = 1, beta: _Factor = 1
) -> _Array: ...
def scale_rows(x: _Array | View, a: _Array | View, out: _Array | None = None) -> _Array: ...
def copy_matrix(a: _Array | View, out: _Array | View | None = None) -> Any: ...
def rearrange(
    elements: _Array,
    shape: tuple[int, int],
    source: tuple[int, int],
    target: tuple[int, int],
    alpha: _Factor = 1,
    conjugate: bool = False,
) -> _Array: ...
def convolve(
    images: _Array | View,
    kernels: _Array | View,
    out: _Array | None = None,
    alpha: _Factor = 1,
    beta: _Factor = 0,
    precision: _Precision | None = None,
    *,
    padding: _Pair = 0,
    stride: _Pair = 1,
    dilation: _Pair = 1,
    flipped: bool = False,
) -> _Array: ...
def unfold(
    images: _Array | View,
    kernel: _Pair,
    out: _Array | None = None,
    *,
    padding: _Pair = 0,
    stride: _Pair = 1,
    dilation: _Pair = 1,
    flipped: bool = False,
) -> _Array: ...
def fold(
    patches: _Array | View,
    images: _Array,
    kernel: _Pair,
    *,
    padding: _Pair = 0,
    stride: _Pair = 1,
    dilation: _Pair = 1,
    flipped: bool = False,
) -> _Array: ...
def copy(x: _Array | View, out: _Array | None = None) -> _Array: ...
def swap(x: _Array, y: _Array) -> tuple[_Array, _Array]: ...
def scale(x: _Array, alpha: _Factor, out: _Array | None = None) -> _Array: ...
def scale_parts(x: _Array, alpha: _Factor, out: _Array | None = None) -> _Array: ...
def add(x: _Array | View, y: _Array, out: _Array | None = None, alpha: _Factor = 1, beta: _Factor = 1) -> _Array: ...
def multiply_elements(
    x: _Array | View, y: _Array | View, out: _Array | None = None, alpha: _Factor = 1, beta: _Factor = 0
) -> _Array: ...
def rotate(x: _Array, y: _Array, cosine: _Factor, sine: _Factor) -> tuple[_Array, _Array]: ...
def rotate_complex(x: _Array, y: _Array, cosine: _Factor, sine: _Factor) -> tuple[_Array, _Array]: ...
def rotate_modified(x: _Array, y: _Array, parameters: _Array) -> tuple[_Array, _Array]: ...

# NumPy has scalars where the other libraries have arrays of no dimensions, so these results are `Any`.
def givens(a: object, b: object) -> tuple[Any, Any, Any, Any]: ...
def modified_givens(d1: object, d2: object, x1: object, y1: object) -> tuple[Any, Any, Any, Any]: ...
def dot(x: object, y: object, out: object = None) -> Any: ...
def wide_dot(x: object, y: object, out: object = None, start: _Factor = 0) -> Any: ...
def norm(x: object, out: object = None) -> Any: ...
def absolute_sum(x: object, out: object = None) -> Any: ...
def sum(x: object, out: object = None) -> Any: ...
def find(x: object, extreme: Literal["largest", "smallest", "maximum", "minimum"], out: object = None) -> Any: ...
def largest(x: object, out: object = None) -> Any: ...

@final
class Combination:
    msize: int
    nsize: int
    ksize: int
    atype: str
    btype: str
    ctype: str
    dtype: str

@final
class Target:
    wave_size: int
    has_f32_matrices: bool
    has_f64_matrices: bool
    def __new__(cls, name: str) -> Target: ...
    def matrix_combinations(self) -> list[Combination]: ...
    def matrix_support(
        self, input: str, sum: str, msize: int, nsize: int, ksize: int
    ) -> Literal["native", "composed", "software", "unsupported"]: ...

@final
class Device:
    name: str
    model: str
    architecture: str
    processors: int | None
    memory: int | None
    software: bool
    has_f64: bool
    target: Target | None

def devices() -> list[Device]: ...
def _run_command(launcher: Sequence[str], words: Sequence[str]) -> int: ...
