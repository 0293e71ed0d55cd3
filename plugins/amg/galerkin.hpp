// The coarse matrix RAP, a row at a time. That row of RA lives only in its group's scratch memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "amg/matrix.hpp"
#include "kit/scratch.hpp"

namespace tenon::amg {

struct Triple {
  Csr<float> r;
  Csr<double> a;
  Csr<float> p;
  // In the device's memory, and read only with the values.
  const double *ra_bounds;  // on the ℓ1 norm of each row of RA
  const double *p_bound;    // on every entry of P
};

class Galerkin {
 public:
  /// Counts the product's entries. There is none if they would be more than `most`, or a row is too long.
  static std::optional<Galerkin> analyse(Backend &backend, const Triple &factors, Count most);

  /// For the present values. The first call also finds the columns.
  void multiply(Backend &backend, const Triple &factors);
  const Matrix<double> &product() const { return product_; }

  /// The rows whose tables are from tier `lowest` to tier `highest` all get those of the highest.
  struct Pass {
    int lowest, highest;
    Scratch scratch;
  };

 private:
  Matrix<double> product_;
  Buffer<std::uint8_t> tier_of_row_;
  std::vector<Pass> passes_;
  bool has_columns_ = false;
};

}  // namespace tenon::amg
