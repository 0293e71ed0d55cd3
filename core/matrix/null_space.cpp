#include "core/matrix/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tenon::core {
namespace {

bool stores_diagonal(const Matrix &matrix, Index row) {
  const Host &host = matrix.device().host();
  const std::vector<Index> ends = host.download(matrix.view().row_start + row, 2);
  const std::vector<Index> columns = host.download(matrix.view().columns + ends[0], ends[1] - ends[0]);
  return std::binary_search(columns.begin(), columns.end(), row);
}

Pattern diagonal_pattern(const Host &host, Index n, const std::vector<Index> &rows) {
  std::vector<Index> row_start(Count{n} + 1);
  for (const Index row : rows) row_start[row + 1] = 1;
  std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());
  return {{n, n, {host, row_start}, {host, rows}}};
}

}  // namespace

NullSpace::NullSpace(Matrix &matrix, const NullBasis *basis) : matrix_(matrix) {
  if (basis) {
    take(*basis);
  } else if (matrix.ranks()) {
    take_constants_over_ranks();
  } else {
    take(NullBasis(std::vector<Number>(matrix.view().cols, 1), 1, 0));
  }
}

void NullSpace::take_constants_over_ranks() {
  std::vector<double> own(matrix_.view().rows, 1 / std::sqrt(matrix_.global_rows()));
  basis_ = matrix_.vector(std::ssize(own));
  matrix_.device().convert(basis_vector(0), {own.data(), TENON_SCALAR_DOUBLE}, std::ssize(own));
  nonsingular_view_ = matrix_.view();
  nonsingular_view_.null_vector_count = 1;
  nonsingular_view_.null_vectors = basis_.data();
}

void NullSpace::take(const NullBasis &basis) {
  Matrix &matrix = matrix_;
  const tenon_matrix &a = matrix.view();
  if (a.rows != a.cols)
    throw Error(TENON_UNSUPPORTED, "a null space needs a square matrix, and this one is ", a.rows, " by ",
                a.cols);
  if (basis.length != a.cols) {
    throw Error(TENON_INVALID_ARGUMENT, "the null vectors have ", basis.length,
                " elements, but the matrix now has ", a.cols, " columns; call tenon_set_null_space again");
  }
  if (basis.is_complex && !is_complex(matrix.scalar()))
    throw Error(TENON_INVALID_ARGUMENT, "the null vectors are complex, but the system is real");

  Device &device = matrix.device();
  basis_ = matrix.vector(Count{basis.count} * a.cols);
  const Array on_host{const_cast<Number *>(basis.orthonormal.data()), TENON_SCALAR_COMPLEX_DOUBLE};
  for (Index j = 0; j < basis.count; ++j)
    device.convert(basis_vector(j), on_host.from(Count{j} * a.cols), a.cols);
  pins_ = Buffer<Index>(device.host(), basis.pins);
  zeros_ = matrix.vector(basis.count);
  matrix.arithmetic().combine(zeros_.data(), nullptr, 0, {}, basis.count);

  std::shared_ptr<const Pattern> pattern = matrix.pattern();
  if (!std::all_of(basis.pins.begin(), basis.pins.end(),
                   [&](Index row) { return stores_diagonal(matrix, row); })) {
    const Pattern pins = diagonal_pattern(device.host(), a.rows, basis.pins);
    MappedPattern both = device.intake().unite(std::array{pattern.get(), &pins});
    pattern = std::make_shared<Pattern>(std::move(both.pattern));
    map_ = std::move(both.map);
    map_.slots.mirrored = true;  // The added zeros come in the place of mirror values.
  }
  map_.slots.stored = a.entries;
  nonsingular_ = std::make_unique<Matrix>(device, pattern, matrix.scalar());
  nonsingular_view_ = nonsingular_->view();
  nonsingular_view_.null_vector_count = basis.count;
  nonsingular_view_.null_vectors = basis_.data();
}

void NullSpace::update(void *scratch, void *other_scratch, bool takes_singular) {
  constexpr double beyond_rounding = 1e-3;
  if (version_ == matrix_.version()) return;
  const tenon_matrix &a = matrix_.view();
  defect_ = 0;
  for (Index j = 0; j < nonsingular_view_.null_vector_count; ++j) {
    const Residual image = matrix_.residual(nullptr, basis_vector(j).data, scratch);
    if (image.scaled.residual > 0)
      defect_ = std::max(defect_, image.scaled.residual / image.scaled.magnitude);
    if (defect_ > beyond_rounding) {
      throw Error(
          TENON_INVALID_ARGUMENT, "the declared null space is not the matrix's: null vector ",
          j + a.first_index, " times row ", image.norms.largest_at + a.first_index,
          " is not zero; with fixed-value rows, give tenon_set_null_space a vector that is zero there");
    }
  }
  is_two_sided_ = is_orthogonal_to_range(scratch, other_scratch);
  if (nonsingular_) {
    nonsingular_->gather(map_, {.stored = a.values, .mirror = zeros_.data()}, matrix_.version());
    // Values that were rounded to single precision leave no null space that a preconditioner could recognise.
    if (is_two_sided_ || !takes_singular || is_single(matrix_.given_in()))
      matrix_.arithmetic().raise_diagonal(nonsingular_view_, pins_);
  }
  version_ = matrix_.version();
}

/// Subtracts (mⱼᴴ vector) vⱼ for each null vector vⱼ, where mⱼ is column j of `measures`.
double NullSpace::remove_from(void *vector, const Buffer<std::byte> &measures) {
  const Index n = matrix_.view().rows;
  double removed = 0;
  for (Index j = 0; j < nonsingular_view_.null_vector_count; ++j) {
    const Number share = matrix_.dot(vector_of(measures, j).data, vector);
    matrix_.arithmetic().combine(vector, vector, -share, basis_vector(j), n);
    removed = std::hypot(removed, kit::magnitude(share));
  }
  return removed;
}

}  // namespace tenon::core
