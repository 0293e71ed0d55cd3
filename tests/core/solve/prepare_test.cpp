// Tests the calls that work before there is a b: creating from text, analysing and setting up.
#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Prepare);

TEST_P(Prepare, ASolveRepeatsNoneOfTheWork) {
  const Csr a = make_problem("poisson3d:12");
  const Vector x = random_vector(a.cols, 1);
  for (const char *preset : {"direct", "amg-cg", "ilu-gmres", "qr", "default"}) {
    SCOPED_TRACE(preset);
    const System system = system_for(a, {{"preset", preset}});
    ASSERT_EQ(tenon_analyse(system), TENON_OK) << tenon_last_error();
    EXPECT_EQ(system.integer("analyses"), 1);
    EXPECT_EQ(system.integer("setups"), 0);
    ASSERT_EQ(tenon_set_up(system), TENON_OK) << tenon_last_error();
    EXPECT_EQ(system.integer("setups"), 1);
    EXPECT_NE(system.text("method"), "auto");

    const Vector found = system.solved(a.times(x));
    EXPECT_TRUE(near(found, x, 1e-5));
    EXPECT_EQ(system.integer("analyses"), 1);
    EXPECT_EQ(system.integer("setups"), 1);
    if (system.integer("repeatable") == 1) {
      EXPECT_TRUE(same_bits(found, system_for(a, {{"preset", preset}}).solved(a.times(x))));
    }
  }
}

TEST_P(Prepare, TheAnalysisOrdersForADirectMethod) {
  const System system = system_for(make_problem("poisson2d:60"), {{"method", "direct"}});
  ASSERT_EQ(tenon_analyse(system), TENON_OK);
  const std::int64_t orderings = system.integer("method.symbolic_analyses");
  ASSERT_EQ(tenon_set_up(system), TENON_OK);
  EXPECT_EQ(system.integer("method.symbolic_analyses"), orderings);
  EXPECT_EQ(orderings, system.text("method.factorisation") == "dense" ? 0 : 1);
}

TEST_P(Prepare, TheAnalysisNeedsOnlyThePattern) {
  const Csr a = basin({9, 9, 1});
  for (const char *preset : {"direct", "ilu-cg", "default"}) {
    const System system({{"preset", preset}, {"device", device()}, {"null_space", "constant"}});
    EXPECT_TRUE(fails(tenon_analyse(system), TENON_OUT_OF_ORDER, {"no pattern"}));
    ASSERT_EQ(system.set_pattern(a), TENON_OK);
    EXPECT_EQ(tenon_analyse(system), TENON_OK) << tenon_last_error();
    EXPECT_TRUE(fails(tenon_set_up(system), TENON_OUT_OF_ORDER, {"no values"}));
    ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
    EXPECT_EQ(tenon_set_up(system), TENON_OK) << tenon_last_error();
    Vector x(a.cols);
    x[0] = 1;
    x[1] = -1;
    EXPECT_TRUE(near(system.solved(a.times(x)), x, 1e-5));
  }
  const System system({{"preset", "ilu-cg"}, {"device", device()}});
  ASSERT_EQ(system.set_pattern(a), TENON_OK);
  ASSERT_EQ(tenon_analyse(system), TENON_OK);
  EXPECT_EQ(system.integer("analyses"), 1);
}

TEST_P(Prepare, TheSetUpFindsASingularMatrixWhoseLastPivotIsOnlyRounding) {
  for (const int side : {8, 40}) {
    const auto spring = [](int i, int j) { return 1 + std::sin(i + j) / 3; };
    Csr a = mapped(basin({side, side, 1}), [&](int i, int j, double) { return i == j ? 0 : -spring(i, j); });
    const Vector sums = a.times(Vector(a.cols, -1));
    a = mapped(a, [&](int i, int j, double value) { return i == j ? sums[i] : value; });
    const System system = system_for(a, {{"method", "direct"}});
    EXPECT_TRUE(fails(tenon_set_up(system), TENON_SINGULAR, {"singular", "column"}));

    const Csr held = shifted(a, -1);
    ASSERT_EQ(tenon_set_values(system, held.values.data()), TENON_OK);
    EXPECT_EQ(tenon_set_up(system), TENON_OK);
    EXPECT_TRUE(finds_x(system, held, 1));
  }
}

TEST_P(Prepare, AutoTellsOfASingularMatrixAndStillSolvesForAConsistentB) {
  const System system = system_for(dense({{1, 2}, {2, 4}}), {});
  EXPECT_TRUE(fails(tenon_set_up(system), TENON_SINGULAR, {"column"}));
  const Vector x = system.solved({5, 10});
  EXPECT_NEAR(x[0] + 2 * x[1], 5, 1e-10);
}

TEST_P(Prepare, AFailedSetUpGoesOnToTheFallback) {
  const TemporaryFile file(
      "version: 1\nsolvers:\n  default: {method: gmres, preconditioner: jacobi, fallback: [safe]}\n  safe: "
      "{method: direct}\n");
  const Csr a = dense({{0, 2}, {3, 0}});
  const System system({{"device", device()}}, file.path());
  system.load(a);
  ASSERT_EQ(tenon_set_up(system), TENON_OK);
  EXPECT_EQ(system.text("solver"), "safe");
  EXPECT_TRUE(near(system.solved({2, 6}), {2, 1}));
  EXPECT_EQ(system.integer("attempts"), 1);
  EXPECT_TRUE(fails(tenon_set_up(system_for(a, {{"preset", "jacobi-cg"}})), TENON_ZERO_PIVOT, {"row 0"}));
}

TEST(Config, TextServesLikeAFile) {
  for (const char *yaml :
       {"version: 1\nsolvers:\n  mine:\n    method: qr\n", "version: 1\rsolvers:\r  mine:\r    method: qr",
        "\xef\xbb\xbfversion: 1\r\nsolvers:\r\n  mine: {method: qr}\r\n",
        "{version: 1, solvers: {mine: {method: qr}}}"}) {
    tenon_system *system = nullptr;
    const char *method = "";
    ASSERT_EQ(tenon_create_from_text(&system, yaml, "mine"), TENON_OK) << tenon_last_error();
    EXPECT_EQ(tenon_get_text(system, "method", &method), TENON_OK);
    EXPECT_STREQ(method, "qr");
    tenon_destroy(system);
    EXPECT_TRUE(fails(tenon_create_from_text(&system, yaml, nullptr), TENON_INVALID_CONFIG, {"'default'"}));
    EXPECT_EQ(system, nullptr);
  }
  tenon_system *system = nullptr;
  EXPECT_TRUE(fails(tenon_create_from_text(&system, "version: 1\nsolvers:\n  default: {methd: qr}", ""),
                    TENON_INVALID_CONFIG, {"the YAML text:3", "method"}));
  EXPECT_EQ(tenon_create_from_text(&system, "", ""), TENON_INVALID_CONFIG);
  EXPECT_TRUE(fails(tenon_create_from_text(&system, std::string(2 << 20, ' ').c_str(), ""),
                    TENON_INVALID_CONFIG, {"1 MiB"}));
  EXPECT_TRUE(
      fails(tenon_create_from_text(&system, nullptr, ""), TENON_INVALID_ARGUMENT, {"'yaml' is null"}));
}

}  // namespace
}  // namespace tenon::test
