// Tests which solver stands behind PARDISO's calls, and what is kept between them.
#include "tests/frontends/pardiso_caller.hpp"

namespace tenon::test {
namespace {

/// Collects the log, which is all that a caller of PARDISO can see of the solver.
class PardisoChoice : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    tenon_set_log([](int, const char *message,
                     void *lines) { static_cast<std::vector<std::string> *>(lines)->emplace_back(message); },
                  TENON_LOG_DEBUG, &lines_);
    configure("pardiso: {device: " + device() + "}");
  }
  void TearDown() override {
    tenon_set_log(nullptr, 0, nullptr);
    unsetenv("TENON_CONFIG");
  }

  void configure(const std::string &solvers) {
    file_ = std::make_unique<TemporaryFile>("version: 1\nsolvers: {" + solvers + "}");
    setenv("TENON_CONFIG", file_->path().c_str(), 1);
    lines_.clear();
  }
  std::ptrdiff_t times_logged(const std::string &part) const {
    return std::ranges::count_if(
        lines_, [&](const std::string &line) { return line.find(part) != std::string::npos; });
  }

 private:
  std::vector<std::string> lines_;
  std::unique_ptr<TemporaryFile> file_;
};
INSTANTIATE_TEST_SUITE_P(On, PardisoChoice, testing::Values("cpu", "cuda"),
                         [](const auto &each) { return each.param; });

const Csr &large_solid() {
  static const Csr a = anisotropic({43, 43, 43}, {1, 1, 1});  // Its least eigenvalues are 0.0153 and 0.0305.
  return a;
}

TEST_P(PardisoChoice, MultigridServesALargeDefiniteMatrixToTheAccuracyOfADirectSolve) {
  Caller caller(-2, large_solid());
  caller.iparm(1) = 0;
  EXPECT_TRUE(finds_x(caller, 13, large_solid()));
  EXPECT_EQ(times_logged("method direct"), 0);
  EXPECT_EQ(caller.iparm(22), caller.n);
  EXPECT_EQ(caller.iparm(23), 0);
}

TEST_P(PardisoChoice, OneNegativeEigenvalueIsFoundAlthoughCgMayConverge) {
  const Csr a = shifted(large_solid(), 0.017);
  Caller caller(-2, a);
  caller.iparm(1) = 0;
  EXPECT_TRUE(finds_x(caller, 13, a, 1e-9));
  EXPECT_EQ(caller.iparm(23), 1);
}

TEST_P(PardisoChoice, ACallerWithItsOwnParametersGetsTheInertiaFromFactors) {
  Caller caller(-2, large_solid());
  ASSERT_EQ(caller.call(12), 0) << tenon_last_error();
  EXPECT_EQ(times_logged("amg"), 0);
  EXPECT_EQ(caller.iparm(22), caller.n);
}

TEST_P(PardisoChoice, ThePatternOutlivesItsHandle) {
  const Csr a = make_problem("poisson2d:20");
  for (int step = 0; step < 4; ++step) {
    Caller caller(2, shifted(a, -step));
    for (const int phase : {11, 22}) ASSERT_EQ(caller.call(phase), 0) << tenon_last_error();
    EXPECT_TRUE(finds_x(caller, 33, shifted(a, -step)));
  }
  EXPECT_EQ(times_logged("analysis of method direct"), 1);
  EXPECT_EQ(times_logged("set-up of method direct"), 4);
}

TEST_P(PardisoChoice, TheConfigurationSteersTheSolverButNeitherTheAccuracyNorTheInertia) {
  const Csr a = make_problem("poisson2d:20"), indefinite = with_mixed_signs(a);
  for (const std::string name : {"pardiso", "default"}) {
    configure(name + ": {preset: ilu-gmres, stop: {rtol: 0.1}, device: " + device() + "}");
    Caller general(11, a), symmetric(-2, indefinite);
    EXPECT_TRUE(finds_x(general, 13, a));
    EXPECT_EQ(times_logged("method direct"), 0);
    EXPECT_TRUE(finds_x(symmetric, 13, indefinite));
    EXPECT_EQ(symmetric.iparm(23), 134);
  }
  Caller caller(11, a);
  configure("pressure: {preset: ilu-gmres}");
  EXPECT_TRUE(finds_x(caller, 13, a));
  EXPECT_EQ(times_logged("gmres"), 0);
  configure("pardiso: {methd: cg}");
  EXPECT_EQ(caller.call(13), -1);
  EXPECT_TRUE(contains(tenon_last_error(), "methd"));
}

}  // namespace
}  // namespace tenon::test
