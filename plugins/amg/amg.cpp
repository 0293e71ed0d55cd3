// Offers algebraic multigrid as a preconditioner, and holds its options. finest/ prepares the matrix,
// cycle/hierarchy.hpp states how the levels are built, and cycle/cycle.hpp how they are applied.
#include <array>
#include <cstddef>

#include "kit/abi/component.hpp"
#include "plugins/amg/finest/real_matrix.hpp"
#include "plugins/amg/many_vectors.hpp"
#include "plugins/amg/report.hpp"

namespace tenon::amg {
namespace {

/// Reads an option whose value `auto` leaves the answer open.
std::optional<bool> unless_auto(const Host &host, const char *option, const char *choice) {
  if (host.option_is(option, "auto")) return std::nullopt;
  return host.option_is(option, choice);
}

Settings::Smoother smoother_of(const Host &host) {
  using Smoother = Settings::Smoother;
  if (host.solver_count("smoother") > 0) return Smoother::inner_solver;
  return host.option_is("smoother", "chebyshev")   ? Smoother::chebyshev
         : host.option_is("smoother", "l1_jacobi") ? Smoother::l1_jacobi
                                                   : Smoother::gauss_seidel;
}

Settings settings_of(const Host &host) {
  return {.threshold = host.real_option("threshold"),
          .smooths_prolongator = host.option_is("coarsening", "smoothed_aggregation"),
          .smoother = smoother_of(host),
          .has_inner_coarse_solver = host.solver_count("coarse_solver") > 0,
          .sweeps = host.int_option("sweeps"),
          .coarse_sweeps = host.int_option("coarse_sweeps"),
          .coarse_rows = host.int_option("coarse_rows"),
          .max_levels = host.int_option("max_levels"),
          .single_precision = unless_auto(host, "precision", "single")};
}

/// The blocks of block CSR count only if neither the option nor coordinates give the block size. Larger nodes
/// than the option allows are not used.
GivenNodes given_nodes(const Host &host, const tenon_matrix &matrix) {
  GivenNodes said{static_cast<Index>(host.int_option("block_size")), host.coordinates(),
                  unless_auto(host, "node_rotations", "true")};
  if (said.block > 0 && matrix.rows % said.block != 0)
    throw Error(TENON_INVALID_CONFIG, "block_size is ", said.block, ", which does not divide the ",
                matrix.rows, " rows");
  if (said.coordinates) {
    const Index block = matrix.rows / said.coordinates->nodes;
    if (said.block > 0 && said.block != block)
      throw Error(TENON_INVALID_CONFIG, "block_size is ", said.block, ", but the coordinates give each node ",
                  block, " unknowns");
    if (block > largest_block_size) return {};
    said.block = block;
  }
  // A matrix from a plugin of release 1 ends before its block size.
  const Count stored = matrix.size > offsetof(tenon_matrix, block_size) ? matrix.block_size : 1;
  if (said.block == 0 && stored > 1 && stored <= largest_block_size && matrix.rows % stored == 0)
    said.block = static_cast<Index>(stored);
  return said;
}

// A complex vector is read as pairs of real numbers, and `parts` is then 2.

template <class Real>
void embed(Backend &backend, Index n, Embedding how, const Real *in, Index parts, double *out) {
  backend.for_each(n, [=] TENON_KERNEL(Index i) {
    out[how.slot(i)] = (how.row_scales ? how.row_scales[i] : 1) * in[Count{i} * parts];
  });
}

template <class Real>
void extract(Backend &backend, Index n, Embedding how, const double *in, Real *out, Index parts) {
  backend.for_each(n, [=] TENON_KERNEL(Index i) {
    out[Count{i} * parts] =
        static_cast<Real>((how.column_scales ? how.column_scales[i] : 1) * in[how.slot(i)]);
  });
}

/// Holds all that a rebuild chooses anew.
class Build {
 public:
  Build(Backend &backend, const Csr<double> &a, const GivenNodes &said, const Settings &settings,
        bool is_complex)
      : rows_(a.rows),
        finest_(backend, a, said, a.rows <= settings.coarse_rows),
        multigrid_(backend, finest_.matrix(), finest_.blocks(), finest_.near_null_space(), settings),
        in_(backend, is_complex || !finest_.embedding().is_identity() ? finest_.matrix().rows : 0),
        out_(backend, in_.size()),
        scales_(backend, Count{2} * most_layers) {
    fill(backend, in_.data(), in_.size(), 0.0);  // The slots of missing unknowns stay zero.
    report(backend, settings, said, finest_, multigrid_);
  }

  void refresh(Backend &backend) {
    finest_.update(backend);
    multigrid_.refresh(backend);
  }

