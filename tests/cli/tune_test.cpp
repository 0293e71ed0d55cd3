// Tests `tenon tune`. No test asks which solver wins, since that depends on the machine.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/folder.hpp"

namespace tenon::test {
namespace {

using nlohmann::json;

const std::string tall_matrix = banner + "3 2 4\n1 1 1\n2 2 2\n3 1 1\n3 2 3\n",
                  with_outsider = " TENON_PLUGIN_PATH=" TENON_TEST_PLUGINS;

json tuned(const std::string &arguments, int exit_code = 0, const std::string &prefix = "") {
  const Finished run = run_tenon("tune --json --set device=cpu " + arguments, prefix);
  EXPECT_EQ(run.exit_code, exit_code) << run.err;
  return json::parse(run.out);
}

/// Returns the trial of that name, or null if there is none.
json trial_named(const json &ranking, const std::string &name) {
  for (const json &trial : ranking["trials"]) {
    if (trial["name"] == name) return trial;
  }
  return nullptr;
}

TEST(Tune, RanksByItsGoalAndWritesAFileThatSolvesAsTheWinnerDid) {
  const Csr a = make_problem("poisson2d:12");
  const TemporaryFile config(
      "solvers:\n  heat: {preset: ilu-gmres, stop: {rtol: 1d-11}, fallback: other}\n"
      "  other: {preset: qr}\n");
  for (const std::string goal : {"first", "step"}) {
    const std::string out = config.directory() + "/" + goal + ".yaml";
    const json ranking =
        tuned("poisson2d:12 --config " + config.path() + " --solver heat --goal " + goal + " --out " + out);
    double before = 0;
    for (const json &trial : ranking["trials"]) {
      if (trial["rank"].is_null()) continue;
      EXPECT_GE(trial[goal + "_ms"], before) << trial;
      EXPECT_LE(trial["relative_residual"], 1e-11) << trial;
      before = trial[goal + "_ms"];
    }
    EXPECT_EQ(trial_named(ranking, "as given")["ran"], "gmres with iluk");
    EXPECT_EQ(trial_named(ranking, "auto")["status"], "ok");
    EXPECT_EQ(ranking["yaml"], contents_of(out));

    const System system({}, out, "heat");
    system.load(a);
    const Vector b(a.rows, 1);
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-11);
    const json &winner = ranking["trials"][0];
    EXPECT_TRUE(contains(winner["ran"], system.text("method")));
    EXPECT_EQ(winner["iterations"], system.integer("iterations"));
  }
}

TEST(Tune, ARunIsTimedWithEachStepsMatrixGuessAndRule) {
  const TemporaryFile place("");
  const std::string dumps = place.directory() + "/run";
  Csr a = make_problem("poisson2d:12");
  const System system({{"device", "cpu"}, {"dump", dumps}, {"dump_when", "always"}, {"dump_limit", "6"}});
  Vector x(a.cols);
  for (unsigned step = 0; step < 6; ++step) {
    for (int row = 0; step == 3 && row < a.rows; ++row)
      a.values[a.row_start[row + 1] - 1] *= row + 1 < a.rows ? 0.2 : 1;
    if (step % 3 == 0) system.load(a);
    ASSERT_EQ(tenon_set_option_real(system, "stop.rtol", step < 5 ? 1e-4 : 1e-11), TENON_OK);
    ASSERT_EQ(system.solve(random_vector(a.rows, step), x), TENON_OK);
  }

  const json ranking = tuned(dumps + " --set stop.max_iterations=200");
  for (const char *name : {"auto", "gmres with ilu0", "direct"}) {
    const json trial = trial_named(ranking, name);
    ASSERT_EQ(trial["status"], "ok") << trial;
    EXPECT_LE(trial["relative_residual"], 1e-11) << trial;
    EXPECT_GE(6 * trial["step_ms"].get<double>(), trial["first_ms"].get<double>()) << trial;
  }
  // The matrix loses its symmetry in the fourth step.
  EXPECT_TRUE(contains(trial_named(ranking, "cg with jacobi")["message"], "in step 4, "));
  EXPECT_TRUE(exits(run_tenon("tune " + dumps + " --set device=cpu --budget 2"), 0, {"by the mean step"}));
  EXPECT_TRUE(exits(run_tenon("tune " + dumps + " --rhs ones"), 2, {"its own b"}));
}

TEST(Tune, PrintsATableAndTheWinner) {
  EXPECT_TRUE(exits(run_tenon("tune tridiag:50 --set device=cpu"), 0,
                    {"first solve", "steady step", "   1  ", "cg with jacobi", "auto takes", "version: 1"}));
}

TEST(Tune, TriesWhatSuitsTheMatrix) {
  const json unsymmetric = tuned("convdiff3d:4");
  EXPECT_TRUE(trial_named(unsymmetric, "cg with jacobi").is_null());
  EXPECT_EQ(trial_named(unsymmetric, "bicgstab with ilu0")["status"], "ok");

  const TemporaryFile tall(tall_matrix, "a.mtx");
  const json fitted = tuned(tall.path());
  EXPECT_EQ(fitted["trials"].size(), 3);
  for (const char *name : {"auto", "lsqr", "qr"})
    EXPECT_EQ(trial_named(fitted, name)["status"], "ok") << name;
}

TEST(Tune, APluginThatLiesOrCrashesIsTriedButNotRanked) {
  const json ranking = tuned("poisson2d:8", 0, "ulimit -c 0; OUTSIDER_ABORTS=1" + with_outsider);
  EXPECT_EQ(trial_named(ranking, "cg with copy")["status"], "ok");
  EXPECT_EQ(trial_named(ranking, "wild")["status"], "crashed");
  const json liar = trial_named(ranking, "liar");
  EXPECT_EQ(liar["relative_residual"], 1);
  EXPECT_TRUE(liar["rank"].is_null());
}

TEST(Tune, ATrialThatWouldNotEndIsStopped) {
  const json ranking = tuned("poisson2d:8 --set method=wild", 0, "OUTSIDER_HANGS=1" + with_outsider);
  EXPECT_EQ(trial_named(ranking, "as given")["status"], "too_slow");
  // This trial runs after the one that was stopped.
  EXPECT_EQ(trial_named(ranking, "direct")["status"], "ok");
}

TEST(Tune, ATrialIsNotChargedForLoadingThePlugins) {
  const TemporaryFile tall(tall_matrix, "a.mtx");
  EXPECT_EQ(trial_named(tuned(tall.path(), 0, "OUTSIDER_DAWDLES=1" + with_outsider), "lsqr")["status"], "ok");
}

TEST(Tune, ATrialThatOutgrowsItsMemoryIsStopped) {
  EXPECT_EQ(tuned("poisson3d:100 --memory 0.001", 1)["trials"][0]["status"], "too_large");
}

TEST(Tune, WithoutAWinnerItSaysWhyAndWritesNothing) {
  const TemporaryFile a(banner + "2 2 1\n1 1 1\n", "a.mtx");
  const std::string out = a.directory() + "/tuned.yaml";
  const json ranking = tuned(a.path() + " --out " + out, 1);
  EXPECT_TRUE(ranking["yaml"].is_null());
  EXPECT_TRUE(contains(trial_named(ranking, "auto")["message"], "row 2 is empty"));
  EXPECT_FALSE(std::filesystem::exists(out));
}

TEST(Tune, RefusesBadArgumentsBeforeAnyTrial) {
  const TemporaryFile config("solvers:\n  default: {}\n");
  const auto tune = [](const std::string &arguments) { return run_tenon("tune poisson2d:4 " + arguments); };
  EXPECT_TRUE(exits(tune("--budget 0"), 2, {"--budget"}));
  EXPECT_TRUE(exits(tune("--memory -1"), 2, {"--memory"}));
  EXPECT_TRUE(exits(tune("--set methd=cg"), 2, {"did you mean 'method'"}));
  EXPECT_TRUE(exits(tune("--set stop.iterations=3"), 2, {"none can be ranked"}));
  EXPECT_TRUE(exits(tune("--out /no/such/tuned.yaml"), 2, {"cannot be written"}));
  EXPECT_TRUE(exits(tune("--config " + config.path() + " --out " + config.path()), 2, {"would be lost"}));
}

/// Turns the accuracy guard off, so that only `tune` can notice a wrong x.
const std::string unguarded = " --set stop.guard=false";

/// Builds a linear system and writes it to files for `tune` and `solve`.
class Written : public Folder {
 public:
  void add(int row, int column, double value) {
    entries_ << row + 1 << ' ' << column + 1 << ' ' << std::setprecision(17) << value << '\n';
    ++count_;
  }
  /// Adds a conductance between two cells.
  void link(int one, int other, double weight) {
    for (const auto &[i, j] : {std::pair{one, other}, {other, one}}) {
      add(i, i, weight);
      add(i, j, -weight);
    }
  }
  /// Adds a grid of m by m cells, numbered from `first`, with no flow across its boundary.
  void grid(int m, int first = 0) {
    for (int i = 0; i < m * m; ++i) {
      if (i % m > 0) link(first + i, first + i - 1, 1);
      if (i >= m) link(first + i, first + i - m, 1);
    }
  }

