"""Defines the System, which owns one tenon_system, and the function that solves in one call."""

import json
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_void_p
from typing import Any, Literal

import numpy as np
from scipy.sparse.linalg import LinearOperator

from tenon._arrays import as_array, by_columns, described, scalar_type, solution_like, stream_of, type_of
from tenon._library import INVALID_CONFIG, LAYOUTS, OPERATIONS, Error, call
from tenon._matrices import matrix_of

# SciPy's solvers have these keywords for keys of the YAML.
_SCIPY_KEYS = {"rtol": "stop.rtol", "atol": "stop.atol", "maxiter": "stop.max_iterations"}


def _as_yaml(key: str, value: object) -> bytes:
    """JSON is YAML too, and its quotes keep a text from being read as anything else."""

    def plain(other: Any) -> object:
        if isinstance(other, os.PathLike):
            return os.fspath(other)
        if isinstance(other, np.generic):
            return other.item()
        raise TypeError(f"{key} is set as a key of Tenon's YAML, which cannot hold a {type(other).__name__}")

    return json.dumps(value, default=plain, ensure_ascii=False).encode()


class System(LinearOperator):  # type: ignore[misc]
    """Holds a matrix with its solver, and keeps the analysis and the set-up between solves.

    `config` and `solver` name a YAML file and its entry. The other keywords are those of `set_options`.

    As a LinearOperator it applies the inverse of its `preconditioner`, or solves with A if it has none.
    """

    def __init__(
        self, A: Any, *, config: str | os.PathLike[str] | None = None, solver: str = "", **options: object
    ) -> None:
        self._handle = c_void_p()
        call("create", byref(self._handle), os.fsencode(config or ""), solver.encode())
        self._destroy = weakref.finalize(self, call, "destroy", self._handle)
        self._destroy.atexit = False  # A daemon thread may still be solving.
        self._lock = threading.RLock()
        self.set_options(**options)
        self.set_matrix(A)

    def close(self) -> None:
        """Frees the memory now. Otherwise that happens when the last reference to the system goes."""
        with self._lock:
            self._destroy()

    def __enter__(self) -> "System":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def set_options(self, **options: object) -> None:
        """Sets keys of the YAML, with dicts and lists for nested ones, or SciPy's `rtol`, `atol` and `maxiter`.

        A value of None leaves its key as it is.
        """
        with self._lock:
            self._has_preconditioner = True  # The library tells, when it is first applied.
            for key in sorted(options, key=lambda key: key != "preset"):  # The other keys refine a preset.
                if options[key] is not None:
                    call("set_option", self._handle, _SCIPY_KEYS.get(key, key).encode(), _as_yaml(key, options[key]))

    def set_matrix(self, A: Any) -> None:
        """Copies a new matrix. If its pattern is the same as before, the analysis is kept."""
        a = matrix_of(A)
        rows, columns = (length // a.block_size for length in a.shape)
        count = a.block_size if a.layout == "bsr" else len(a.values)
        with self._after(a.values):
            indices = map(described, a.indices)
            call("set_pattern_arrays", self._handle, LAYOUTS[a.layout], rows, columns, count, *indices, 0)
            LinearOperator.__init__(self, type_of(a.values), a.shape[::-1])
            call("set_values_arrays", self._handle, None, described(a.values), None)

    def set_coordinates(self, coordinates: Any) -> None:
        """Gives multigrid the positions of a structure's nodes: a row for each, with 2 or 3 columns."""
        positions = by_columns(as_array(coordinates), "float64")
        if positions.ndim != 2 or positions.shape[1] not in (2, 3):
            raise ValueError(f"the coordinates need 2 or 3 columns, but their shape is {tuple(positions.shape)}")
        axes = [described(positions[:, axis]) for axis in range(positions.shape[1])]
        for axis in axes:
            axis.leading = 1  # Here it is the stride.
        with self._after(positions):
            call("set_coordinates_arrays", self._handle, len(positions), *[*axes, None][:3])

    def set_null_space(self, vectors: Any) -> None:
        """Says that A is singular, and that this vector, or these columns, span its null space."""
        basis = self._vectors(vectors, self.shape[0], "the null space")
        with self._after(basis):
            call("set_null_space_arrays", self._handle, self._count(basis), described(basis))

    def set_fields(self, field_of_row: Any) -> None:
        """Gives the number of each row's physical field, for the preconditioner `split`."""
        given = as_array(field_of_row)
        if given.shape != (self.shape[1],) or not type_of(given).startswith(("int", "uint", "bool")):
            raise ValueError(f"the fields must be {self.shape[1]} integers, one for each row")
        fields = by_columns(given, "int64")
        with self._after(fields):
            call("set_fields_arrays", self._handle, described(fields))

    def analyse(self) -> None:
        """Does the analysis now, and not in the next solve."""
        with self._lock:
            call("analyse", self._handle)

    def set_up(self) -> None:
        """Factors the matrix or builds the preconditioner now. A direct method raises an Error if A is singular."""
        with self._lock:
            call("set_up", self._handle)

    def solve(self, b: Any, x0: Any = None, *, trans: Literal["N", "T", "H"] = "N", **options: object) -> Any:
        """Returns the solution of Ax = b for a vector b, or for each of its columns, as an array of b's kind.

        `x0` is the initial guess. `trans` asks for the transpose or the conjugate transpose of A. The other
        keywords are passed to `set_options`, and so stay in force.
        """
        if trans not in OPERATIONS:
            raise ValueError(f"trans must be 'N', 'T' or 'H', and not {trans!r}")
        with self._lock:
            if options:
                self.set_options(**options)
            unknowns, equations = self.shape if trans == "N" else self.shape[::-1]
            guess = None if x0 is None else as_array(x0)
            is_complex = guess is not None and type_of(guess).startswith("complex")
            given = self._vectors(b, equations, "b", "complex64" if is_complex else "float32")
            x = solution_like(given, unknowns, guess)
            arguments = OPERATIONS[trans], self._count(given), described(given), described(x)
            try:
                with self._after(given):
                    call("solve_transposed_arrays", self._handle, *arguments)
            except Error as error:
                if error.status > 0:
                    error.x, error.report = x, self.report
                raise
        return x

    @property
    def report(self) -> dict[str, Any]:
        """Describes the last solve, with keys such as "iterations", "device" and "history"."""
        text = c_char_p()
        with self._lock:
            call("get_report", self._handle, byref(text))
            return dict(json.loads(text.value or b""))

    def _matvec(self, r: Any) -> Any:
        if not self._has_preconditioner:
            return self.solve(r)
        given = self._vectors(r, self.shape[1], "r")
        z = solution_like(given, self.shape[0], None)
        try:
            with self._after(given):
                call("precondition_arrays", self._handle, described(given), described(z))
        except Error as error:
            if error.status != INVALID_CONFIG:
                raise
            self._has_preconditioner = False
            return self.solve(r)
        return z

    def _rmatvec(self, r: Any) -> Any:
        if self._has_preconditioner:
            self._matvec(np.zeros(self.shape[1], self.dtype))  # That finds out whether there really is one.
        if self._has_preconditioner:
            raise NotImplementedError("Tenon's preconditioners have no adjoint; use bicgstab or gmres")
        return self.solve(r, trans="H")

    def _vectors(self, given: Any, rows: int, name: str, least_type: str = "float32") -> Any:
        """Returns one vector or several columns, in a type that is at least as wide as that of A."""
        array = as_array(given)
        if array.ndim not in (1, 2) or array.shape[0] != rows:
            raise ValueError(f"{name} must have {rows} rows, but its shape is {tuple(array.shape)}")
        return by_columns(array, scalar_type(type_of(array), self.dtype.name, least_type))

    @staticmethod
    def _count(vectors: Any) -> int:
        return int(vectors.shape[1]) if vectors.ndim == 2 else 1

    @contextmanager
    def _after(self, array: Any) -> Iterator[None]:
        """Takes the lock, and makes the calls within wait for the work that produces the array."""
        stream = stream_of(array)
        with self._lock:
            if stream is None:
                yield
                return
            call("set_stream", self._handle, stream)
            try:
                yield
            finally:
                call("unset_stream", self._handle)  # The stream may not live as long as the system.


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    maxiter: int | None = None,
    **options: Any,
) -> Any:
    """Returns the solution of Ax = b, or raises an Error. The other keywords are those of a System."""
    with System(A, **options, rtol=rtol, atol=atol, maxiter=maxiter) as system:
        return system.solve(b, x0)
