// Tests small random systems with the features that can hide an error. An x that comes with TENON_OK must be
// within the bound of docs/guide/accuracy.md, as judged by a dense solve in higher precision.
#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "tests/support/grids.hpp"
#include "tests/support/typed.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(RandomSystems);

constexpr unsigned seeds = 120;

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  /// Draws from the engine directly, since the standard's distributions differ between libraries.
  double between(double low, double high) {
    return low + (high - low) * 0x1p-32 * static_cast<double>(random_());
  }
  int below(int count) { return static_cast<int>(between(0, count)); }
  double decades(double low, double high) { return std::pow(10, between(low, high)); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937 random_;
};

/// Returns a diffusion matrix with rough coefficients and no flow across the boundary. The couplings through
/// two planes across the axis are multiplied by `conductance`.
Csr random_basin(Dice &dice, Point box, int axis, double conductance) {
  const int planes = box[axis];
  const std::array barriers{1 + dice.below(planes - 1), 1 + dice.below(planes - 1)};
  const double phase = dice.between(0, 6), roughness = dice.between(0, 1);
  return diffusion(box, [&](Point cell, Point other) -> double {
    for (int k = 0; k < 3; ++k) {
      if (other[k] < 0 || other[k] >= box[k]) return 0;
    }
    const bool crosses =
        cell[axis] != other[axis] && std::ranges::count(barriers, std::max(cell[axis], other[axis])) > 0;
    const double place = 7 * (cell[0] + other[0]) + 3 * (cell[1] + other[1]) + 5 * (cell[2] + other[2]);
    return std::pow(10, roughness * std::sin(phase + place)) * (crosses ? conductance : 1);
  });
}

/// Builds a diffusion problem along the last axis of a box, between two planes with given values.
std::pair<Csr, Vector> random_part(Dice &dice, bool single) {
  const Point box =
      dice.one_of<Point>({{1, 10 + dice.below(30), 1}, {5, 5 + dice.below(4), 1}, {3, 3, 4 + dice.below(3)}});
  const int axis = box[2] > 1 ? 2 : 1, planes = box[axis], n = box[0] * box[1] * box[2];
  const double conductance = dice.below(2) == 0 ? 1 : dice.decades(single ? -4 : -10, -2);
  const Csr closed = random_basin(dice, box, axis, conductance);
  const auto plane_of = [&](int row) { return row / (n / planes); };
  const auto is_end = [&](int row) { return plane_of(row) == 0 || plane_of(row) == planes - 1; };
  const bool by_identity = dice.below(3) == 0;
  const double hold = by_identity ? 1 : dice.one_of({2.0, 1e4, 1e8, 1e20}),
               size = by_identity ? dice.decades(-10, 0) : 1;
  const double far_end = dice.one_of({90.0, 0.0, -50.0}), source = conductance < 1 ? 0 : size * dice.below(2);
  Vector b(n);
  for (int row = 0; row < n; ++row)
    b[row] = is_end(row) ? hold * (plane_of(row) == 0 ? 100 : far_end) : source * dice.between(-1, 2);
  if (by_identity) return {with_fixed(scaled(closed, size), is_end, true), b};
  return {
      mapped(closed, [&](int i, int j, double value) { return i == j && is_end(i) ? value + hold : value; }),
      b};
}

struct Sample {
  explicit Sample(unsigned seed) {
    Dice dice(seed);
    single = dice.below(3) == 0;
    rtol = single ? dice.one_of({1e-2, 1e-4, 1e-4}) : dice.one_of({1e-2, 1e-4, 1e-6, 1e-8, 1e-8, 1e-10});
    const double start = dice.one_of({0, 0, 50});
    std::vector<Csr> parts;
    for (int part = 0, count = 1 + dice.below(3); part < count; ++part) {
      const auto [matrix, load] = random_part(dice, single);
      const double size = part == 0 ? 1 : dice.decades(single ? -5 : -12, 0);
      parts.push_back(matrix);
      for (const double element : load) b.push_back(size * element);
      guess.resize(b.size(), size * start);
      part_of.resize(b.size(), part);
    }

    // Case 0 scales the rows, 1 the unknowns, 2 both, 3 both by the same factors, and 4 and 5 neither.
    const int scaling = dice.below(6);
    const double spread = dice.one_of({1, 3});
    Vector weights;
    for (std::size_t i = 0; i < b.size(); ++i) {
      const double one = dice.decades(-spread, spread), other = dice.decades(-spread, spread);
      weights.push_back(scaling == 0 || scaling == 2 || scaling == 3 ? one : 1);
      units.push_back(scaling == 3 ? one : scaling == 1 || scaling == 2 ? other : 1);
      b[i] = rounded(weights[i] * b[i]);
      guess[i] /= units[i];
    }
    a = mapped(side_by_side(parts),
               [&](int i, int j, double value) { return rounded(weights[i] * units[j] * value); });
    is_scaled = scaling < 4;
  }

