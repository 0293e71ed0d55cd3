// A Session holds one matrix that cuDSS has analysed, and a handle whose memory comes from the host.
#pragma once

#include "kit/backend/cuda/cudss.hpp"
#include "plugins/direct/common/factors.hpp"

namespace tenon::cudss {

using direct::Kind;
using kit::Count;
using kit::Cudss;
using kit::Index;
using Matrix = Cudss::Matrix;

/// Pools cuDSS's memory. cuDSS allocates in every phase, so only reusing what it frees lets a repeated step
/// allocate nothing.
class Blocks {
 public:
  explicit Blocks(const kit::Host &host) : host_(host) {}

  Cudss::Allocator allocator();
  void release_idle();
  /// Returns the size of a request that has failed since the last call, or 0.
  double take_refusal() { return std::exchange(refused_bytes_, 0); }

 private:
  struct Block {
    kit::Buffer<std::byte> memory;
    bool is_idle;
  };

  void *take(std::size_t bytes);

  kit::Host host_;
  std::vector<Block> blocks_;
  double refused_bytes_ = 0;
};

class Session {
 public:
  /// Runs the symbolic analysis. For LU it first permutes large entries to the diagonal, by the present
  /// values.
  Session(const kit::Host &host, const Matrix &a, Kind kind);

  direct::FactorFacts facts() const { return facts_; }

  struct Pivots {
    kit::FirstIndex not_positive;  // Cholesky has failed in this row.
    Index perturbed;
  };
  /// Except in Cholesky, a pivot that is smaller than `least_pivot` is replaced by it.
  Pivots factor(double least_pivot);
  Count negative_pivots();
  void solve(Index count, const void *b, void *x);
  /// Returns false if this version of cuDSS cannot do that with these factors.
  bool solve_adjoint(Index count, const void *b, void *x);

 private:
  const char *name() const;
  std::size_t scalar_bytes() const { return sizeof(double) * (a_.is_complex ? 2 : 1); }
  void check(int status, const char *action);
  template <class Value>
  void set(Cudss::Setting setting, Value value);
  template <class Value>
  Value get(Cudss::Result result);
  Cudss::MatrixType matrix_type() const;
  Cudss::Owned describe_vectors(Index count, const void *elements);
  int execute(Cudss::Phase phase, const Cudss::Owned &x, const Cudss::Owned &b);
  int substitute(Index count, const void *b, void *x);
  void analyse();

  const Cudss &cudss_;
  kit::Host host_;
  Matrix a_;
  Kind kind_;
  bool is_repeatable_;
  Blocks blocks_;
  Cudss::Owned handle_, config_, matrix_, b_, x_, data_;
  direct::FactorFacts facts_;
};

}  // namespace tenon::cudss
