#include "core/config/keys.hpp"

#include <array>
#include <limits>

namespace tenon::core {
namespace {

using enum Key::Type;

constexpr double any_count = 1e18, any_real = std::numeric_limits<double>::max();

constexpr std::array declared_keys{
    Key{"preset", "", preset, 0, 0, "A base for the other keys."},
    Key{"method", "", method, 0, 0, "The solver. auto chooses one by rules."},
    Key{"preconditioner", "", preconditioner, 0, 0,
        "Without one, the method's own default or auto's choice. A method that takes none ignores it."},
    Key{"product", "auto", product, 0, 0, "For iterative methods and tenon_multiply. auto is the default."},
    Key{"device", "auto|cpu|cuda", choice, 0, 0,
        "auto takes the GPU where that is possible and repays; cuda never falls back. $TENON_DEVICE sets the "
        "default."},
    Key{"min_gpu_entries", "", integer, 0, any_count,
        "Under method: auto, a matrix with fewer entries starts no GPU until its run is long."},
    Key{"placement", "auto|gather|distribute", choice, 0, 0,
        "Over MPI ranks, gather solves on one of them with Tenon's own solvers, and distribute on all with "
        "hypre."},
    Key{"memory_limit", "none", size, 1, any_count,
        "The most that the system and its fallbacks may hold, on both devices together."},
    Key{"start", "auto|guess|plausible|zero", choice, 0, 0,
        "plausible, and auto, start from x, but from zero if it has NaN or Inf, or a residual of 1e8 times "
        "b. guess refuses NaN or Inf, and takes any other x. zero never reads x."},
    Key{"past_solutions", "auto", integer, 0, 24,
        "How many earlier solutions improve the guess of an iterative method. auto is 6, while that pays."},
    Key{"null_space", "none|constant", choice, 0, 0, "constant is for a matrix whose rows sum to zero."},
    Key{"project_rhs", "false|true", choice, 0, 0, "Removes b's part along the null space before the solve."},
    Key{"fallback", "", solvers, 0, 0, "Other solvers of the file, to try in turn if this one fails."},
    Key{"remember", "always|never", integer, 0, any_count,
        "For how many solves a fallback that has worked comes first."},
    Key{"dump", "none", folder, 0, 0, "Where to write systems that tenon solve can replay."},
    Key{"dump_when", "failure|always", choice, 0, 0, "Which solves are written."},
    Key{"dump_limit", "", integer, 0, any_count, "The most solves that one system writes."},

    Key{"stop.norm", "1|2|max", choice, 0, 0, "The norm for rtol, reference, reduction and atol."},
    Key{"stop.rtol", "auto", real, 0, 1,
        "The residual is at most this times b. auto is 1e-8, or 1e-4 for single-precision vectors; but it is "
        "off if you give reduction, atol or max_change, and no reference."},
    Key{"stop.reference", "b", real, 0, any_real, "Your own number in place of the norm of b, for rtol."},
    Key{"stop.reduction", "", real, 0, 1, "The residual is at most this times that of the guess."},
    Key{"stop.atol", "", real, 0, any_real, "The residual is at most this."},
    Key{"stop.max_change", "", real, 0, any_real,
        "The last iteration moved no element of x by more than this. It takes at least one iteration."},
    Key{"stop.guard", "false|true", choice, 0, 0,
        "The solve goes on until the estimated error of x is small too. false stops by the tests alone, "
        "exactly as an old solver does."},
    Key{"stop.scaled_rows", "auto", real, 0, any_real,
        "The guard allows a relative error, with the rows scaled alike, of at most this many times the "
        "tolerance. auto and 0 leave its own bound."},
    Key{"stop.require", "auto|any|all", choice, 0, 0,
        "Which tests must pass. auto is any of those on the residual, and also max_change."},
    Key{"stop.min_iterations", "", integer, 0, any_count, "Never stop before. It also raises the cap."},
    Key{"stop.max_iterations", "", integer, 0, any_count,
        "The cap, for one solver and one b, restarts included."},
    Key{"stop.iterations", "auto", integer, 0, any_count,
        "Exactly so many, which is then success. It overrides the other keys of stop."},

    Key{"reuse.refresh", "auto|always|adaptive|never", integer, 1, any_count,
        "When the preconditioner is set up for new values. auto may keep multigrid. N is at every Nth set."},
    Key{"reuse.rebuild", "always|adaptive|never", integer, 1, any_count,
        "When a multigrid hierarchy is chosen afresh, not only refreshed."},
    Key{"reuse.growth", "", real, 1, 1e6, "adaptive acts once the iterations have grown by this factor."},
};

}  // namespace

std::span<const Key> solver_keys() { return declared_keys; }

const Setting *find_path(const Setting &solver, std::string_view path) {
  const std::size_t dot = path.find('.');
  const Setting *const first = solver.find(path.substr(0, dot));
  return first && dot != path.npos ? first->find(path.substr(dot + 1)) : first;
}

const char *name_of(Key::Type type) {
  constexpr std::array names{"choice", "integer", "real",   "size",           "folder",
                             "preset", "solvers", "method", "preconditioner", "product"};
  return names[static_cast<std::size_t>(type)];
}

}  // namespace tenon::core
