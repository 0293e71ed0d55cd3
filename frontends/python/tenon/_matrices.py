"""Takes the arrays out of a sparse matrix of SciPy, CuPy or PyTorch."""

import sys
from dataclasses import dataclass
from typing import Any

import scipy.sparse

from tenon._arrays import as_array, by_columns, is_cupy, is_tensor, scalar_type, type_of


@dataclass(frozen=True)
class Matrix:
    """Holds a matrix in one of Tenon's layouts. The shape counts single rows and columns, even with blocks."""

    layout: str
    shape: tuple[int, int]
    indices: tuple[Any, Any]
    values: Any
    block_size: int = 1


def _assembled(layout: str, shape: tuple[int, ...], first: Any, second: Any, values: Any) -> Matrix:
    if len(shape) != 2:
        raise ValueError(f"A must have two dimensions, but its shape is {tuple(shape)}")
    index_type = "int32" if type_of(first) == type_of(second) == "int32" else "int64"
    return Matrix(
        layout,
        (int(shape[0]), int(shape[1])),
        (by_columns(first, index_type), by_columns(second, index_type)),
        by_columns(values.reshape(-1), scalar_type(type_of(values))),
        int(values.shape[1]) if layout == "bsr" else 1,
    )


def _from_tensor(a: Any) -> Matrix:
    layout = str(a.layout).removeprefix("torch.sparse_")
    if layout == "csr" or (layout == "bsr" and a.values().shape[-1] == a.values().shape[-2]):
        return _assembled(layout, a.shape, a.crow_indices(), a.col_indices(), a.values())
    if layout == "csc":
        return _assembled(layout, a.shape, a.ccol_indices(), a.row_indices(), a.values())
    entries = a.detach().to_sparse(layout=sys.modules["torch"].sparse_coo)  # Duplicates may stay: Tenon sums them.
    return _assembled("coo", a.shape, entries._indices()[0], entries._indices()[-1], entries._values())


def matrix_of(a: Any) -> Matrix:
    """CSR, CSC, COO and BSR with square blocks are taken as they are. Any other form is converted."""
    if is_tensor(a):
        return _from_tensor(a)
    if is_cupy(a):
        rows, *columns = a.nonzero()
        return _assembled("coo", a.shape, rows, columns[0] if columns else rows, a[a != 0])
    if not hasattr(a, "tocsr"):
        dense = as_array(a)
        if dense.ndim != 2:
            raise TypeError(f"A must be a sparse matrix or an array with two dimensions, and not {type(a).__name__}")
        a = scipy.sparse.csr_array(dense.astype(scalar_type(type_of(dense))))
    if a.format == "coo":
        return _assembled("coo", a.shape, a.row, a.col, a.data)
    if a.format not in ("csr", "csc") and not (a.format == "bsr" and a.blocksize[0] == a.blocksize[1]):
        a = a.tocsr()
    return _assembled(a.format, a.shape, a.indptr, a.indices, a.data)