  template <class Real>
  void apply(Backend &backend, const Real *in, Real *out, Index parts) const {
    if (in_.size() == 0) return multigrid_.apply(backend, in, out);
    for (Index part = 0; part < parts; ++part) {
      embed(backend, rows_, finest_.embedding(), in + part, parts, in_.data());
      multigrid_.apply(backend, in_.data(), out_.data());
      extract(backend, rows_, finest_.embedding(), out_.data(), out + part, parts);
    }
  }

  /// Takes `count` real vectors at once, or returns false if the cycle cannot.
  template <class Real>
  bool apply_to_many(Backend &backend, RealVectors<const Real> in, RealVectors<Real> out, Index count) {
    constexpr Index most = most_layers * pack_width;
    const Level &finest = multigrid_.hierarchy().levels().front();
    return multigrid_.with_cycle([&](auto &cycle) {
      auto *const b = cycle.packed_b(backend);
      for (Index first = 0; b && first < count; first += most) {
        const Pass<Real> pass{in,
                              out,
                              first,
                              std::min(most, count - first),
                              rows_,
                              finest_.embedding(),
                              finest.row_norms.norms()};
        apply_in_packs(backend, cycle, b, finest.a.rows, pass, scales_.data());
      }
      return b != nullptr;
    });
  }

 private:
  Index rows_;
  FinestLevel finest_;
  Multigrid multigrid_;
  Buffer<double> in_, out_;  // They are empty if the cycle can work on the caller's own vectors.
  Buffer<Pack<double>> scales_;
};

template <class Scalar>
class Amg {
 public:
  Amg(const Host &host, const tenon_matrix &matrix)
      : backend_(host), settings_(settings_of(host)), said_(given_nodes(host, matrix)), a_(host, matrix) {
    backend_.overlap_launches();
  }

  void setup() {
    a_.update(backend_);
    if (build_) return build_->refresh(backend_);
    backend_.table().revise(backend_.context());
    try {
      build_.emplace(backend_, a_.matrix(), said_, settings_, is_complex<Scalar>);
    } catch (const Error &error) {
      if (error.status() != TENON_OUT_OF_MEMORY) throw;
      throw Error(error.status(),
                  "the hierarchy does not fit; ilu0 and jacobi need less memory: ", error.what());
    }
  }

  void forget() { build_.reset(); }

  void apply(Operands<Scalar> v) {
    using Real = RealOf<Scalar>;
    const InLoop scope(backend_, v.loop);
    if (!build_) return;
    constexpr Index parts = is_complex<Scalar> ? 2 : 1;
    const RealVectors<const Real> in{reinterpret_cast<const Real *>(v.in), v.in_leading * parts, parts};
    const RealVectors<Real> out{reinterpret_cast<Real *>(v.out), v.out_leading * parts, parts};
    if (v.count > 1 && build_->apply_to_many(backend_, in, out, v.count * parts)) return;
    for (Index j = 0; j < v.count; ++j)
      build_->apply(backend_, in.data + j * in.leading, out.data + j * out.leading, parts);
  }

 private:
  Backend backend_;
  Settings settings_;
  GivenNodes said_;
  RealMatrix<Scalar> a_;
  std::optional<Build> build_;
};

constexpr std::array options{
    int_option("block_size", "0", 0, largest_block_size,
               "The unknowns of a node. 0 takes it from the coordinates, block CSR or the matrix."),
    choice_option("node_rotations", "auto", "auto|false|true",
                  "Whether a node's last unknowns are rotations. auto: if it has six, or three in a plane."),
    real_option("threshold", "0.25", 0, 1, "A link is strong at this share of its row's strongest."),
    choice_option("coarsening", "smoothed_aggregation", "smoothed_aggregation|aggregation",
                  "How each coarser level is made. aggregation leaves the prolongator unsmoothed."),
    solver_option("smoother", "chebyshev", "chebyshev|l1_jacobi|gauss_seidel",
                  "Those three are fused with the cycle. For cg, any other must be symmetric."),
    real_option("damping", "1", 0, 2,
                "The share of each step that is taken, if the smoother is an inner solver."),
    solver_option("coarse_solver", "inverse", "inverse",
                  "For the last level. inverse only smooths one of more than coarse_rows rows."),
    int_option("sweeps", "1", 1, 8, "On the finest level, before the coarse correction and after it."),
    int_option("coarse_sweeps", "2", 1, 8, "The same on the other levels."),
    int_option("coarse_rows", "128", 1, 1024, "A level with no more rows than this is the last."),
    int_option("max_levels", "32", 1, 32, "The most levels, the finest included."),
    choice_option("precision", "auto", "auto|single|double",
                  "Of the cycle. auto is single where that is safe.")};

const Registration<Amg> amg({
    .name = "amg",
    .role = TENON_ROLE_PRECONDITIONER,
    .flags = made_of_primitives | TENON_TAKES_SINGULAR | TENON_MANY_VECTORS,
    .help = "Algebraic multigrid by smoothed aggregation, for systems from a mesh.",
    .options = options,
});

}  // namespace

}  // namespace tenon::amg
