#include "cli/tune/judge/part_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tenon::cli {
namespace {

constexpr double jump = 1000;    // Neighbours whose sizes differ by more than this factor are not alike.
constexpr double noise = 1e-30;  // This fraction of the largest unknown counts as noise.
// A term with more than this share of its row's magnitude drives the row.
constexpr double leading_share = 0.1;

/// Groups the unknowns by union-find.
class DisjointSets {
 public:
  explicit DisjointSets(std::int32_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  std::int32_t find(std::int32_t unknown) {
    while (parent_[unknown] != unknown) unknown = parent_[unknown] = parent_[parent_[unknown]];
    return unknown;
  }
  void join(std::int32_t one, std::int32_t other) {
    const std::int32_t first = find(one);
    parent_[first] = find(other);
  }

 private:
  std::vector<std::int32_t> parent_;
};

bool are_alike(double one, double other) { return one <= jump * other && other <= jump * one; }

/// Returns the unknown that each row determines: that of its diagonal entry, or that of its largest entry if
/// it has no diagonal.
std::vector<std::int32_t> own_unknowns(const Matrix &a) {
  std::vector<std::int32_t> own(a.rows);
  std::vector<double> weights(a.rows);
  a.for_each_entry([&](std::int32_t row, std::int32_t column, Number value) {
    const double weight = a.rows == a.cols && row == column && value != 0.0 ? INFINITY : std::abs(value);
    if (weight <= weights[row]) return;
    weights[row] = weight;
    own[row] = column;
  });
  return own;
}

}  // namespace

std::vector<double> row_magnitudes(const Matrix &a, VectorView b, const std::vector<double> &sizes) {
  std::vector<double> magnitudes(a.rows);
  std::ranges::transform(b, magnitudes.begin(), [](Number value) { return std::abs(value); });
  a.for_each_entry([&](std::int32_t row, std::int32_t column, Number value) {
    magnitudes[row] += std::abs(value) * sizes[column];
  });
  return magnitudes;
}

PartSizes part_sizes(const Matrix &a, VectorView b, VectorView x) {
  std::vector<double> moduli(a.cols);
  std::ranges::transform(x, moduli.begin(), [](Number value) { return std::abs(value); });
  const std::vector<double> magnitudes = row_magnitudes(a, b, moduli);

  // `local` is the size at which an unknown would first balance the other terms of a row. It is about |x|,
  // but keeps the size of the neighbours where x passes through zero.
  std::vector<double> local(a.cols, INFINITY), largest_entry(a.cols);
  a.for_each_entry([&](std::int32_t row, std::int32_t column, Number value) {
    if (value == 0.0) return;
    local[column] = std::min(local[column], magnitudes[row] / std::abs(value) / 2);
    largest_entry[column] = std::max(largest_entry[column], std::abs(value));
  });
  for (std::int32_t j = 0; j < a.cols; ++j)
    local[j] = std::isinf(local[j]) ? 0 : std::max(local[j], moduli[j]);

  const std::vector<std::int32_t> own = own_unknowns(a);
  DisjointSets parts(a.cols);
  std::vector<bool> has_source(a.cols);
  a.for_each_entry([&](std::int32_t row, std::int32_t column, Number value) {
    const std::int32_t unknown = own[row];
    if (value == 0.0) return;
    if (b[row] != 0.0) has_source[unknown] = true;
    // A steep tail of x, as after a short time step, is driven by a neighbour that has the same units.
    const bool is_tail = std::abs(value) * moduli[column] > leading_share * magnitudes[row] &&
                         are_alike(largest_entry[unknown], largest_entry[column]);
    if (is_tail || are_alike(local[unknown], local[column])) parts.join(unknown, column);
  });

  std::vector<double> largest(a.cols);
  std::vector<bool> part_has_source(a.cols);
  for (std::int32_t j = 0; j < a.cols; ++j) {
    largest[parts.find(j)] = std::max(largest[parts.find(j)], local[j]);
    if (has_source[j]) part_has_source[parts.find(j)] = true;
  }
  PartSizes result{std::vector<double>(a.cols), moduli.empty() ? 0 : noise * std::ranges::max(moduli)};
  for (std::int32_t j = 0; j < a.cols; ++j)
    result.sizes[j] =
        std::max(largest[parts.find(j)], part_has_source[parts.find(j)] ? 0 : result.negligible);
  return result;
}

}  // namespace tenon::cli
