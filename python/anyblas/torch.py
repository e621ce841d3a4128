"""Routes PyTorch's large float32 and complex64 products through anyblas.

The CUDA kernels of `mm`, `addmm`, `bmm` and `baddbmm` are replaced in PyTorch's dispatcher. That lies below autograd,
autocast and `torch.compile`, and is shared by all threads, so backward passes are routed too.
"""

import functools
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import torch

import anyblas

if TYPE_CHECKING:
    from anyblas._native import _Precision

__all__ = ["disable", "enable", "is_enabled"]

# A PyTorch that was built for the CPU or for ROCm has nothing to route.
_DISPATCH_KEY = "CUDA" if torch.version.cuda else ""
_OPERATORS = (
    "mm", "mm.out", "bmm", "bmm.out",
    "addmm", "addmm.out", "addmm_", "baddbmm", "baddbmm.out", "baddbmm_",
)  # fmt: skip

# Real multiply-adds. A smaller product is over before the call and its launches have been paid for.
_MIN_WORK = 1.5e9
# The multiply-adds that each input element must serve for splitting it to pay, and those for each output element.
_MIN_REUSE, _MIN_DEPTH = 200, 64

_lock = threading.Lock()
_library: torch.library.Library | None = None
_precision: "_Precision | None" = None
# The GPUs that anyblas has opened. Opening one waits for it, which would spoil the capture of a graph.
_opened: set[torch.device] = set()


@functools.cache
def _has_fast_products(device: torch.device) -> bool:
    """Whether anyblas multiplies float32 on a GPU's matrix cores. Elsewhere cuBLAS is as fast."""
    return bool(torch.cuda.get_device_capability(device) == (9, 0))


def _is_faster(a: torch.Tensor, b: torch.Tensor) -> bool:
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    return (
        a.numel() * columns * (4 if a.is_complex() else 1) >= _MIN_WORK
        and rows * columns >= _MIN_REUSE * (rows + columns)
        and depth >= _MIN_DEPTH
        and torch.backends.cuda.matmul.fp32_precision != "tf32"
        and _has_fast_products(a.device)
        and (a.device in _opened or not torch.cuda.is_current_stream_capturing())
    )


def _is_valid(dimensions: int, a: torch.Tensor, b: torch.Tensor, addend: Any, out: Any) -> bool:
    """Whether PyTorch would do just the product. It is left to refuse, resize or warn in its own words."""
    if not a.dim() == b.dim() == dimensions or a.shape[:-2] != b.shape[:-2] or a.shape[-1] != b.shape[-2]:
        return False
    shape = (*a.shape[:-1], b.shape[-1])
    return (
        all(other is None or (other.dtype == a.dtype and other.device == a.device) for other in (b, addend, out))
        and (out is None or out.shape == shape)
        and (addend is None or addend.dim() <= dimensions)
        and (
            addend is None or all(own in (1, side) for own, side in zip(addend.shape[::-1], shape[::-1], strict=False))
        )
    )


def _multiply(a: Any, b: Any, addend: Any, out: Any, alpha: complex, beta: complex) -> Any:
    _opened.add(a.device)
    # A kernel runs below autograd, which has recorded the operation already.
    with torch.no_grad():
        if addend is None or beta == 0:
            return anyblas.matmul(a, b, out, alpha, 0, _precision)
        if addend is out:
            return anyblas.matmul(a, b, out, alpha, beta, _precision)
        return anyblas.matmul_fused(a, b, out, alpha, beta, _precision, addend=addend)


def _kernel(operator: str) -> Callable[..., Any]:
    """What takes the place of an operator's kernel, and hands on to it whatever anyblas would not speed up."""
    original = torch.library.get_kernel(f"aten::{operator}", _DISPATCH_KEY).call_boxed
    # A back end's kernel dispatches no further, so it can do without each call's own keys, which are slow to pass.
    keys = torch.DispatchKeySet(getattr(torch.DispatchKey, _DISPATCH_KEY))
    dimensions, adds, in_place = 3 if operator.startswith("b") else 2, "add" in operator, operator.endswith("_")
    types, least = (torch.float32, torch.complex64), _MIN_REUSE * _MIN_DEPTH

    def kernel(*tensors: torch.Tensor, **options: Any) -> Any:
        a, b = tensors[-2], tensors[-1]
        # Small products have the least time to lose, and the first test is all that they take.
        if a.numel() >= least and a.dtype in types and a.dim() == b.dim() == dimensions and _is_faster(a, b):
            addend = tensors[0] if adds else None
            out = addend if in_place else options.get("out")
            if _is_valid(dimensions, a, b, addend, out):
                return _multiply(a, b, addend, out, options.get("alpha", 1), options.get("beta", 1))
        return original(keys, *tensors, **options)

    return kernel


def _switch(on: bool, precision: "_Precision | None") -> None:
    global _library, _precision
    with _lock:
        _precision = precision
        if on and _library is None:
            _library = torch.library.Library("aten", "IMPL")
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                for operator in _OPERATORS if _DISPATCH_KEY else ():
                    _library.impl(operator, _kernel(operator), _DISPATCH_KEY)
        elif not on and _library is not None:
            _library._destroy()
            _library = None


class _Switch:
    """Takes effect at once. As a context manager, it puts back what was there before."""

    def __init__(self, on: bool, precision: "_Precision | None") -> None:
        self._before = is_enabled(), _precision
        _switch(on, precision)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _switch(*self._before)


def enable(precision: "_Precision | None" = None) -> AbstractContextManager[None]:
    """Routes float32 and complex64 products on CUDA through anyblas, in every thread, wherever that is faster.

    In a `with` statement, that lasts until the block ends. `precision` is as in `anyblas.matmul`.
    """
    try:
        anyblas.matmul([1.0], [1.0], precision=precision)  # Refuses a wrong precision now.
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("matmul", "enable", 1)) from None
    return _Switch(True, precision)


def disable() -> AbstractContextManager[None]:
    """Gives PyTorch its own kernels back. In a `with` statement, that lasts until the block ends."""
    return _Switch(False, None)


def is_enabled() -> bool:
    """Whether products are being routed."""
    return _library is not None
