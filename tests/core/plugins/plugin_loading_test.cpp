// Tests sound and faulty third-party plugins. A process loads plugins once, so the tests run the command.
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/support.hpp"

namespace tenon::test {
namespace {

using nlohmann::json;

TENON_ON_EACH_DEVICE(Outsiders);

const std::string plugins = TENON_TEST_PLUGINS, with_plugins = "TENON_PLUGIN_PATH=" + plugins;

/// Returns the variables that load a library before all others, as if the program were linked to it.
std::string preloading(const std::string &library) {
  return "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" + library;
}

TEST_P(Outsiders, APreconditionerInCRunsInsideCg) {
  const TemporaryFile out("", "x.mtx");
  const Finished run = run_tenon(
      "solve poisson2d:100 --json --set method=cg --set 'preconditioner={type: copy, answer: 7}' --set "
      "device=" +
          device() + " --out " + out.path(),
      with_plugins);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const json report = json::parse(run.out);
  EXPECT_EQ(report["iterations"], 187);
  EXPECT_EQ(report["preconditioner.answer"], 7);
  EXPECT_EQ(report["method.loop"], "host");
  EXPECT_EQ(report["repeatable"], 0);
  EXPECT_LE(make_problem("poisson2d:100").relative_residual(Vector(10000, 1), read_vector(out.path(), 10000)),
            1e-8);
}

TEST_P(Outsiders, GmresTakesAPreconditionerThatVaries) {
  const TemporaryFile out("", "x.mtx");
  const Finished run = run_tenon(
      "solve convdiff3d:6 --json --set method=gmres --set preconditioner=moody --set device=" + device() +
          " --out " + out.path(),
      with_plugins);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(json::parse(run.out)["refinements"], 0);  // The method's own residual was the true one.
  EXPECT_LE(make_problem("convdiff3d:6").relative_residual(Vector(216, 1), read_vector(out.path(), 216)),
            1e-8);
}

TEST_P(Outsiders, AFalseClaimOfSuccessIsCaught) {
  for (const auto &[method, status] : {std::pair{"liar", "stagnated"}, {"wild", "diverged"}}) {
    const TemporaryFile out("", "x.mtx");
    const Finished run = run_tenon("solve poisson2d:3 --json --set device=" + device() + " --out " +
                                       out.path() + " --set method=" + method,
                                   with_plugins);
    ASSERT_EQ(run.exit_code, 1) << run.err;
    EXPECT_EQ(json::parse(run.out)["status"], status);
    EXPECT_EQ(read_vector(out.path(), 9), Vector(9));
  }
}

TEST(Loading, TheExamplePluginIsSsor) {
  const std::string with_example = "TENON_PLUGIN_PATH=" TENON_EXAMPLE_PLUGIN;
  const auto iterations_with = [&](const std::string &preconditioner) {
    const TemporaryFile out("", "x.mtx");
    const Finished run = run_tenon("solve poisson2d:100 --json --set device=cpu --set method=cg --out " +
                                       out.path() + " --set 'preconditioner=" + preconditioner + "'",
                                   with_example);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    EXPECT_LE(
        make_problem("poisson2d:100").relative_residual(Vector(10000, 1), read_vector(out.path(), 10000)),
        1e-8);
    return json::parse(run.out)["iterations"].get<int>();
  };
  const int gauss_seidel = iterations_with("{type: sgs, ordering: natural}");
  EXPECT_NEAR(iterations_with("ssor"), gauss_seidel, 1);
  EXPECT_LT(iterations_with("{type: ssor, omega: 1.9}"), gauss_seidel / 2);

  const TemporaryFile hollow("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n1 2 1\n2 1 1\n",
                             "a.mtx");
  const Finished run =
      run_tenon("solve " + hollow.path() + " --set device=cpu --set method=gmres --set preconditioner=ssor",
                with_example);
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(contains(run.out + run.err, "the diagonal is zero in row 2"));
}

TEST(Loading, EachFailureHasItsCauseAndStopsNothingElse) {
  const TemporaryFile text("not a library", "text.so");
  std::filesystem::copy(TENON_LIBRARY, text.directory() + "/no_entry.so");
  const Finished run = run_tenon("plugins", with_plugins + ":" + text.directory() + ":/no/such/folder");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  for (const char *part : {"too_new.so\n  it needs plugin ABI 99", "undefined symbol: from_a_missing_library",
                           "text.so: file too short", "no_entry.so\n  it does not export tenon_plugin_entry",
                           "/no/such/folder\n  No such file", "method: liar", "method: cg",
                           "answer: integer from 0 to 99, default 42"}) {
    EXPECT_TRUE(contains(run.out, part));
  }
  EXPECT_FALSE(contains(run.out, "Bad file descriptor"));
  EXPECT_TRUE(contains(run_tenon("solve poisson2d:3 --set method=missing", with_plugins).err,
                       "too_new.so did not load"));
}

/// Returns the names of the libraries that the command loads.
std::string libraries_for(const std::string &arguments) {
  const Finished run = run_tenon(arguments, "LD_DEBUG=libs");
  EXPECT_EQ(run.exit_code, 0) << run.out;
  std::istringstream lines(run.err);
  std::string names;
  for (std::string line; std::getline(lines, line);) {
    if (contains(line, "calling init:")) names += line.substr(line.rfind('/') + 1) + ' ';
  }
  return names;
}

TEST(Loading, OnlyWhatASolveNeedsIsLoaded) {
  const std::string by_cg = libraries_for("solve poisson2d:10 --set device=cpu --set preset=jacobi-cg");
  EXPECT_TRUE(contains(by_cg, "krylov_cpu.so"));
  for (const char *other : {"cuda", "libcu", "HYPRE", "libmpi", "blas", "suitesparse", "amg_cpu", "ilu_cpu"})
    EXPECT_FALSE(contains(by_cg, other));
  const std::string by_direct = libraries_for("solve poisson2d:10 --set device=cpu --set preset=direct");
  EXPECT_TRUE(contains(by_direct, "suitesparse_cpu.so"));
  EXPECT_FALSE(contains(by_direct, "libcu"));

  const TemporaryFile file(
      "solvers: {a: {method: {type: gmres, restart: 9}, preconditioner: amg}, b: {preset: qr}}");
  EXPECT_FALSE(contains(libraries_for("check " + file.path()), "_cpu.so"));
}

TEST(Loading, APluginThatFailsLateGivesWayToTheNext) {
  namespace fs = std::filesystem;
  const TemporaryFile stub("", "stub");
  const fs::path built = fs::path(TENON_LIBRARY).parent_path(), copy = stub.directory();
  fs::copy(TENON_LIBRARY, copy / "libtenon.so.1");
  fs::create_directory(copy / "tenon");
  for (const auto &entry : fs::directory_iterator(built / "tenon"))
    fs::create_symlink(entry.path(), copy / "tenon" / entry.path().filename());
  fs::remove(copy / "tenon/suitesparse_cpu.so");
  fs::copy(plugins + "/unresolved.so", copy / "tenon/suitesparse_cpu.so");

  const std::string with_copy = preloading(copy / "libtenon.so.1") + " TENON_DEVICE=cpu";
  EXPECT_TRUE(exits(run_tenon("solve dense63:100", with_copy), 0, {}));
  EXPECT_TRUE(exits(run_tenon("solve dense63:100 --set preset=direct", with_copy), 2,
                    {"suitesparse_cpu.so did not load", "undefined symbol: from_a_missing_library"}));
}

TEST(Loading, TheProgramsOwnLapackAndMetisTakeNoCallOfOurs) {
  for (const std::string problem :
       {"dense63:100", "poisson3d:16 --set 'method={type: direct, ordering: metis}'",
        "convdiff3d:8 --set preset=direct", "poisson3d:8 --set preset=qr"}) {
    const TemporaryFile alone("", "x.mtx"), beside("", "x.mtx");
    const std::string solve = "solve " + problem + " --set device=cpu --out ";
    ASSERT_TRUE(exits(run_tenon(solve + alone.path()), 0, {}));
    ASSERT_TRUE(exits(run_tenon(solve + beside.path(), preloading(TENON_NAMESAKES)), 0, {})) << problem;
    EXPECT_EQ(contents_of(beside.path()), contents_of(alone.path())) << problem;
  }
}

TEST(Loading, OurLapackIsKeptIfTheProgramHasLoadedSuiteSparseToo) {
  const std::string plugin = std::filesystem::path(TENON_LIBRARY).parent_path() / "tenon/suitesparse_cpu.so";
  const std::string solve = "solve poisson3d:8 --set 'method={type: qr, ordering: amd}' --set device=cpu";
  EXPECT_TRUE(exits(run_tenon(solve, preloading(TENON_NAMESAKES ":" + plugin)), 0, {}));
}

#ifdef TENON_HAVE_CUDA
TEST(Loading, AnOldDriverIsNamedWithBothVersions) {
  const TemporaryFile stub("", "stub");
  std::filesystem::copy(TENON_OLD_VERSIONS, stub.directory() + "/libcuda.so.1");
  const std::string old_driver = "LD_LIBRARY_PATH=" + stub.directory() + ":$LD_LIBRARY_PATH";
  EXPECT_TRUE(exits(run_tenon("solve poisson2d:4 --set device=cuda", old_driver), 2,
                    {"too old: it is for CUDA 11.8, and this Tenon was built with CUDA 1"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson2d:4 --set device=auto --set preset=ilu-cg", old_driver), 0, {}));
}
#endif

#ifdef TENON_HAVE_CUDSS
TEST(Loading, CudssIsLookedForAtRunTime) {
  const TemporaryFile stub("", "stub");
  const std::string root = "CUDSS_ROOT=" + stub.directory();
  EXPECT_TRUE(exits(run_tenon("plugins", root), 0, {"cudss_cuda.so", "a folder with cuDSS"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson2d:20 --set method=direct", root), 0, {}));
  std::filesystem::copy(TENON_OLD_VERSIONS, stub.directory() + "/libcudss.so.0");
  EXPECT_TRUE(exits(run_tenon("plugins", root), 0, {"it needs cuDSS 0.7 to 1.x, and found 0.6"}));
}
#endif

TEST(Loading, AComponentForAnotherDeviceIsRefusedByName) {
  const Finished run = run_tenon("solve poisson2d:3 --set method=picky --set device=cpu", with_plugins);
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_TRUE(contains(run.err, "picky for the device cpu"));
}

TEST(Loading, TheWorkingDirectoryIsNeverSearched) {
  for (const char *path : {"", ":", ".", "../plugins"}) {
    const Finished run = run_tenon("plugins", "cd " + plugins + " && TENON_PLUGIN_PATH=" + path);
    EXPECT_TRUE(contains(run.out, "method: cg"));
    EXPECT_FALSE(contains(run.out, "liar")) << path;
  }
}

}  // namespace
}  // namespace tenon::test
