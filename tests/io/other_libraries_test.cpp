// Tests the readers of the files that PETSc, hypre and AMGX write.
#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>

#include "io/matrix_file.hpp"
#include "tests/support/support.hpp"

namespace tenon::test {
namespace {

using Complexes = std::vector<std::complex<double>>;

cli::MatrixFile read_text(const std::string &contents) {
  return cli::read_matrix_file(TemporaryFile(contents, "a").path());
}

testing::AssertionResult is_refused(const std::function<void()> &read, const std::string &cause) {
  try {
    read();
  } catch (const cli::BadInput &error) {
    return contains(error.what(), cause);
  }
  return testing::AssertionFailure() << "it was read, and not refused with: " << cause;
}

testing::AssertionResult is_refused(const std::string &contents, const std::string &cause) {
  return is_refused([&] { read_text(contents); }, cause);
}

/// Writes PETSc's numbers with these widths in bytes. A complex value has the imaginary part 1.
struct PetscWriter {
  int integer_bytes = 4, scalar_bytes = 8;

  static std::string big_endian(std::uint64_t bits, int bytes) {
    std::string text;
    while (bytes-- > 0) text += static_cast<char>(bits >> 8 * bytes);
    return text;
  }
  std::string operator()(const std::vector<std::int64_t> &integers, const Vector &values) const {
    std::string text;
    for (const std::int64_t integer : integers) text += big_endian(integer, integer_bytes);
    for (const double value : values) {
      text += scalar_bytes == 4 ? big_endian(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4)
                                : big_endian(std::bit_cast<std::uint64_t>(value), 8);
      if (scalar_bytes == 16) text += big_endian(std::bit_cast<std::uint64_t>(1.0), 8);
    }
    return text;
  }
  std::string matrix() const { return (*this)({1211216, 2, 2, 3, 2, 1, 0, 1, 1}, {4, -1, 3}); }
  std::string vector(const Vector &values) const { return (*this)({1211214, std::ssize(values)}, values); }
};

TEST(OtherLibraries, PetscsFilesAreReadInEachWidth) {
  for (const PetscWriter write : {PetscWriter{4, 8}, {8, 8}, {4, 16}, {8, 16}, {4, 4}, {8, 4}}) {
    const std::complex<double> i(0, write.scalar_bytes == 16 ? 1 : 0);
    const cli::MatrixFile file = read_text(write.matrix() + write.vector({2, 6}) + write.vector({7, 8}));
    EXPECT_EQ(file.matrix.to_dense().values, (Complexes{4.0 + i, 0, -1.0 + i, 3.0 + i}));
    EXPECT_EQ(file.right_hand_sides.value_or(cli::Dense{}).values, (Complexes{2.0 + i, 6.0 + i}));
    EXPECT_EQ(file.guesses.value_or(cli::Dense{}).values, (Complexes{7.0 + i, 8.0 + i}));
  }
  const PetscWriter write;
  EXPECT_EQ(read_text(write({1211216, 2, 2, -1}, {1, 2, 0, 4})).matrix.to_dense().values,
            (Complexes{1, 0, 2, 4}));
  const cli::MatrixFile longer =
      read_text(write.matrix() + write.vector({2, 6}) + write.vector({7}) + write.vector({8, 9}));
  EXPECT_EQ(longer.right_hand_sides.value_or(cli::Dense{}).values, (Complexes{2, 6}));
  EXPECT_FALSE(longer.guesses);
  EXPECT_EQ(cli::read_dense(TemporaryFile(write.vector({5, 6}), "b").path(), 2).values, (Complexes{5, 6}));
}

TEST(OtherLibraries, ACutOrOversizedPetscFileIsRefused) {
  const PetscWriter write;
  const std::string whole = write.matrix() + write.vector({2, 6});
  for (std::size_t length = 3; length < whole.size(); ++length) {
    if (length == write.matrix().size()) continue;
    EXPECT_TRUE(is_refused(whole.substr(0, length), "cut short")) << length;
  }
  EXPECT_TRUE(is_refused(write({1211216, 2'000'000'000, 2'000'000'000, 2'000'000'000, 1}, {}), "cut short"));
  EXPECT_TRUE(is_refused(PetscWriter{8}({1211216, 5, 5, 3'000'000'000}, {}), "2^31 - 1"));
  EXPECT_TRUE(is_refused(write({1211216, 1, 1, 1, 1, 1}, {1}), "a column, 1,"));
  EXPECT_TRUE(is_refused(write({1211216, 1, 1, 1, 1, 0}, {nan}), "not a finite"));
  EXPECT_TRUE(is_refused(write.matrix() + write.vector({1, 2, 3}), "expected 2 rows"));
  EXPECT_TRUE(is_refused(write.matrix() + write.matrix(), "other data than one matrix"));
  EXPECT_TRUE(is_refused(write.vector({1}), "no matrix"));
}

/// Writes the parts of a matrix `A` into a folder.
struct Parts {
  TemporaryFile folder{"", "other"};
  std::string stem = folder.directory() + "/A";

  explicit Parts(const std::vector<std::string> &texts) {
    for (std::size_t k = 0; k < texts.size(); ++k)
      std::ofstream(stem + ".0000" + std::to_string(k)) << texts[k];
  }
};

TEST(OtherLibraries, HypresPartsAreJoinedUnderAnyOfTheirNames) {
  for (const Parts &parts : {Parts({"0 0 0 0\n0 0 4e0\n0 1 -1e0\n", "1 0 1 0\n", "1 1 1 1\n1 1 3e0\n"}),
                             Parts({"1 1 1 1\r\n1 2 -1\r\n1 1 4\r\n", "2 2 2 2\r\n2 2 3\r\n"})}) {
    for (const char *ending : {"", ".00000", ".00001"})
      EXPECT_EQ(cli::read_matrix_file(parts.stem + ending).matrix.to_dense().values,
                (Complexes{4, 0, -1, 3}));
    EXPECT_TRUE(exits(run_tenon("solve " + parts.stem + " --out " + parts.stem + ".00001"), 2,
                      {"a part of the matrix"}));
  }
  const Parts b({"0 1\n0 1.5\n1 2.5\n", "2 2\n2 3.5\n"});
  EXPECT_EQ(cli::read_dense(b.stem, 3).values, (Complexes{1.5, 2.5, 3.5}));
  EXPECT_TRUE(is_refused([&] { cli::read_dense(b.stem, 4); }, "is one missing"));
  EXPECT_TRUE(is_refused([&] { cli::read_dense(b.stem, 2); }, "there are more"));
}

TEST(OtherLibraries, NumberedFilesOfAnotherFormatStandAlone) {
  const Parts steps({banner + "1 1 1\n1 1 5\n", banner + "1 1 1\n1 1 6\n"});
  EXPECT_EQ(cli::read_matrix_file(steps.stem + ".00001").matrix.to_dense().values, Complexes{6});
}

TEST(OtherLibraries, AMissingOrCutPartOfHypresIsRefused) {
  const auto is_refused_as = [](const std::vector<std::string> &texts, const char *cause) {
    return is_refused([&] { cli::read_matrix_file(Parts(texts).stem); }, cause);
  };
  const std::string first = "0 0 0 0\n0 0 4e0\n0 1 -1e0\n";
  EXPECT_TRUE(is_refused_as({first}, "a later part is missing"));
  EXPECT_TRUE(is_refused_as({first, "2 2 2 2\n2 2 1e0\n"}, "A.00001:1: this part starts at 2"));
  EXPECT_TRUE(is_refused_as({first, "1 2 1 2\n1 1 1e0\n"}, "cut short"));
  EXPECT_TRUE(is_refused_as({first, "1 1 1 1\n1 1 1.25"}, "cut short"));
  EXPECT_TRUE(is_refused_as({"0 2999999999 0 2999999999\n0 0 1e0\n"}, "2^31"));
  EXPECT_TRUE(is_refused("5 5 5 5\n5 5 1e0\n", "an earlier part is missing"));
}

TEST(OtherLibraries, AmgxsFilesBringTheirDiagonalAndVectors) {
  for (const char *rest :
       {"%%NVAMG 1 1 rhs solution\n2 2 3\n1 1 4\n1 2 -1\n2 2 3\n2\n2e0\n6e0\n2\n7e0\n8e0\n",
        "%%AMGX rhs solution diagonal sorted base0\n% remark\n2 2 1\n0 1 -1\n4\n3\n2.0\n6\n7 8\n",
        "%%AMGX 2 diagonal rhs solution\n2 2 0\n4 -1 0 3 \n2\n2\n6\n2\n7\n8\n"}) {
    const cli::MatrixFile file = read_text(banner + rest);
    EXPECT_EQ(file.matrix.to_dense().values, (Complexes{4, 0, -1, 3}));
    EXPECT_EQ(file.right_hand_sides.value_or(cli::Dense{}).values, (Complexes{2, 6}));
    EXPECT_EQ(file.guesses.value_or(cli::Dense{}).values, (Complexes{7, 8}));
  }
  EXPECT_TRUE(is_refused(banner + "%%AMGX rhs\n2 2 1\n1 1 1\n2\n1e0\n", "ends within the right-hand side"));
  EXPECT_TRUE(
      is_refused(banner + "%%AMGX diagonal\n2000000000 2000000000 0\n1\n", "ends within the diagonal"));
  EXPECT_TRUE(is_refused(banner + "%%AMGX rhs\n1 1 1\n1 1 1\n1e0 2e0\n", "more data"));
  EXPECT_TRUE(is_refused(banner + "%%AMGX 2 2\n3 3 0\n", "does not fit the blocks"));
  EXPECT_TRUE(is_refused("%%NVAMGBinary\n", "AMGX's binary format"));
}

TEST(OtherLibraries, TheCommandSolvesAnAmgxSystemByItsBlocks) {
  // No pivot on the diagonal exists, but each block has an inverse.
  const TemporaryFile file(banner +
                               "%%NVAMG 2 2 diagonal rhs\n4 4 4\n1 3 1\n1 4 2\n2 3 0\n2 4 1\n0 2 3 0\n0 4 5 "
                               "0\n4\n15e0\n7e0\n16e0\n15e0\n",
                           "a.mtx");
  const std::string x = file.directory() + "/x.mtx";
  EXPECT_TRUE(exits(
      run_tenon("solve " + file.path() + " --set method=gmres --set preconditioner=block_jacobi --out " + x),
      0, {}));
  EXPECT_TRUE(near(read_vector(x, 4), {1, 2, 3, 4}, 1e-7));
}

TEST(OtherLibraries, FilesOfMatlabAndNumPyGetTheLineThatSolvesThem) {
  EXPECT_TRUE(
      is_refused("PK\x03\x04" + std::string(26, '\0') + "indices.npy", "tenon.solve(scipy.sparse.load_npz("));
  EXPECT_TRUE(is_refused("MATLAB 5.0 MAT-file Platform: posix", "tenon.solve(scipy.io.loadmat("));
  EXPECT_TRUE(is_refused("MATLAB 7.3 MAT-file, Platform: GLNXA64", "-v7"));
}

TEST(PublicDumps, TheDumpsOfPetscAndHypreAreSolved) {
  const char *const given = std::getenv("TENON_TEST_MATRICES");
  const std::string folder = std::string(given ? given : TENON_SOURCE_DIR "/../shared/matrices") + "/dumps/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no matrices in " << folder;
  const TemporaryFile x("", "x.mtx");
  EXPECT_TRUE(exits(run_tenon("solve " + folder + "petsc_tiny_system --out " + x.path()), 0, {}));
  EXPECT_TRUE(near(read_vector(x.path(), 4), {1, 1, 1, 1}));
  EXPECT_EQ(cli::read_matrix_file(folder + "petsc_ns-real-int32-float64").matrix.list.size(), 46);

  const Csr a = cli::read_matrix_file(folder + "hypre_beam_A.IJ").matrix.to_csr();
  ASSERT_EQ(a.rows, 2475);
  EXPECT_TRUE(exits(run_tenon("solve " + folder + "hypre_beam_A.IJ.00000.gz --rhs " + folder +
                              "hypre_beam_b.IJ --out " + x.path()),
                    0, {}));
  const Vector b = read_vector(folder + "hypre_beam_b.IJ", a.rows);
  EXPECT_EQ(b[680], -2.08333333333333e-04);
  EXPECT_LE(a.relative_residual(b, read_vector(x.path(), a.rows)), 1e-8);
}

}  // namespace
}  // namespace tenon::test