  /// Writes the files, and returns the arguments that name them.
  std::string with(const Vector &b, std::size_t cols = 0) const {
    write("A.mtx", banner + std::to_string(b.size()) + " " + std::to_string(cols > 0 ? cols : b.size()) +
                       " " + std::to_string(count_) + "\n" + entries_.str());
    std::ostringstream column;
    for (const double element : b) column << std::setprecision(17) << element << '\n';
    write("b", column.str());
    return path("A.mtx") + " --rhs " + path("b");
  }

  /// Solves with the keys of each ranked trial, and passes each x to `use`.
  void for_each_ranked(const json &ranking, int cols, const std::function<void(const Vector &)> &use) const {
    EXPECT_FALSE(ranking["yaml"].is_null());
    for (const json &trial : ranking["trials"]) {
      if (trial["rank"].is_null()) continue;
      std::string yaml = "solvers:\n  default:\n";
      for (const auto &[key, value] : trial["keys"].items())
        yaml += "    " + key + ": " + value.get<std::string>() + "\n";
      write("trial.yaml", yaml);
      SCOPED_TRACE(yaml);
      ASSERT_TRUE(exits(run("solve A.mtx --rhs b --config trial.yaml --out x"), 0, {}));
      use(read_vector(path("x"), cols));
    }
  }