  double rounded(double value) const { return single ? static_cast<float>(value) : value; }

  /// Solves by elimination without pivoting, which suits these M-matrices however they are scaled.
  Vector solution() const {
    const int n = a.rows;
    std::vector<std::vector<long double>> m(n, std::vector<long double>(n + 1));
    for (int i = 0; i < n; ++i) {
      for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k) m[i][a.columns[k]] = a.values[k];
      m[i][n] = b[i];
    }
    for (int k = 0; k < n; ++k) {
      for (int i = k + 1; i < n; ++i) {
        const long double factor = m[i][k] / m[k][k];
        for (int j = k; j <= n && factor != 0; ++j) m[i][j] -= factor * m[k][j];
      }
    }
    Vector x(n);
    for (int k = n - 1; k >= 0; --k) {
      const long double unknown = m[k][n] / m[k][k];
      for (int i = 0; i < k; ++i) m[i][n] -= m[i][k] * unknown;
      x[k] = static_cast<double>(unknown);
    }
    return x;
  }

  /// Returns the largest relative error of any part in the maximum norm, in the units that the unknowns had
  /// before they were scaled.
  double error(const Vector &x, const Vector &exact) const {
    std::map<int, std::pair<double, double>> parts;
    for (int i = 0; i < a.rows; ++i) {
      auto &[off, size] = parts[part_of[i]];
      off = std::max(off, units[i] * std::abs(x[i] - exact[i]));
      size = std::max(size, units[i] * std::abs(exact[i]));
    }
    double largest = 0;
    for (const auto &[part, sizes] : parts) largest = std::max(largest, sizes.first / sizes.second);
    return largest;
  }

  /// Solves with A multiplied by `of_a` and b by `of_b`, as in a change of units.
  template <class T>
  std::pair<int, Vector> solve(Options options, double of_a, double of_b) const {
    std::ostringstream rule;
    rule << "{rtol: " << rtol << ", max_iterations: 500}";
    options.emplace_back("stop", rule.str());
    const auto converted = [](const Vector &v, double factor) {
      std::vector<T> result;
      for (const double element : v) result.push_back(static_cast<T>(factor * element));
      return result;
    };
    const System system(options);
    EXPECT_EQ(system.set_pattern(a), TENON_OK);
    EXPECT_EQ(Calls<T>::set_values(system, converted(a.values, of_a).data()), TENON_OK);
    std::vector<T> x = converted(guess, of_b / of_a);
    const int status = Calls<T>::solve(system, converted(b, of_b).data(), x.data());
    Vector back;
    for (const T element : x) back.push_back(of_a / of_b * element);
    return {status, back};
  }

  std::pair<int, Vector> solve(const Options &options, double of_a = 1, double of_b = 1) const {
    return single ? solve<float>(options, of_a, of_b) : solve<double>(options, of_a, of_b);
  }

  Csr a;
  Vector b, guess, units;
  std::vector<int> part_of;
  bool single, is_scaled;
  double rtol;
};

TEST_P(RandomSystems, SuccessBoundsTheErrorInAnyUnits) {
  const std::vector<Options::value_type> ways{
      {"method", "auto"},         {"preset", "jacobi-cg"}, {"preset", "ilu-cg"}, {"preset", "ic-cg"},
      {"preset", "ilu-bicgstab"}, {"preset", "ilu-gmres"}, {"preset", "amg-cg"}, {"preset", "amg-bicgstab"},
      {"preset", "direct"},       {"preset", "qr"}};
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Sample sample(seed);
    const Vector exact = sample.solution();
    for (const auto &way : ways) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", " + way.second);
      const Options options{way, {"device", device()}};
      const auto [status, x] = sample.solve(options);
      if (status == TENON_OK) {
        EXPECT_LE(sample.error(x, exact), 30 * std::pow(sample.rtol, 0.75));
      }
      // Refusing every system would meet the bound too, so these cases must succeed or reach the accuracy
      // limit.
      if (way.second == "auto" || !sample.is_scaled) {
        EXPECT_TRUE(status == TENON_OK || status == TENON_ACCURACY_LIMIT)
            << status << ": " << tenon_last_error();
      }
      const double unit = sample.single ? 0x1p-12 : 0x1p-80;
      const auto [other_status, other_x] = sample.solve(options, unit, unit * 0x1p8);
      // How a hopeless iteration ends, at its cap or by stagnation, is left to rounding.
      const auto verdict = [](int one) -> int { return one == TENON_STAGNATED ? TENON_NOT_CONVERGED : one; };
      EXPECT_EQ(verdict(other_status), verdict(status));
      if (other_status == TENON_OK) {
        EXPECT_LE(sample.error(other_x, exact), 30 * std::pow(sample.rtol, 0.75));
      }
    }
  }
}

}  // namespace
}  // namespace tenon::test
