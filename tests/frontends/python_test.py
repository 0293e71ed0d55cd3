"""python_test.py DEVICE tests the Python package on the CPU or on a GPU."""

import os
import pickle
import sys
import tempfile
import threading
import unittest
from pathlib import Path

DEVICE = sys.argv.pop(1)
SKIPPED = 1 if DEVICE == "cuda" and os.environ.get("TENON_REQUIRE_GPU") == "1" else 77
try:
    import numpy as np
    import scipy.sparse as sp
    import scipy.sparse.linalg as spla
    import tenon

    if DEVICE == "cuda":
        import cupy
        import cupyx.scipy.sparse
        import torch
except ModuleNotFoundError as missing:
    print(missing)
    sys.exit(1 if missing.name == "tenon" else SKIPPED)
if DEVICE == "cuda" and not torch.cuda.is_available():
    sys.exit(SKIPPED)
os.environ["TENON_DEVICE"] = DEVICE
TYPES = {"float32": 2e-3, "float64": 1e-6, "complex64": 2e-3, "complex128": 1e-6}


def laplacian(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def unsymmetric(dtype="float64"):
    a = laplacian(6) + sp.diags([0.5, 1.0], [2, 0], shape=(36, 36))
    return sp.csr_array(a * (1 + 0.5j if "complex" in dtype else 1), dtype=dtype)


def known(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape)


def assert_near(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape, (actual.shape, expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


class Solving(unittest.TestCase):
    def test_every_format_and_type(self):
        for dtype, tolerance in TYPES.items():
            a, x = unsymmetric(dtype), known(36).astype(dtype)
            forms = [a.asformat(name) for name in ("csr", "csc", "coo", "dia", "dok", "lil")]
            forms += [a.tobsr((3, 3)), a.tobsr((2, 3)), sp.csc_matrix(a), a.toarray()]
            for form in forms:
                with self.subTest(dtype=dtype, form=type(form)):
                    found = tenon.solve(form, a @ x)
                    self.assertEqual(found.dtype, dtype)
                    assert_near(found, x, tolerance)

    def test_arrays_as_users_have_them(self):
        a, x = unsymmetric(), known(36, 3)
        b = a @ x
        wide = a.copy()
        wide.indptr, wide.indices = a.indptr.astype(np.int64), a.indices.astype(np.int64)
        assert_near(tenon.solve(wide, b), x)
        assert_near(tenon.solve(a, b[:, 1]), x[:, 1])
        assert_near(tenon.solve(a, b[:, :1].astype(">f8")), x[:, :1])
        assert_near(tenon.solve(a, sp.csc_array(b)), x)
        assert_near(tenon.solve(a, 1j * b), 1j * x)
        assert_near(tenon.solve(a, b[:, :0]), x[:, :0])
        twice = sp.coo_array(([1, 1, 4, 1], ([0, 0, 1, 0], [0, 0, 1, 1])))
        assert_near(tenon.solve(twice, [4, 8]), np.array([1.0, 2.0]))
        assert_near(tenon.solve([[1, 0], [1, 1], [1, 2]], [1, 2, 6]), np.array([0.5, 2.5]))

    def test_the_keywords_of_scipy(self):
        a, x = laplacian(30), known(900)
        guess = x + 1e-3
        with tenon.System(a, preset="jacobi-cg", past_solutions=0) as system:
            assert_near(system.solve(a @ x, rtol=1e-13), x, 1e-10)
            tight = system.report["iterations"]
            system.solve(a @ x, x0=guess, rtol=np.float32(1e-3))
            self.assertLess(system.report["iterations"], tight / 2)
            self.assertAlmostEqual(system.report["initial_residual"], np.linalg.norm(a @ (guess - x)))
        assert_near(guess, x + 1e-3, 0)
        assert_near(tenon.solve(a, a @ x, guess, rtol=0, atol=1e-11, maxiter=None), x, 1e-9)

    def test_a_failure_has_its_message_and_the_best_x(self):
        a, b = laplacian(30), known(900)
        with self.assertRaisesRegex(tenon.Error, "not_converged: .*iteration cap") as caught:
            tenon.solve(a, b, maxiter=5, method="gmres")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.status, error.report["iterations"]), (1, 5))
        self.assertAlmostEqual(np.linalg.norm(b - a @ error.x), error.report["residual"])
        self.assertLess(error.report["residual"], np.linalg.norm(b) / 2)

    def test_bad_input_is_named(self):
        a, b = laplacian(3), np.ones(9)
        for kind, cause, attempt in [
            (ValueError, "b must have 9 rows", lambda: tenon.solve(a, np.ones(10))),
            (ValueError, "x0 has the shape", lambda: tenon.solve(a, b, np.ones(1))),
            (TypeError, "real or complex", lambda: tenon.solve(a, ["1"] * 9)),
            (TypeError, "sparse matrix", lambda: tenon.solve(spla.aslinearoperator(a), b)),
            (TypeError, "callback .* function", lambda: tenon.solve(a, b, callback=lambda x: None)),
            (tenon.Error, "element 0 of b is NaN", lambda: tenon.solve(a, b * np.nan)),
            (tenon.Error, "'method'", lambda: tenon.solve(a, b, methd="cg")),
            (tenon.Error, "'cg, stop: 1'", lambda: tenon.solve(a, b, method="cg, stop: 1")),
        ]:
            with self.assertRaisesRegex(kind, cause) as caught:
                attempt()
            self.assertIsNone(getattr(caught.exception, "x", None))


class Systems(unittest.TestCase):
    def test_new_values_keep_the_analysis(self):
        a, x = unsymmetric("complex128"), known(36)
        system = tenon.System(a, preconditioner={"type": "iluk", "fill": 1}, preset="ilu-gmres", stop={"rtol": 1e-11})
        for scale in (1, 2, 3):
            system.set_matrix(scale * a)
            assert_near(system.solve(scale * a @ x), x, 1e-9)
        facts = [system.report[key] for key in ("analyses", "setups", "preconditioner", "device")]
        self.assertEqual(facts, [1, 3, "iluk", DEVICE])
        assert_near(system.solve(3 * a.T @ x, trans="T"), x)
        assert_near(system.solve(3 * a.T.conj() @ x, trans="H"), x)
        system.close()
        self.assertRaisesRegex(tenon.Error, "destroyed", system.solve, x)

    def test_a_file_and_a_set_up_before_b(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "solvers: é.yaml"
            file.write_text("version: 1\nsolvers: {mine: {method: direct}}")
            system = tenon.System([[1, 2], [2, 4]], config=file, solver="mine")
        system.analyse()
        self.assertRaisesRegex(tenon.Error, "singular", system.set_up)

    def test_it_preconditions_the_solvers_of_scipy(self):
        a, x = laplacian(50), known(2500)
        for options, most in (({"preconditioner": "amg"}, 25), ({}, 2)):
            steps = []
            found, failure = spla.cg(a, a @ x, rtol=1e-10, M=tenon.System(a, **options), callback=steps.append)
            self.assertEqual(failure, 0)
            self.assertLessEqual(len(steps), most)
            assert_near(found, x)
        assert_near(tenon.System(a, preconditioner="jacobi") @ known(2500, 2), known(2500, 2) / 4, 1e-15)

    def test_its_adjoint_solves_with_the_conjugate_transpose(self):
        a, x = unsymmetric("complex128"), known(36)
        assert_near(tenon.System(a).H @ (a.T.conj() @ x), x)
        assert_near(spla.bicg(a, a @ x, M=tenon.System(a, method="direct"), maxiter=1)[0], x)
        with self.assertRaisesRegex(NotImplementedError, "no adjoint"):
            spla.bicg(a, a @ x, M=tenon.System(a, preconditioner="ilu0"))

    def test_null_space_coordinates_and_fields(self):
        a = laplacian(20)
        floating, x = a - sp.diags(a.sum(axis=1)), known(400) - known(400).mean()
        system = tenon.System(floating, preset="amg-cg")
        system.set_null_space(np.ones(400))
        assert_near(system.solve(floating @ x), x, 1e-5)

        pairs, x = sp.csr_array(sp.kron(a, [[2, 1], [1, 2]])), known(800)
        system = tenon.System(pairs, preset="amg-cg")
        system.set_coordinates([divmod(node, 20) for node in range(400)])
        assert_near(system.solve(pairs @ x), x, 1e-5)
        self.assertEqual(system.report["preconditioner.modes"], 3)

        system = tenon.System(pairs, method="gmres", preconditioner="split")
        system.set_fields(np.arange(800) >= 200)
        assert_near(system.solve(pairs @ x), x, 1e-5)
        self.assertEqual(system.report["preconditioner.part_rows"], "200 600")
        self.assertRaisesRegex(tenon.Error, "row 64", system.set_fields, np.arange(800))

    def test_the_samples_of_the_manual(self):
        sys.path.append(str(Path(__file__).resolve().parents[1] / "manual"))
        from pages import manual

        samples = [[block.text for block in page.blocks if block.language == "python"] for page in manual()]
        self.assertTrue(any(samples))
        for of_page in samples:
            exec("".join(of_page), {})

    def test_other_threads_run_during_a_solve(self):
        # With so long an interval, this thread gives up the GIL only within the library.
        system, b = tenon.System(laplacian(200), preset="jacobi-cg"), np.ones(40_000)
        events, go = [], threading.Event()
        other = threading.Thread(target=lambda: (go.wait(), events.append("other")))
        interval = sys.getswitchinterval()
        sys.setswitchinterval(100)
        try:
            other.start()
            go.set()
            system.solve(b)
            events.append("solved")
            other.join()
        finally:
            sys.setswitchinterval(interval)
        self.assertEqual(events, ["other", "solved"])


@unittest.skipUnless(DEVICE == "cuda", "these arrays need a GPU")
class GpuArrays(unittest.TestCase):
    def test_cupy(self):
        for dtype, tolerance in TYPES.items():
            a, x = unsymmetric(dtype), known(36, 2).astype(dtype)
            on_gpu = cupyx.scipy.sparse.csr_matrix(a)
            for form in (on_gpu, on_gpu.tocsc(), on_gpu.tocoo(), on_gpu.toarray(), a):
                found = tenon.solve(form, cupy.asarray(a @ x), x0=np.ones((36, 2), dtype))
                self.assertIsInstance(found, cupy.ndarray)
                assert_near(found.get(), x, tolerance)

    def test_pytorch(self):
        for place in ("cuda", "cpu"):
            for dtype, tolerance in TYPES.items():
                a, x = unsymmetric(dtype), known(36, 2).astype(dtype)
                dense = torch.tensor(a.toarray(), device=place)
                b = torch.tensor((a @ x).conj(), device=place, requires_grad=True).conj()
                sparse = dense.to_sparse_csr(), dense.to_sparse_csc(), dense.to_sparse(), dense.to_sparse_bsr((3, 3))
                for form in (*sparse, dense):
                    found = tenon.solve(form, b, x0=torch.ones_like(b))
                    self.assertEqual(found.device.type, place)
                    assert_near(found.cpu().numpy(), x, tolerance)

    def test_only_x_is_allocated(self):
        a, b = cupyx.scipy.sparse.csr_matrix(laplacian(64)), cupy.ones(4096)
        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc):
            x = tenon.solve(a, b)
        self.assertEqual(pool.total_bytes(), x.nbytes)

    def test_a_solve_waits_for_the_current_stream(self):
        a, x = laplacian(20), known(400)
        system, ready = tenon.System(a), torch.tensor(a @ x, device="cuda")
        system.solve(ready)
        stream = torch.cuda.Stream()
        for view in (lambda b: b, cupy.asarray):
            b = torch.zeros_like(ready)
            given = view(b)
            torch.cuda.synchronize()
            with torch.cuda.stream(stream), cupy.cuda.ExternalStream(stream.cuda_stream):
                torch.cuda._sleep(400_000_000)
                b.copy_(ready)
                assert_near(cupy.asarray(system.solve(given)).get(), x, 1e-5)


if __name__ == "__main__":
    unittest.main()
