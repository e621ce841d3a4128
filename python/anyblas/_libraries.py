"""What the native module needs from each array library: memory, casts, streams and exception classes.

PyTorch and CuPy are imported only once one of their arrays has been seen.
"""

import functools
from typing import Any

import numpy

# An array of the library, its capsule, whether it is read as its conjugate, and whether it is otherwise as stored.
# An array of NumPy or PyTorch stands for its own capsule.
Export = tuple[Any, object, bool, bool]
# A new array and its capsule.
New = tuple[Any, object]

_UFUNCS = numpy.ndarray.__array_ufunc__


class NumPy:
    """NumPy, which also takes lists, numbers, and other libraries' arrays in the host's memory.

    The native module reads and makes plain arrays by itself, since a tiny call has no time to come here.
    """

    name = "NumPy"
    value_error: type[Exception] = ValueError
    type_error: type[Exception] = TypeError
    memory_error: type[Exception] = MemoryError

    def export(self, name: str, given: Any, writes: bool) -> Export:
        ufuncs = getattr(type(given), "__array_ufunc__", _UFUNCS)
        if (ufuncs is not _UFUNCS and not _is_foreign(given)) or isinstance(given, numpy.ma.MaskedArray):
            raise TypeError(f"{name} is a {type(given).__name__}, whose rules anyblas would ignore: use numpy.asarray")
        if writes and not isinstance(given, numpy.ndarray):
            raise TypeError(f"{name} is written, so it must be an array of NumPy, PyTorch or CuPy")
        if _is_foreign(given):
            array = numpy.from_dlpack(given)
        else:
            array = numpy.asarray(given, float if isinstance(given, int) else None)
        return array, array, False, True

    def assign(self, to: Any, values: Any) -> None:
        numpy.copyto(to, values)

    def promote(self, *arrays: Any) -> Any:
        return numpy.result_type(*(array.dtype for array in arrays))

    def can_store(self, dtype: Any, out: Any) -> bool:
        return numpy.can_cast(dtype, out.dtype, "same_kind")

    def wrap(self, result: Any, inputs: tuple[Any, ...]) -> Any:
        for given in inputs:
            if _is_foreign(given) and hasattr(given, "__array_namespace__"):
                return given.__array_namespace__().from_dlpack(result)
        if result.ndim == 0:
            return result[()]
        subclassed = [
            given for given in inputs if isinstance(given, numpy.ndarray) and type(given) is not numpy.ndarray
        ]
        return (
            max(subclassed, key=lambda given: given.__array_priority__).__array_wrap__(result) if subclassed else result
        )


def _is_foreign(given: object) -> bool:
    return hasattr(given, "__dlpack__") and not isinstance(given, numpy.ndarray)


class CuPy(NumPy):
    """CuPy, which has NumPy's types and exceptions."""

    name = "CuPy"

    def __init__(self) -> None:
        import cupy

        self.cupy = cupy

    def export(self, name: str, given: Any, writes: bool) -> Export:
        # DLPack counts strides in whole elements. A stream of -1 asks for no synchronisation.
        regular = given.flags.c_contiguous or all(stride % given.itemsize == 0 for stride in given.strides)
        return given, given.__dlpack__(stream=-1), False, regular

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any) -> New:
        with like.device:
            array = self.cupy.empty(shape, dtype)
        return array, array.__dlpack__(stream=-1)

    def assign(self, to: Any, values: Any) -> None:
        with to.device:
            self.cupy.copyto(to, values)

    def wrap(self, result: Any, inputs: tuple[Any, ...]) -> Any:
        return result

    def stream(self, like: Any) -> Any:
        with like.device:
            return self.cupy.cuda.get_current_stream().ptr


class PyTorch:
    """PyTorch, whose products never mix types."""

    name = "PyTorch"
    value_error = type_error = RuntimeError

    def __init__(self) -> None:
        import torch
        import torch.utils.dlpack

        self.torch, self.tensor, self.forward_ad = torch, torch.Tensor, torch.autograd.forward_ad
        # Unlike `__dlpack__`, these take any tensor as it is stored, and synchronise nothing.
        self.exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.capsule = torch.utils.dlpack.to_dlpack
        self.memory_error = torch.cuda.OutOfMemoryError
        self.dtypes = {name: value for name, value in vars(torch).items() if type(value) is torch.dtype}

    def export(self, name: str, given: Any, writes: bool) -> Export:
        # Only a `dual_level` has tangents, and asking for one is slow.
        if self.torch.is_grad_enabled() and (
            given.requires_grad
            or (self.forward_ad._current_level >= 0 and self.forward_ad.unpack_dual(given).tangent is not None)
        ):
            raise RuntimeError(
                f"{name} requires grad or has a tangent, which anyblas's functions do not record: detach it, use "
                "torch.no_grad(), or call PyTorch's own function after anyblas.torch.enable()"
            )
        if type(given) is not self.tensor and type(given).__torch_dispatch__ is not self.tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {type(given).__name__}, whose rules anyblas would ignore")
        if writes:
            # So that autograd notices if it saved the old values.
            self.torch.autograd.graph.increment_version(given)
        return given, given, given.is_conj(), not given.is_neg()

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any) -> New:
        # A shape is parsed sooner with its keyword.
        tensor = self.torch.empty(size=shape, dtype=self.dtypes.get(dtype, dtype), device=like.device)
        return tensor, tensor

    def assign(self, to: Any, values: Any) -> None:
        to.copy_(values)

    def promote(self, *arrays: Any) -> Any:
        return arrays[0].dtype if all(array.dtype == arrays[0].dtype for array in arrays) else None

    def can_store(self, dtype: Any, out: Any) -> Any:
        return dtype == out.dtype

    def wrap(self, result: Any, inputs: tuple[Any, ...]) -> Any:
        tensor = self.tensor
        for given in inputs:
            if (
                type(given) is not tensor
                and isinstance(given, tensor)
                and not isinstance(given, self.torch.nn.Parameter)
            ):
                return result.as_subclass(type(given))
        return result

    def stream(self, like: Any) -> Any:
        # `torch.cuda.current_stream` would cost more than the rest of the call.
        return self.torch._C._cuda_getCurrentRawStream(like.get_device())


NUMPY = NumPy()
_cupy, _torch = functools.cache(CuPy), functools.cache(PyTorch)


@functools.lru_cache
def library_of(kind: type) -> NumPy | PyTorch:
    """The library of the arrays of a class."""
    ancestors = {(ancestor.__module__, ancestor.__name__) for ancestor in kind.__mro__}
    if ("torch", "Tensor") in ancestors:
        return _torch()
    return _cupy() if ("cupy", "ndarray") in ancestors else NUMPY
