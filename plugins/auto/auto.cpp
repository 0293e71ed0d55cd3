// The method `auto` measures the matrix on its device. It leaves the choice of solvers to rules.cpp, and
// their order during a run to controller.cpp. It plans anew when the matrix loses or gains a property.
#include <memory>
#include <optional>

#include "kit/abi/component.hpp"
#include "kit/sparse/find_traits.hpp"
#include "kit/sparse/nodes.hpp"
#include "plugins/auto/controller.hpp"
#include "plugins/auto/find_outline.hpp"
#include "plugins/auto/find_thinness.hpp"

namespace tenon::automatic {
namespace {

using namespace kit;

template <class Scalar>
class Adviser {
 public:
  Adviser(const Host &host, const tenon_matrix &matrix)
      : backend_(host), matrix_(matrix), a_(Csr<Scalar>::of(matrix)) {}

  void setup() {
    has_new_values_ = true;
    if (controller_) controller_->note_new_values();
  }

  void advise(tenon_advice &advice) {
    if (!controller_) {
      plan(advice, "");
    } else if (has_new_values_ && a_.rows == a_.cols) {
      review(advice);
    }
    has_new_values_ = false;
    advice.wants_gpu = controller_->wants_gpu() ? 1 : 0;
    if (!controller_->take_change()) return;
    solvers_ = controller_->solvers();
    advice.solvers = solvers_.c_str();
    advice.reason = controller_->reason().c_str();
  }

  void observe(const tenon_attempt &attempt) { controller_->observe(attempt); }

 private:
  static constexpr bool on_gpu = team_size > 1;

  void plan(const tenon_advice &advice, const std::string &occasion) {
    const auto find_blocks = [this] {
      const Blocking blocking = Blocking::find(backend_, matrix_, 0);
      return Blocks{blocking.size, blocking.size > 1 && find_pressure(backend_, a_, blocking).stands_out};
    };
    const Facts facts{a_.rows,
                      a_.cols,
                      a_.entries,
                      find_traits(backend_, a_),
                      is_complex<Scalar>,
                      on_gpu,
                      backend_.coordinates() != nullptr,
                      advice.max_change > 0,
                      digits_for(advice.tolerance),
                      advice.preconditioner,
                      [this] { return extent(); },
                      find_blocks,
                      [this] { return is_thin(backend_, a_); },
                      among()};
    Plan plan = plan_for(facts);
    plan.reason.insert(0, occasion);
    controller_ = std::make_unique<Controller>(std::move(plan), facts.digits);
    outline_ = Outline::of(facts.traits);
    test_ = outline_.has_symmetry() ? SymmetryTest::checksum : SymmetryTest::entries;
    sets_ = sets_with_gain_ = 0;
  }

  /// A loss is met at once, since the solver may rely on the property. A gain must last, and longer each
  /// time, so that a matrix which wavers does not cost an analysis in every step.
  void review(const tenon_advice &advice) {
    constexpr Count symmetry_period = 16;
    const bool tests_symmetry = outline_.has_symmetry() || sets_with_gain_ > 0 || sets_ % symmetry_period < 2;
    ++sets_;
    SymmetryTest none = SymmetryTest::none;
    const Outline now = find_outline(backend_, a_, tests_symmetry ? test_ : none);
    if (const char *const lost = outline_.lost_in(now))
      return plan(advice, text("the values are no longer ", lost, ", and "));
    const char *const gained = outline_.gained_in(now);
    sets_with_gain_ = gained ? sets_with_gain_ + 1 : 0;
    if (!gained || sets_with_gain_ < patience_) return;
    plan(advice, text("the values are now ", gained, ", and "));
    patience_ *= 2;
  }

  Among among() const {
    if (backend_.option_is("among", "all")) return Among::all;
    return backend_.option_is("among", "factors") ? Among::factors : Among::factors_and_multigrid;
  }

  Extent extent() {
    if (extent_) return *extent_;
    if (!on_gpu)
      return *(extent_ = Extent::of_graph(std::span(a_.row_start, Count{a_.rows} + 1),
                                          std::span(a_.columns, a_.entries)));
    return *(extent_ = Extent::of_graph(backend_.download(a_.row_start, Count{a_.rows} + 1),
                                        backend_.download(a_.columns, a_.entries)));
  }

  Backend backend_;
  tenon_matrix matrix_;
  Csr<Scalar> a_;
  Outline outline_;  // The plan was made for it.
  SymmetryTest test_ = SymmetryTest::entries;
  std::optional<Extent> extent_;
  std::unique_ptr<Controller> controller_;
  std::string solvers_;
  bool has_new_values_ = true;
  Count sets_ = 0, sets_with_gain_ = 0, patience_ = 2;
};

constexpr std::array options{choice_option("among", "all", "all|factors_and_multigrid|factors",
                                           "The solvers to choose from; multigrid must then win clearly.")};

const Registration<Adviser> automatic({
    .name = "auto",
    .role = TENON_ROLE_METHOD,
    .flags = TENON_REPEATABLE | TENON_LEAST_SQUARES | TENON_MINIMUM_NORM,
    .help = "Chooses a method and its fallbacks by rules about the matrix, and revises that during a run.",
    .options = options,
});

}  // namespace
}  // namespace tenon::automatic
