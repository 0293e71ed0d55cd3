#include "plugins/auto/rules.hpp"

#include <algorithm>
#include <cmath>

#include "kit/support/error.hpp"

namespace tenon::automatic {
namespace {

using kit::text;

// A factorisation with so many operations takes one core a moment, some seconds, and about an hour.
constexpr double trifling = 1e6, affordable = 1e11, last_resort = 3e13;
constexpr double small_factor = 1e9;        // Such a factor takes at most a few hundred megabytes.
constexpr double qr_over_cholesky = 16;     // The separators of AᵀA are twice as wide.
constexpr kit::Index few_entries = 30'000;  // Any solver then takes milliseconds.

class Planner {
 public:
  explicit Planner(const Facts &facts)
      : facts_(facts), traits_(facts.traits), extent_(Extent::guessed(facts.rows, traits_)) {}

  Plan plan() && {
    std::string reason = choose();
    solvers_[0].is_candidate = true;
    if (has_rivals_) add_rivals();
    if (has_rivals_ && !facts_.on_gpu) add_efforts_on_gpu();
    return {std::move(solvers_), std::move(reason), std::clamp(facts_.entries / 30'000.0, 1.0, 6.0)};
  }

 private:
  /// Applies the first rule that fits. Each rule adds its solvers, and returns its reason.
  std::string choose() {
    if (facts_.rows != facts_.cols) return rectangular();
    if (facts_.preconditioner) return preconditioned_by_user();
    if (facts_.among != Among::all) return limited_by_user();
    if (facts_.has_diagonal() && (traits_.below.value <= 0 || traits_.above.value <= 0)) return triangular();
    has_rivals_ = true;
    const bool is_dominant = iterations_by_dominance(facts_) <= 50;
    // On a GPU a sparse analysis takes as long as a thousand iterations.
    const bool iterates_sooner = facts_.on_gpu ? facts_.rows > few_rows && (is_dominant || is_elliptic())
                                               : is_dominant && (facts_.entries > few_entries || is_loose());
    if (is_narrow() && !iterates_sooner) return by_factors("the matrix is small or has a narrow band");
    if (is_dominant) return dominant();
    if (is_thin_structure())
      return by_factors("the matrix is like that of a shell or another thin structure");
    const bool searches_early = merits_search();
    if (searches_early) extent_ = facts_.search_graph();
    if (is_elliptic()) return elliptic();
    if (is_dear_to_factor() && facts_.is_saddle_point()) return saddle_point();
    if (is_dear_to_factor() && !facts_.is_hermitian()) {
      if (const Blocks blocks = facts_.find_blocks(); blocks.size > 1) return coupled(blocks);
    }
    if (!searches_early) extent_ = facts_.search_graph();
    if (operations() <= affordable) return by_factors(text(weakness(), ", and its factor should be small"));
    return large_and_hard();
  }

  std::string rectangular() {
    const bool is_tall = facts_.rows > facts_.cols;
    // A row of k entries makes a full k by k block in R.
    const bool is_large = facts_.entries > 5'000'000 || std::pow(traits_.longest.value, 3) > affordable;
    if (is_tall && is_large) add("lsqr", Kind::jacobi, "method: lsqr");
    add("qr", Kind::qr, "method: qr");
    if (!is_tall) return "the matrix is wide, and QR gives the x of least norm";
    add("lsqr", Kind::jacobi, "method: lsqr");
    return is_large ? "the matrix is tall, and its QR factor may be large" : "the matrix is tall";
  }

  std::string preconditioned_by_user() {
    add(short_recurrence(), Kind::ilu, text("method: ", short_recurrence()));
    add("gmres", Kind::ilu, text("method: ", gmres));
    add_factors();
    return text("the preconditioner ", facts_.preconditioner, " was asked for, and the matrix is ",
                symmetry());
  }

  std::string limited_by_user() {
    const bool iterates = facts_.among == Among::factors_and_multigrid && multigrid_beats_factors();
    if (iterates) add_krylov(Kind::multigrid, Costs::of_elliptic(facts_, extent_).multigrid_cap);
    add("direct", Kind::direct, direct);
    solvers_.back().is_candidate = true;  // One factor may come to serve many right-hand sides.
    if (facts_.on_gpu) add("direct-cpu", Kind::direct, text(direct, ", device: cpu"));  // It pivots freely.
    return iterates
               ? text("the matrix is like that of ", origin(), ", and multigrid should beat a factorisation")
               : "the option `among` asks for a factorisation";
  }

  bool multigrid_beats_factors() {
    if (facts_.rows < 20'000 || !facts_.may_be_definite() || facts_.is_singular() || !is_elliptic() ||
        is_thin_structure())
      return false;
    if (!facts_.on_gpu) extent_ = facts_.search_graph();
    const auto cost_of = [&](Kind kind) {
      // The caller wants the accuracy of a direct solve, and may first test the matrix.
      constexpr double digits = 20;
      const Effort effort = Effort::of(kind, facts_, extent_);
      return effort.analysis + effort.of_solve(true, digits * effort.per_digit);
    };
    // Multigrid may fail, and gains less from many cores than a factorisation does.
    return 4 * cost_of(Kind::multigrid) < cost_of(Kind::direct);
  }

  std::string triangular() {
    add("triangular", Kind::jacobi, "method: triangular");
    add_factors();
    return "the matrix is triangular";
  }

  std::string by_factors(std::string reason) {
    add_factors();
    add_robust_iterations(0);  // They take over if the factors do not fit in memory.
    return reason;
  }

  std::string dominant() {
    add_krylov(Kind::jacobi, 200);
    add_rescue();
    return text("the matrix is ", symmetry(), ", and its diagonal dominates strongly");
  }

  std::string elliptic() {
    const Costs costs = Costs::of_elliptic(facts_, extent_);
    // A factorisation of a singular matrix fails, where an iteration only needs a consistent b.
    const bool may_factor = !facts_.is_singular();
    const double least = std::min(costs.jacobi, costs.multigrid);
    const std::string kind = text("the matrix is ", symmetry(), ", like that of ", origin(), ", and about ",
                                  std::lround(extent_.layers), " links across, where ");
    if (may_factor && costs.direct <= least) return by_factors(kind + "a factorisation should be quickest");
    if (least == costs.jacobi) add_krylov(Kind::jacobi, costs.jacobi_cap);
    add_krylov(Kind::multigrid, costs.multigrid_cap);
    add_rescue();
    return text(kind, least == costs.jacobi ? "Jacobi" : "multigrid", " should be quickest");
  }

  std::string saddle_point() {
    add("split-bicgstab", Kind::multigrid, "method: bicgstab, preconditioner: split", coupled_cap);
    if (operations() > affordable)
      add("split-gmres", Kind::multigrid, text("method: ", gmres, ", preconditioner: split"),
          10 * coupled_cap);
    add_rescue();
    return text("the matrix is a saddle point with ",
                facts_.traits.free - traits_.positive - traits_.negative,
                " constraints, whose diagonal is zero");
  }

  std::string coupled(Blocks blocks) {
    const auto add_cpr = [&] {
      add("cpr-bicgstab", Kind::multigrid, "method: {type: bicgstab, min_cosine: 0.7}, preconditioner: cpr",
          coupled_cap);
    };
    if (blocks.has_pressure) add_cpr();
    add("dilu-bicgstab", Kind::ilu, "method: bicgstab, preconditioner: {type: dilu, precision: single}",
        (operations() > affordable ? 5 : 1) * coupled_cap);
    add_cpr();
    if (blocks.has_pressure && operations() > affordable)
      add("cpr-gmres", Kind::multigrid, text("method: ", gmres, ", preconditioner: cpr"), 5 * coupled_cap);
    add_rescue();
    return text("the matrix is unsymmetric, and each node has ", blocks.size, " coupled unknowns",
                blocks.has_pressure ? ", of which one acts like a pressure" : "");
  }

  std::string large_and_hard() {
    add_robust_iterations(2000);
    add_factors();
    if (facts_.may_be_definite()) add_krylov(Kind::jacobi, 0);  // It is slow, but sure.
    return text(weakness(), ", but its factor would be large");
  }

  /// Adds or marks the solvers that a run may show to be cheaper than the first.
  void add_rivals() {
    const auto mark = [&](const std::string &name, Kind kind, const std::string &keys, int cap) {
      const bool is_new = add(name, kind, keys, cap);
      Proposal &rival = *std::ranges::find(solvers_, name, &Proposal::name);
      rival.is_candidate = true;
      rival.is_fallback = !is_new;
    };
    const auto mark_krylov = [&](const char *name, Kind kind, const char *preconditioner, int cap) {
      mark(text(name, "-", short_recurrence()), kind,
           text("method: ", short_recurrence(), ", preconditioner: ", preconditioner), cap);
    };
    if (is_elliptic() && !is_thin_) {
      const Costs costs = Costs::of_elliptic(facts_, extent_);
      mark_krylov("amg", Kind::multigrid, "amg", costs.multigrid_cap);
      if (std::isfinite(costs.jacobi)) mark_krylov("jacobi", Kind::jacobi, "jacobi", costs.jacobi_cap);
    }
    const auto mark_old_factors = [&] {
      if (operations() >= small_factor / 10)
        mark("direct-gmres", Kind::old_factors,
             "method: gmres, preconditioner: {type: direct, repeatable: true}", 0);
    };
    if (facts_.on_gpu) {
      if (solvers_[0].kind == Kind::direct) mark_old_factors();
      return;
    }
    // The bandwidth may overstate the factor of a thin mesh several times, and a search of a small graph is
    // cheap.
    if (is_elliptic() && facts_.entries < 1'000'000) {
      extent_ = facts_.search_graph();
      for (Proposal &solver : solvers_) solver.effort = Effort::of(solver.kind, facts_, extent_);
    }
    // ILU in natural order makes poor use of many cores, which a larger system would occupy.
    if (facts_.has_diagonal() && facts_.entries < 500'000)
      mark_krylov("ilu", Kind::ilu, "{type: ilu0, auto_shift: true}", 200);
    const bool is_listed = std::ranges::find(solvers_, Kind::direct, &Proposal::kind) != solvers_.end();
    if (!is_listed || facts_.is_singular()) return;
    if (operations() <= small_factor || !is_elliptic()) mark("direct", Kind::direct, direct, 0);
    mark_old_factors();
  }

  void add_efforts_on_gpu() {
    Facts there = facts_;
    there.on_gpu = true;
    for (Proposal &solver : solvers_) {
      if (solver.is_candidate && (solver.kind == Kind::jacobi || solver.kind == Kind::multigrid))
        solver.on_gpu = Effort::of(solver.kind, there, extent_);
    }
  }

  /// Adds the solvers to try after an iterative method has failed.
  void add_rescue() {
    if (operations() > affordable) add_robust_iterations(2000);
    add_factors();
    add_robust_iterations(0);
  }

  void add_factors() {
    // A failure on a singular matrix nearly always means an inconsistent b, which no factorisation cures.
    const double most = facts_.is_singular() ? affordable : last_resort;
    if (operations() <= most) add("direct", Kind::direct, direct);
    if (qr_over_cholesky * operations() <= most) add("qr", Kind::qr, "method: qr");
  }

  void add_robust_iterations(int cap) {
    if (facts_.may_be_definite()) {
      add("ilu0-cg", Kind::ilu, "method: cg, preconditioner: {type: ilu0, auto_shift: true}", cap);
      return;
    }
    const auto add_ilut = [&] {
      add("ilut-gmres", Kind::ilu, text("method: ", gmres, ", preconditioner: ilut"), cap);
    };
    if (!traits_.empty.found()) {  // No shift cures an empty row.
      if (!facts_.has_diagonal()) add_ilut();
      add("iluk-gmres", Kind::ilu,
          text("method: ", gmres, ", preconditioner: {type: iluk, fill: 1, auto_shift: true}"), cap);
      add_ilut();
    }
    if (facts_.is_hermitian())
      add("minres", Kind::ilu, "method: minres, preconditioner: none", cap);
    else
      add("gmres", Kind::ilu, text("method: ", gmres, ", preconditioner: none"), cap);
  }

  void add_krylov(Kind kind, int cap) {
    const char *const preconditioner = kind == Kind::jacobi ? "jacobi" : "amg";
    add(text(preconditioner, "-", short_recurrence()), kind,
        text("method: ", short_recurrence(), ", preconditioner: ", preconditioner), cap);
  }

  /// Adds a solver and returns true, unless it is listed already. A cap of 0 leaves the user's own.
  bool add(const std::string &name, Kind kind, const std::string &keys, int cap = 0) {
    if (std::ranges::find(solvers_, name, &Proposal::name) != solvers_.end()) return false;
    solvers_.push_back({name, keys, kind, Effort::of(kind, facts_, extent_), cap});
    return true;
  }

  const char *short_recurrence() const {
    if (facts_.is_hermitian()) return facts_.may_be_semidefinite() ? "cg" : "bicgstab";
    return facts_.is_symmetric() ? "cocg" : "bicgstab";
  }

  const char *symmetry() const {
    if (facts_.is_hermitian()) return facts_.is_complex ? "Hermitian" : "symmetric";
    return facts_.is_symmetric() ? "complex symmetric" : "unsymmetric";
  }

  const char *origin() const {
    if (facts_.is_nearly_dominant() || facts_.has_signs_of_diffusion()) return "a diffusion equation";
    return facts_.has_coordinates ? "a structure with coordinates" : "finite elements";
  }

  /// Says why an iterative method may fail.
  const char *weakness() const {
    if (!facts_.has_diagonal()) return "the matrix has zeros on its diagonal";
    return facts_.has_one_sign() ? "the matrix has a weak diagonal"
                                 : "the matrix has a diagonal of both signs";
  }

  /// A few sweeps then cost less than a factorisation of any but a tiny matrix.
  bool is_loose() const { return facts_.digits < 8 && facts_.rows > few_rows; }

  bool is_narrow() const {
    return !facts_.has_constant_null_vector() && facts_.rows * facts_.band() * facts_.band() <= trifling;
  }

  /// Tells whether the choice between an iteration and a factorisation merits a search of the graph. That
  /// costs some iterations on the CPU, but on a GPU more than a whole solve. A mesh needs no search if its
  /// bandwidth shows that the numbering follows it, or if it is so large that multigrid wins anyway.
  bool merits_search() const {
    if (facts_.on_gpu) return false;
    return !is_elliptic() ||
           (facts_.entries < 5'000'000 && facts_.band() > 2 * std::pow(facts_.rows, 2.0 / 3));
  }

  bool is_elliptic() const {
    return traits_.free > 0 && !traits_.without_diagonal.found() && facts_.has_one_sign() &&
           (facts_.is_nearly_dominant() || facts_.has_element_rows() || facts_.has_signs_of_diffusion() ||
            facts_.seems_scaled() || (facts_.has_coordinates && facts_.is_hermitian()));
  }

  /// Bending stops multigrid on a thin structure, whose factor is small. Its rows are longer than those of a
  /// plane problem with one or two unknowns at a node, which multigrid solves well.
  bool is_thin_structure() {
    const double row_length = static_cast<double>(facts_.entries) / facts_.rows;
    is_thin_ = facts_.may_be_definite() && !facts_.is_nearly_dominant() && !facts_.is_singular() &&
               row_length > 19 && facts_.has_thin_graph() &&
               (row_length > 36 || facts_.find_blocks().size > 2);
    if (is_thin_) extent_ = Extent::of_shell(facts_.rows, row_length);
    return is_thin_;
  }

  /// An iteration on a coupled system may fail, so it is tried only where it should save more than half.
  bool is_dear_to_factor() const {
    return facts_.entries > 200'000 && Costs::of_factors(facts_, extent_) > 2 * Costs::of_coupled(facts_);
  }

  double operations() const {
    return extent_.factor_operations(facts_.rows) * (facts_.is_hermitian() ? 1 : 2);
  }

  static constexpr int coupled_cap = 150;
  static constexpr const char *direct = "method: {type: direct, repeatable: true}";
  static constexpr const char *gmres = "{type: gmres, restart: 50}";

  const Facts &facts_;
  const kit::Traits &traits_;
  Extent extent_;
  std::vector<Proposal> solvers_;
  // The choice is one of speed, and neither the matrix's shape nor the user has made it.
  bool has_rivals_ = false;
  bool is_thin_ = false;
};

}  // namespace

std::string Proposal::as_yaml() const {
  return text(name, ": {", keys, cap > 0 ? text(", stop: {max_iterations: ", cap, "}") : "", "}\n");
}

Plan plan_for(const Facts &facts) { return Planner(facts).plan(); }

}  // namespace tenon::automatic
