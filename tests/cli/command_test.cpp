// Tests the `tenon` command as a user would run it.
#include <nlohmann/json.hpp>

#include "io/matrix_file.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/typed.hpp"

namespace tenon::test {
namespace {

using nlohmann::json;

const std::string t_by_half =
    "%%MatrixMarket matrix coordinate real symmetric\n% T\n3 3 5\n1 1 4\n2 1 1\n2 2 4\n3 2 1\n3 3 4\n";

Finished on_file(const std::string &command, const std::string &contents) {
  return run_tenon(command + " " + TemporaryFile(contents, "a.mtx").path());
}

TEST(Command, SolveReadsGzipAndWritesEveryBit) {
  const TemporaryFile a(t_by_half, "a.mtx"),
      b("%%MatrixMarket matrix array real general\n3 1\n1\n0\n2d0\n", "b.mtx");
  const TemporaryFile config("solvers:\n  mine: {preset: jacobi-cg}\n");
  const Finished run = run_tenon("solve --set stop.rtol=1e-14 a.mtx.gz --rhs " + b.path() +
                                     " --out x.mtx --config " + config.path() + " --solver mine --json",
                                 "cd " + a.directory() + " && gzip a.mtx &&");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const json report = json::parse(run.out);
  EXPECT_EQ(report["status"], "ok");
  EXPECT_EQ(report["iterations"], 3);
  for (const char *key : {"device", "relative_residual", "setup_ms", "solve_ms"})
    EXPECT_TRUE(report.contains(key)) << key;

  const Vector x = read_vector(a.directory() + "/x.mtx", 3);
  EXPECT_LE(tridiagonal().relative_residual({1, 0, 2}, x), 1e-14);
  const System same({{"preset", "jacobi-cg"}, {"stop.rtol", "1e-14"}});
  same.load(tridiagonal());
  EXPECT_TRUE(same_bits(x, same.solved({1, 0, 2})));
}

TEST(Command, SolveTakesComplexAndSeveralRightHandSidesAndAGuess) {
  const TemporaryFile a(t_by_half, "a.mtx"),
      b("%%MatrixMarket matrix array complex general\n3 2\n6 0\n12 0\n14 0\n0 4\n0 1\n0 0\n", "b.mtx");
  const std::string x = a.directory() + "/x.mtx", solve = "solve " + a.path() + " --rhs " + b.path();
  ASSERT_TRUE(exits(run_tenon(solve + " --precision single --out " + x), 0, {"single", "number 2 of 2"}));
  EXPECT_TRUE(close(cli::read_dense(x, 3).values, {1, 2, 3, {0, 1}, 0, 0}, 1e-6));
  EXPECT_TRUE(exits(run_tenon(solve + " --set method=cg --set stop.rtol=1e-5 --guess " + x), 0,
                    {"ok, 0 iterations"}));
  EXPECT_TRUE(exits(run_tenon("solve " + a.path() + " --guess " + x), 2, {"must be 3 by 1"}));
}

TEST(Command, ExitCodesTellSolvedFromUnsolvedFromBadInput) {
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:6"), 0, {"216 x 216", "direct (cholesky), because", "ok"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:6 --set method=cg --set stop.max_iterations=2"), 1,
                    {"iteration cap"}));
  EXPECT_TRUE(exits(on_file("solve --set preset=jacobi-cg", banner + "2 2 2\n1 1 1\n2 1 1\n"), 1,
                    {"zero diagonal in row 2"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:6 --set methd=cg"), 2, {"did you mean 'method'"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:6 --set method"), 2, {"KEY=VALUE"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:6 --out /no/such/x.mtx"), 2, {"cannot be written"}));
  EXPECT_TRUE(exits(on_file("solve poisson3d:6 --rhs", t_by_half), 2, {"expected 216 rows"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson4d:6"), 2, {"poisson3d"}));
  EXPECT_TRUE(exits(run_tenon("solve poisson3d:2000"), 2, {"2^31 - 1"}));
  EXPECT_TRUE(exits(run_tenon("solve /no/such.mtx"), 2, {"No such file"}));
  EXPECT_TRUE(exits(run_tenon("solve"), 2, {"required"}));
}

TEST(Command, OutputThatIsLostIsNoSuccess) {
  EXPECT_TRUE(exits(run_tenon("info poisson2d:3 --json", "lose() { \"$@\" >/dev/full; }; lose"), 2,
                    {"standard output"}));
}

TEST(Command, ModelProblemsHaveTheirPublishedSizes) {
  EXPECT_EQ(make_problem("poisson3d:128").values.size(), 14581760);
  EXPECT_EQ(make_problem("mesh3d:128").values.size(), 31053324);
  EXPECT_EQ(make_problem("dense63:8192").values.size(), 42279393);
  EXPECT_EQ(make_problem("powerlaw:2000000").values.size(), 47086411);
  EXPECT_EQ(make_problem("stencil27:10").values.size(), 28 * 28 * 28);
}

TEST(Command, CheckValidatesEverySolverOfAFile) {
  EXPECT_TRUE(exits(run_tenon("check " TENON_SOURCE_DIR "/capi/examples/solvers.yaml"), 0, {"valid"}));
  const TemporaryFile cycle("solvers:\n  default: {}\n  a: {fallback: [b]}\n  b: {fallback: [a]}\n");
  EXPECT_TRUE(exits(run_tenon("check " + cycle.path()), 2, {"solvers.yaml:4", "a -> b -> a"}));
}

TEST(Command, BenchRunsEachCaseAndChecksItsResults) {
  const Finished run = run_tenon("bench --problem poisson2d:12 --json");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  std::vector<std::string> cases;
  for (const json &result : json::parse(run.out)) {
    cases.push_back(result["case"]);
    EXPECT_EQ(result["problem"], "poisson2d:12");
    EXPECT_GT(result["tenon_ms"], 0);
    const bool needs_no_gpu = result["case"] == "overlap" || cases.back().ends_with("-cpu");
    if (cases.back().starts_with("amg-")) continue;  // AMGX may or may not be installed.
    EXPECT_EQ(result.at("baseline_ms").is_number(),
              needs_no_gpu || (gpu_obstacle().empty() && result["case"] != "intake"));
  }
  EXPECT_EQ(
      cases,
      (std::vector<std::string>{
          "cg",        "upload",          "qr-step",          "qr-first",      "direct-step", "intake",
          "spmv",      "spmv-transposed", "many-vectors",     "many-matrices", "overlap",     "ilu-analysis",
          "ilu-exact", "ilu-cg",          "many-solves",      "amg-first",     "amg-step",    "amg-eight",
          "spmv-cpu",  "ilu-cg-cpu",      "ilu-bicgstab-cpu", "idle-step-cpu"}));
  EXPECT_TRUE(exits(run_tenon("bench spline"), 2, {"qr-step"}));
}

TEST(Command, BenchTakesFilesAndFoldersOfAnyShapeAndField) {
  const TemporaryFile wide(
      "%%MatrixMarket matrix coordinate complex general\n2 3 3\n1 1 2 -1\n1 3 0 4\n2 2 5 1\n", "wide.mtx");
  for (const std::string &arguments : {wide.path(), "spmv-transposed " + wide.directory()}) {
    const Finished run = run_tenon("bench --json --set product=sliced " + arguments);
    ASSERT_EQ(run.exit_code, 0) << run.err;
    const json results = json::parse(run.out);
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0]["problem"], wide.path());
    EXPECT_EQ(results[0]["layout"], "sliced");
  }
  EXPECT_TRUE(contains(run_tenon("bench spmv-cpu tridiag:50 " + wide.path()).out, "geometric mean of 2"));
  EXPECT_TRUE(exits(run_tenon("bench cg " + wide.path()), 2, {"complex"}));
}

TEST(Command, BenchNamesAndSkipsTheOtherFilesOfAFolder) {
  const Folder folder;
  folder.write("README", "These matrices come from the flow model.\n");
  EXPECT_TRUE(exits(folder.run("bench spmv-cpu ."), 2, {"holds no matrix"}));

  folder.write("a.mtx", t_by_half);
  const Finished run = folder.run("bench spmv-cpu --json .");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(contains(run.err, "skipping ./README"));
  ASSERT_EQ(json::parse(run.out).size(), 1);
  EXPECT_EQ(json::parse(run.out)[0]["problem"], "./a.mtx");
  EXPECT_TRUE(exits(folder.run("bench spmv-cpu README a.mtx"), 2, {"README"}));
}

TEST(Command, ThePlainOutputHasTheReportsMessage) {
  const Folder folder;
  folder.write("s.yaml",
               "solvers:\n  default: {method: cg, stop: {max_iterations: 1}, fallback: b}\n  b: {}\n");
  const std::string solve = "solve poisson2d:9 --config s.yaml",
                    message = json::parse(folder.run(solve + " --json").out)["message"];
  ASSERT_NE(message, "");
  EXPECT_TRUE(exits(folder.run(solve), 0, {("\nmessage    " + message + "\n").c_str()}));
  EXPECT_FALSE(contains(run_tenon("solve poisson2d:9").out, "message"));
}

TEST(Command, ControlCharactersOfNamesAndFilesAreEscaped) {
  const Folder folder;
  const std::string name = "\xC3\xA9\nforged\x1b[31m\x7f\xC2\x9b", quoted = " '" + name + "'",
                    in_yaml = R"("\u00e9\nforged\e[31m\x7f\u009b")";
  folder.write(name, "1\n1\n1\n1\n");
  folder.write(name + ".yaml", "solvers:\n  " + in_yaml +
                                   ": {}\n  default: {method: cg, stop: {max_iterations: 0}, " +
                                   "fallback: " + in_yaml + "}\n");
  folder.write(name + ".mtx", t_by_half);
  folder.write("bad.mtx", banner + "1 1 1\n1 1 forged\x1b\n");
  const std::string solve = "solve poisson2d:2 --config" + quoted + ".yaml";
  for (const std::string &arguments :
       {solve + " -vv --rhs" + quoted, solve + " --json --solver" + quoted, "check" + quoted + ".yaml",
        "info" + quoted + ".absent", "solve poisson2d:2 --set" + quoted + "=1", "plugins" + quoted,
        "tune poisson2d:2 --set device=cpu --solver" + quoted, "bench spmv-cpu" + quoted + ".mtx",
        std::string("solve bad.mtx")}) {
    const Finished run = folder.run(arguments, "TENON_LOG=debug");
    const std::string all = run.out + run.err;
    EXPECT_TRUE(contains(all, "forged")) << arguments;
    for (const char *raw : {"\nforged", "\x1b", "\x7f", "\xC2\x9b"}) EXPECT_FALSE(contains(all, raw)) << all;
  }
  EXPECT_EQ(
      json::parse(folder.run(solve + " --json --solver" + quoted).out)["solver"].get<std::string>().find(
          name),
      0);
  EXPECT_TRUE(
      exits(folder.run("check" + quoted + ".yaml"), 0, {"\xC3\xA9\\x0aforged\\x1b[31m\\x7f\\xc2\\x9b.yaml"}));
}

TEST(Command, TheLibrarysLastErrorHasNoControlCharacters) {
  EXPECT_TRUE(
      fails(tenon_check_config("no\nsuch\x1b.yaml"), TENON_INVALID_CONFIG, {"no\\x0asuch\\x1b.yaml"}));
}

}  // namespace
}  // namespace tenon::test
