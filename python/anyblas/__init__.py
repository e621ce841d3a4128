"""One BLAS for CPUs and GPUs, on the arrays of NumPy, PyTorch and CuPy.

Each function runs where its arrays are, on the current stream, and returns an array of the same library:

    c = anyblas.matmul(a, b)
    x = anyblas.solve(anyblas.lower(a), y)

`anyblas.torch.enable()` routes PyTorch's own float32 products through anyblas.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from anyblas._native import *  # noqa: F403
from anyblas._views import band as band
from anyblas._views import packed as packed

if TYPE_CHECKING:
    from anyblas import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        # Importing PyTorch takes seconds, so that waits until it is wanted.
        if name == "torch":
            return importlib.import_module("anyblas.torch")
        raise AttributeError(f"module 'anyblas' has no attribute {name!r}")