 private:
  std::ostringstream entries_;
  int count_ = 0;
};

std::size_t count_with_status(const json &ranking, const std::string &status) {
  return std::ranges::count_if(ranking["trials"],
                               [&](const json &trial) { return trial["status"] == status; });
}

TEST(Tune, AnXThatIsRightOnlyInPenaltyRowsIsNotRanked) {
  constexpr int m = 20, n = m * m;
  Written system;
  system.grid(m);
  Vector b(n);
  for (int i = 0; i < n; ++i) {
    if (i >= m && i < n - m) continue;
    system.add(i, i, 1e20);
    b[i] = 1e22;
  }
  for (const std::string options : {"", " --set stop.rtol=1e-3", " --precision single"}) {
    const json ranking = tuned(system.with(b) + unguarded + options);
    const json jacobi = trial_named(ranking, "cg with jacobi");
    EXPECT_TRUE(jacobi["rank"].is_null()) << options;
    EXPECT_EQ(trial_named(ranking, "direct")["status"], "ok") << options;
    if (!options.empty()) continue;
    EXPECT_EQ(jacobi["status"], "wrong_x");
    EXPECT_NEAR(jacobi["relative_error"], 1, 1e-3);
    system.for_each_ranked(ranking, n, [](const Vector &x) { EXPECT_NEAR(x[n / 2], 100, 0.01); });
  }
  EXPECT_TRUE(exits(run_tenon("tune --set device=cpu " + system.with(b) + unguarded), 0,
                    {"wrong_x: it met the stopping rule, but x is off by 100 in row"}));
  ASSERT_TRUE(exits(system.run("tune A.mtx --rhs b --set device=cpu --out tuned.yaml"), 0, {}));
  ASSERT_TRUE(exits(system.run("solve A.mtx --rhs b --config tuned.yaml --out x"), 0, {}));
  EXPECT_NEAR(read_vector(system.path("x"), n)[n / 2], 100, 0.01);
}

TEST(Tune, ASmallFieldBesideALargeOneIsJudgedByItsOwnSize) {
  constexpr int m = 12, n = m * m, both = 2 * n;
  for (const double coupling : {0.0, 1e-16}) {
    Written system;
    Vector b(both);
    for (int i = 0; i < n; ++i) {
      system.add(i, i, 2);
      b[i] = 2e6;
      if (coupling > 0) system.link(i, n + i, coupling);
    }
    system.grid(m, n);
    system.add(n, n, 1);
    b[n] = 1e-6;
    const json ranking = tuned(system.with(b) + unguarded);
    EXPECT_EQ(trial_named(ranking, "cg with jacobi")["status"], "wrong_x");
    system.for_each_ranked(ranking, both, [](const Vector &x) { EXPECT_NEAR(x.back(), 1e-6, 1e-7); });
  }
}

TEST(Tune, AZoneBehindABarrierMustBeSolvedToo) {
  constexpr int m = 8, n = m * m, both = 2 * n;
  Written system;
  system.grid(m);
  system.grid(m, n);
  system.add(0, 0, 1);
  system.link(n - 1, n, 1e-10);
  Vector b(both);
  b[0] = 5;
  const json ranking = tuned(system.with(b) + unguarded);
  EXPECT_EQ(trial_named(ranking, "cg with jacobi")["status"], "wrong_x");
  system.for_each_ranked(ranking, both, [](const Vector &x) { EXPECT_NEAR(x.back(), 5, 1e-3); });
}

TEST(Tune, ALeastSquaresXIsJudgedInEveryColumn) {
  constexpr int n = 30, rows = 2 * n;
  Written system;
  Vector b(rows);
  // Each unknown has two rows, which x = 2 fits best. The first unknown's rows outweigh all others.
  for (int j = 0; j < n; ++j) {
    const double weight = j == 0 ? 1e12 : 1;
    system.add(j, j, weight);
    system.add(n + j, j, weight);
    b[j] = weight;
    b[n + j] = 3 * weight;
  }
  const json ranking = tuned(system.with(b, n) + unguarded + " --set 'method={type: lsqr, scaling: none}'");
  EXPECT_EQ(trial_named(ranking, "as given")["status"], "wrong_x");
  system.for_each_ranked(ranking, n, [](const Vector &x) { EXPECT_NEAR(x.back(), 2, 1e-4); });
}

void expect_none_thrown_out(const std::string &arguments) {
  const json ranking = tuned(arguments);
  EXPECT_GE(count_with_status(ranking, "ok"), 2) << arguments;
  for (const char *status : {"wrong_x", "unchecked"})
    EXPECT_EQ(count_with_status(ranking, status), 0) << arguments << ranking["trials"];
}

TEST(Tune, AnySolutionOfASingularSystemIsRight) {
  constexpr int m = 10, n = m * m;
  Written floating;
  floating.grid(m);
  Vector b(n);
  b[3] = 0.7;
  b[n - 1] = -0.7;
  for (const char *options :
       {"", " --set null_space=constant", " --set null_space=constant --precision single"})
    expect_none_thrown_out(floating.with(b) + options);
  b[0] = 1;
  expect_none_thrown_out(floating.with(b) + " --set null_space=constant --set project_rhs=true");

  Written dependent;  // The last column is a multiple of the first.
  for (int i = 0; i < 5; ++i) {
    dependent.add(i, 0, 1);
    dependent.add(i, 1, i);
    dependent.add(i, 2, 8);
  }
  expect_none_thrown_out(dependent.with({1, 0, 4, 2, 7}, 3));
}

TEST(Tune, AnXThatIsAsGoodAsItsToleranceIsRight) {
  for (const char *rule :
       {"stop.rtol=1e-2", "stop.rtol=1d-13", "stop.atol=1e-3", "stop.reduction=1e-4", "stop.max_change=1e-6"})
    expect_none_thrown_out(std::string("poisson2d:12 --set ") + rule);

  constexpr int m = 12, n = m * m;
  for (const double storage : {1.0, 1e5}) {  // The solution decays from a point source, gently or steeply.
    Written system;
    system.grid(m);
    for (int i = 0; i < n; ++i) system.add(i, i, storage);
    Vector b(n);
    b[0] = 1;
    expect_none_thrown_out(system.with(b));
  }
}

}  // namespace
}  // namespace tenon::test
