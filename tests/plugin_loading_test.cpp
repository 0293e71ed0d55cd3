// Other people's plugins, good and bad. Plugins load once in a process, so these go through the command.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace tenon::test {
namespace {

using nlohmann::json;

TENON_ON_EACH_DEVICE(Outsiders);

const std::string plugins = TENON_TEST_PLUGINS, with_plugins = "TENON_PLUGIN_PATH=" + plugins;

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
  EXPECT_EQ(json::parse(run.out)["refinements"], 0);  // its own residual was the true one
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
  EXPECT_TRUE(contains(run_tenon("solve poisson2d:3 --set method=missing", with_plugins).err,
                       "too_new.so did not load"));
}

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
