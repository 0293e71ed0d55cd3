// Systems that nobody here made, from $TENON_TEST_MATRICES. Its index.tsv has their facts and their credits.
#include <filesystem>

#include "input/matrix_file.hpp"
#include "support/typed.hpp"

namespace tenon::test {
namespace {

std::string folder() {
  const char *const given = std::getenv("TENON_TEST_MATRICES");
  return given ? given : TENON_SOURCE_DIR "/../shared/matrices";
}

void require_matrices() {
  if (!std::filesystem::exists(folder() + "/index.tsv")) GTEST_SKIP() << "no matrices in " << folder();
}

Csr matrix(const std::string &name) { return cli::load_matrix(folder() + "/solve/" + name + ".mtx.gz"); }

class PublicMatrices : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) require_matrices();
  }
};
INSTANTIATE_TEST_SUITE_P(On, PublicMatrices, testing::Values("cpu", "cuda"),
                         [](const auto &each) { return each.param; });

TEST_P(PublicMatrices, IluCgAndIcCgSolveTheDefiniteOnes) {
  for (const char *name : {"bcsstk16", "shallow_water1", "evsl_stiff1", "1138_bus"}) {
    const Csr a = matrix(name);
    for (const char *preset : {"ilu-cg", "ic-cg"}) {
      const System system = system_for(a, {{"preset", preset}});
      for (const Vector &b : {Vector(a.rows, 1), a.times(random_vector(a.cols, 1))}) {
        EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8) << name << ", " << preset;
        EXPECT_LT(system.integer("iterations"), 200);
      }
    }
  }
}

TEST_P(PublicMatrices, DirectSolvesSomeOfEachKind) {
  for (const char *name : {"bcsstk24", "1138_bus", "west0479", "gemat11", "sqd_cvxqp3_m", "ACTIVSg200_kkt"}) {
    const Csr a = matrix(name);
    const Vector b = a.times(Vector(a.cols, 1)), x = system_for(a, {{"method", "direct"}}).solved(b);
    EXPECT_LE(a.relative_residual(b, x), 1e-8) << name;
    EXPECT_TRUE(near(x, Vector(a.cols, 1), 1e-3)) << name;
  }
}

TEST_P(PublicMatrices, QrSolvesTheWideOneAndConsistentSingularOnes) {
  for (const char *name : {"lp_e226", "zenios", "stokes64"}) {
    const Csr a = matrix(name);
    const Vector b = a.times(random_vector(a.cols, 4));
    EXPECT_LE(a.relative_residual(b, system_for(a, {{"method", "qr"}}).solved(b)), 1e-8) << name;
  }
}

TEST_P(PublicMatrices, QrSolvesTheUnsymmetricAndTheTallOnes) {
  for (const char *name : {"west0479", "cavity14", "well1850", "illc1033", "gemat11", "sherman3"}) {
    const Csr a = matrix(name);
    const Vector b = a.times(Vector(a.cols, 1)), x = system_for(a, {{"method", "qr"}}).solved(b);
    EXPECT_LE(a.relative_residual(b, x), 1e-8) << name;
    EXPECT_TRUE(near(x, Vector(a.cols, 1), 1e-4)) << name;
  }
  const Csr cavity = matrix("cavity14");
  const Vector b = read_vector(folder() + "/rhs/cavity14_b.mtx.gz", cavity.rows);
  EXPECT_LE(cavity.relative_residual(b, system_for(cavity, {{"method", "qr"}}).solved(b)), 1e-8);
}

TEST_P(PublicMatrices, QrFitsARightHandSideOutsideTheRange) {
  const Csr a = matrix("well1850");
  const Vector b = random_vector(a.rows, 2), x = system_for(a, {{"method", "qr"}}).solved(b);
  EXPECT_GT(a.relative_residual(b, x), 0.5);
  EXPECT_LE(normal_residual(a, b, x), 1e-12);
}

TEST_P(PublicMatrices, QrCallsTheSingularOnesSingular) {
  for (const char *name : {"zenios", "stokes64"}) {
    const Csr a = matrix(name);
    Vector x(a.cols);
    EXPECT_TRUE(fails(system_for(a, {{"method", "qr"}}).solve(random_vector(a.rows, 3), x), TENON_SINGULAR))
        << name;
  }
}

/// ‖b - Ax‖ / ‖b‖ for the x that the command writes, given the file's own b or else ones.
double residual_by_command(const std::string &file, const std::string &arguments) {
  const TemporaryFile out("", "x.mtx");
  const Finished run = run_tenon("solve '" + file + "' --out " + out.path() + " " + arguments);
  EXPECT_EQ(run.exit_code, 0) << run.err;
  const cli::MatrixFile given = cli::read_matrix_file(file);
  const Numbers b = given.right_hand_sides ? given.right_hand_sides->values : Numbers(given.matrix.rows, 1);
  const Numbers x = cli::read_dense(out.path(), given.matrix.cols).values;
  Numbers r = b;
  for (const cli::Entry &entry : given.matrix.list) r[entry.row] -= entry.value * x[entry.column];
  return two_norm(r) / two_norm(b);
}

TEST_P(PublicMatrices, TheCommandSolvesComplexFilesAndThoseWithTheirOwnRightHandSide) {
  const std::string on_device = "--set device=" + device();
  for (const char *file :
       {"solve/young1c.mtx.gz", "solve/qc324.cua.gz", "formats/cg20.cua", "formats/utm300.rua"}) {
    EXPECT_LE(residual_by_command(folder() + "/" + file, on_device), 1e-8) << file;
  }
  for (const char *preset : {"jacobi-cg", "ilu-cg", "ic-cg"}) {
    EXPECT_LE(residual_by_command(folder() + "/solve/mhd1280b.mtx.gz", on_device + " --set preset=" + preset),
              1e-8)
        << preset;
  }
}

}  // namespace
}  // namespace tenon::test
