"""Hides the differences between the arrays of NumPy, CuPy and PyTorch. None of the last two is imported here."""

import sys
from ctypes import sizeof
from math import prod
from typing import Any

import numpy as np
import scipy.sparse

from tenon._library import TYPE_CODES, Array


def is_tensor(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def is_cupy(array: object) -> bool:
    return "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray)


def as_array(given: Any) -> Any:
    if is_tensor(given) or is_cupy(given):
        return given
    return given.toarray() if scipy.sparse.issparse(given) else np.asarray(given)


def type_of(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.") if is_tensor(array) else str(array.dtype.name)


def scalar_type(*types: str) -> str:
    """Returns the one of Tenon's four types that holds all of these. Integers count as double."""
    numbers = "float", "bfloat", "complex", "int", "uint", "bool"
    if unknown := [name for name in types if not name.startswith(numbers)]:
        raise TypeError(f"Tenon takes real or complex numbers, and not {unknown[0]}")
    is_single = all(name in ("float16", "bfloat16", "float32", "complex32", "complex64") for name in types)
    if any(name.startswith("complex") for name in types):
        return "complex64" if is_single else "complex128"
    return "float32" if is_single else "float64"


def by_columns(array: Any, dtype: str) -> Any:
    """Returns the array in that type, with each column contiguous. It makes a copy only if it must."""
    if is_tensor(array):
        plain = array.detach().resolve_conj().resolve_neg().to(getattr(sys.modules["torch"], dtype))
        return plain.t().contiguous().t()
    if is_cupy(array):
        return sys.modules["cupy"].asfortranarray(array, dtype)
    return np.require(array, dtype, ["F_CONTIGUOUS", "ALIGNED"])


def solution_like(b: Any, rows: int, guess: Any) -> Any:
    """Returns a new array of the kind and type of b, which holds the guess, or zeros for None."""
    shape = (rows, *b.shape[1:])
    module = sys.modules["cupy"] if is_cupy(b) else np
    x = b.new_zeros(shape[::-1]).t() if is_tensor(b) else module.zeros(shape, b.dtype, order="F")
    if guess is not None:
        if guess.shape[:1] != shape[:1] or prod(guess.shape) != prod(shape):
            raise ValueError(f"x0 has the shape {tuple(guess.shape)}, but x has {shape}")
        given = sys.modules["torch"].as_tensor(guess).detach() if is_tensor(b) else module.asarray(guess)
        x[...] = given.reshape(shape)
    return x


def described(array: Any) -> Array:
    """Describes a result of by_columns. The description keeps no reference to it."""
    address = array.data_ptr() if is_tensor(array) else array.data.ptr if is_cupy(array) else array.ctypes.data
    return Array(sizeof(Array), address, prod(array.shape), array.shape[0], TYPE_CODES[type_of(array)])


def stream_of(array: Any) -> int | None:
    """Returns the current stream of the array's library, or None for an array on the host."""
    if is_tensor(array) and array.is_cuda:
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)
    return int(sys.modules["cupy"].cuda.get_current_stream().ptr) if is_cupy(array) else None
