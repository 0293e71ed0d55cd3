"""BoomerAMG of hypre 3.1, built for CUDA with 32-bit indices, and with Open MPI or without MPI."""

import ctypes
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from ..arrays import Scalars
from ..problem import Problem
from .cuda import Cuda
from .trial import PEER_ITERATIONS, SolverError, Stopwatch, Trial, as_c_argument, faster_of_two

ON_DEVICE, PARCSR = 1, 5555
PMIS, EXTENDED_I, TWO_STAGE_EXTENDED, L1_JACOBI, CHEBYSHEV = 8, 6, 5, 18, 16

# Each key ends the name of a setter. A real parameter must be written as a float, since its type decides the call.
Settings = Mapping[str, float]


def configurations(block_size: int, suits_cg: bool) -> dict[str, Settings]:
    """Returns the settings of BoomerAMG that are tried, by name."""
    usual = {
        "MaxIter": 1, "Tol": 0.0, "NumFunctions": block_size, "KeepTranspose": 1, "StrongThreshold": 0.25,
        "CoarsenType": PMIS, "InterpType": EXTENDED_I, "PMaxElmts": 4, "RelaxType": L1_JACOBI,
    }
    smoother, smoothing = ("chebyshev", {"RelaxType": CHEBYSHEV}) if suits_cg else ("2-sweeps", {"NumSweeps": 2})
    return {
        "boomer": usual,
        "boomer-aggressive": {**usual, "AggNumLevels": 1, "AggInterpType": TWO_STAGE_EXTENDED, "AggPMaxElmts": 4},
        f"boomer-0.5-{smoother}": {**usual, "StrongThreshold": 0.5, **smoothing},
    }


class Hypre:
    def __init__(self, library: str, cuda: Cuda) -> None:
        self.library, self._cuda = ctypes.CDLL(library), cuda
        self.communicator = ctypes.c_void_p()  # A build without MPI ignores it.
        if hasattr(self.library, "ompi_mpi_comm_self"):
            self.library.MPI_Init(None, None)
            self.communicator = ctypes.cast(self.library.ompi_mpi_comm_self, ctypes.c_void_p)
        self.call("Initialize")
        self.call("SetMemoryLocation", ON_DEVICE)
        self.call("SetExecutionPolicy", ON_DEVICE)
        self.call("SetSpGemmUseVendor", 0)
        self.call("SetUseGpuRand", 1)
        cuda.keep_freed_memory()

    def call(self, name: str, *arguments: object, may_fail: bool = False) -> None:
        """Waits for the GPU, so that the call can be timed. An error flag would last, so it is cleared."""
        flags = getattr(self.library, f"HYPRE_{name}")(*map(as_c_argument, arguments))
        self._cuda.synchronise()
        if flags:
            self.library.HYPRE_ClearAllErrors()
            if not may_fail:
                raise SolverError(f"HYPRE_{name} failed with flags {flags}")

    def get(self, name: str, *arguments: object) -> ctypes.c_void_p:
        """Calls a function that returns a handle in its last argument."""
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def assemble(self, kind: str, rows: int, *arrays: ctypes.c_void_p) -> tuple[ctypes.c_void_p, ctypes.c_void_p]:
        """Returns an IJMatrix or an IJVector, and the ParCSR object behind it."""
        ranges = (0, rows - 1, 0, rows - 1) if kind == "IJMatrix" else (0, rows - 1)
        ij = self.get(f"{kind}Create", self.communicator, *ranges)
        self.call(f"{kind}SetObjectType", ij, PARCSR)
        self.call(f"{kind}Initialize", ij)
        self.call(f"{kind}SetValues", ij, rows, *arrays)
        self.call(f"{kind}Assemble", ij)
        return ij, self.get(f"{kind}GetObject", ij)


def trials(library: str, problem: Problem) -> Iterator[Trial]:
    """Times the copies, set-up and solve of each configuration. The assembly is left out, which favours hypre."""
    cuda, rows, suits_cg = Cuda(), problem.rows, problem.suits_cg()
    hypre, krylov = Hypre(library, cuda), "ParCSRPCG" if suits_cg else "ParCSRBiCGSTAB"

    row_start, columns, values = problem.compressed_rows()
    lengths, numbers = np.diff(row_start), np.arange(rows, dtype=np.int32)
    on_host: list[Scalars] = [lengths, numbers, columns, values, problem.b, np.zeros(rows)]
    on_device = [cuda.allocate_like(array) for array in on_host]
    copies = [Stopwatch(), Stopwatch()]
    for stopwatch in copies:
        with stopwatch:  # The upload of x stands for its download, which moves as many bytes.
            for memory, array in zip(on_device, on_host, strict=True):
                cuda.upload(memory, array)
    copy_ms = min(stopwatch.ms for stopwatch in copies)

    row_lengths, row_numbers, device_columns, device_values, device_b, device_x = on_device
    _, a = hypre.assemble("IJMatrix", rows, row_lengths, row_numbers, device_columns, device_values)
    _, b = hypre.assemble("IJVector", rows, row_numbers, device_b)
    ij_x, x = hypre.assemble("IJVector", rows, row_numbers, device_x)

    def run(name: str, settings: Settings) -> Trial:
        amg, solver = hypre.get("BoomerAMGCreate"), hypre.get(f"{krylov}Create", hypre.communicator)
        for key, value in settings.items():
            hypre.call(f"BoomerAMGSet{key}", amg, value)
        hypre.call(f"{krylov}SetTol", solver, problem.rtol)
        hypre.call(f"{krylov}SetMaxIter", solver, PEER_ITERATIONS)
        if suits_cg:  # By default hypre's CG would measure the residual in the preconditioner's norm.
            hypre.call("ParCSRPCGSetTwoNorm", solver, 1)
        cycle, build = hypre.library.HYPRE_BoomerAMGSolve, hypre.library.HYPRE_BoomerAMGSetup
        hypre.call(f"{krylov}SetPrecond", solver, cycle, build, amg)
        hypre.call("ParVectorSetConstantValues", x, 0.0)
        # These two also raise flags for warnings and for a missed tolerance, so the residual is left to decide.
        with Stopwatch() as setup:
            hypre.call(f"{krylov}Setup", solver, a, b, x, may_fail=True)
        with Stopwatch() as solve:
            hypre.call(f"{krylov}Solve", solver, a, b, x, may_fail=True)

        iterations, result = ctypes.c_int(), np.zeros(rows)
        hypre.call(f"{krylov}GetNumIterations", solver, ctypes.byref(iterations))
        hypre.call(f"{krylov}Destroy", solver)
        hypre.call("BoomerAMGDestroy", amg)
        hypre.call("IJVectorGetValues", ij_x, rows, row_numbers, device_x)
        cuda.download(result, device_x)
        phases = {"copy_ms": copy_ms, "setup_ms": setup.ms, "solve_ms": solve.ms}
        return Trial(name, result, facts={"first_ms": sum(phases.values()), "iterations": iterations.value, **phases})

    for name, settings in configurations(problem.block_size, suits_cg).items():
        try:
            yield faster_of_two(partial(run, f"hypre {name}", settings))
        except SolverError as error:
            yield Trial(f"hypre {name}", facts={"error": str(error)})
