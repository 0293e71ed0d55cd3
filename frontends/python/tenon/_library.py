"""Declares the calls of tenon.h that the package uses. ctypes releases the GIL during each."""

from ctypes import CDLL, POINTER, Structure, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

# These are values of the enums in tenon.h.
TYPE_CODES = {"float64": 1, "float32": 2, "complex128": 3, "complex64": 4, "int32": 32, "int64": 64}
LAYOUTS = {"csr": 1, "csc": 2, "coo": 3, "bsr": 5}
OPERATIONS = {"N": 0, "T": 1, "H": 2}
INVALID_CONFIG = -3


class Array(Structure):
    """This is tenon_array."""

    _fields_ = (("size", c_size_t), ("data", c_void_p), ("length", c_int64), ("leading", c_int64), ("type", c_int64))


_ARRAY = POINTER(Array)
_ARGUMENTS: dict[str, list[Any]] = {
    "create": [POINTER(c_void_p), c_char_p, c_char_p],
    "destroy": [c_void_p],
    "set_option": [c_void_p, c_char_p, c_char_p],
    "set_stream": [c_void_p, c_void_p],
    "unset_stream": [c_void_p],
    "set_pattern_arrays": [c_void_p, c_int, c_int64, c_int64, c_int64, _ARRAY, _ARRAY, c_int],
    "set_values_arrays": [c_void_p, _ARRAY, _ARRAY, _ARRAY],
    "set_null_space_arrays": [c_void_p, c_int64, _ARRAY],
    "set_coordinates_arrays": [c_void_p, c_int64, _ARRAY, _ARRAY, _ARRAY],
    "set_fields_arrays": [c_void_p, _ARRAY],
    "analyse": [c_void_p],
    "set_up": [c_void_p],
    "solve_transposed_arrays": [c_void_p, c_int, c_int64, _ARRAY, _ARRAY],
    "precondition_arrays": [c_void_p, _ARRAY, _ARRAY],
    "get_report": [c_void_p, POINTER(c_char_p)],
}

_library = CDLL(str(Path(__file__).parent / "lib" / "libtenon.so.1"))
for _name, _types in _ARGUMENTS.items():
    getattr(_library, f"tenon_{_name}").argtypes = _types
for _name in ("last_error", "status_name", "version"):
    getattr(_library, f"tenon_{_name}").restype = c_char_p


class Error(RuntimeError):
    """A call has returned a nonzero status.

    `status` is its number and `name` its name, such as "not_converged". If a solve has run, `x` is the best
    solution that it found and `report` is its report. Otherwise both are None.
    """

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status
        self.name: str = _library.tenon_status_name(status).decode()
        self.x: Any = None
        self.report: dict[str, Any] | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


def call(name: str, *arguments: object) -> None:
    """Calls tenon_`name`, and raises an Error unless it succeeds."""
    if status := getattr(_library, f"tenon_{name}")(*arguments):
        raise Error(_library.tenon_last_error().decode(), status)


def version() -> str:
    return str(_library.tenon_version().decode())
