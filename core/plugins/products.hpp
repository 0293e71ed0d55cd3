// Products holds the products with A, Aᵀ and Aᴴ for one matrix. Each is analysed when it is first needed, and
// then serves the caller and every solver of that matrix.
#pragma once

#include <array>
#include <set>

#include "core/matrix/additions.hpp"
#include "core/plugins/instance.hpp"
#include "core/plugins/ledger.hpp"

namespace tenon::core {

class Products {
 public:
  /// The matrix, the additions and the ledger must outlive it.
  Products(Matrix &matrix, ComponentSpec spec, const Additions &additions, Ledger &ledger)
      : matrix_(matrix), spec_(std::move(spec)), additions_(additions), ledger_(ledger) {}

  Matrix &matrix() const { return matrix_; }
  const ComponentSpec &spec() const { return spec_; }
  const Additions &additions() const { return additions_; }
  Ledger &ledger() const { return ledger_; }

  /// Throws unless a plugin has named an operation that exists.
  static tenon_operation checked(int operation);
  tenon_operation distinct(tenon_operation operation) const;
  Instance &analysed(tenon_operation operation);
  /// Analyses the product if need be, and sets it up with the present values.
  Instance &ready(tenon_operation operation);
  /// Returns null if the product has not been analysed.
  Instance *find(tenon_operation operation) const { return products_[distinct(operation)].get(); }
  /// Sets up any component of this matrix. The ledger counts and times that, unless the component had the
  /// present values already.
  void set_up(Instance &instance, Ledger::Counts &counts);

  /// The caller's CUDA graph runs a product without asking, so new values cannot wait for its next use.
  void note_capture(tenon_operation operation) { captured_.insert(operation); }
  const std::set<tenon_operation> &captured() const { return captured_; }

  enum class Operand { x, y, alpha, beta };
  /// Returns room for a copy of the operand. Outgrown buffers are kept, since a stream or a graph may still
  /// use them.
  void *room_for(Operand operand, Count scalars);

  /// Returns the flags that all the analysed products have.
  unsigned flags() const;
  Count revision() const;
  void add_to(Report &report) const;

 private:
  Matrix &matrix_;
  ComponentSpec spec_;
  const Additions &additions_;
  Ledger &ledger_;
  std::array<std::vector<Buffer<std::byte>>, 4> rooms_;
  std::set<tenon_operation> captured_;
  std::array<std::unique_ptr<Instance>, 3> products_;
};

}  // namespace tenon::core
