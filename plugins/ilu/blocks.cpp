// Block ILU(0) and block DILU factor a matrix incompletely by the dense blocks of its nodes (Saad, Iterative
// Methods for Sparse Linear Systems, 2003, section 10.3). DILU changes only the diagonal blocks:
//
//   find the pattern of the nodes, and order them             NodeSchedule
//   eliminate within it: A ≈ M = P (I + L) (I + U)            BlockElimination
//   z = M⁻¹r, by a forward and a backward substitution        BlockSweep
#include <array>

#include "kit/abi/shared.hpp"
#include "kit/sparse/nodes.hpp"
#include "plugins/ilu/block_elimination.hpp"
#include "plugins/ilu/block_sweep.hpp"
#include "plugins/ilu/triangles.hpp"

namespace tenon::ilu {
namespace {

OwnedPattern graph_of(const Host &host, const Graph &a, Blocking blocking) {
  Backend backend(host);
  return graph_of_nodes(backend, a, blocking);
}

struct NodeSchedule : Schedule {
  NodeSchedule(const Host &host, const Graph &a, Blocking blocking, Ordering ordering)
      : Schedule(host, graph_of(host, a, blocking).pattern(), 0, ordering, false) {}
};

/// `failed` has room for a number for each node. Returns the first row, in the order of elimination, that
/// could not be factored.
template <class Scalar, class Stored>
FirstIndex eliminate(Backend &backend, const Schedule &schedule,
                     const BlockElimination<Scalar, Stored> &elimination, Index *failed) {
  const Sweeps s = schedule.sweeps();
  const Index size = elimination.size;
  const auto of_slice = [=] TENON_KERNEL(Index slice) {
    Sweeps::for_each_row(s.first_of(slice),
                         [&](Row row) { failed[row.position] = elimination.factor(row).index; });
  };
  schedule.level_by_level<1>(backend, of_slice, Count{size} * size * size);
  const FirstIndex first =
      find_first(backend, s.rows, [=] TENON_KERNEL(Index p) { return FirstIndex{failed[p]}.found(); });
  if (!first.found()) return {};
  return {elimination.factors.blocking.row(backend.read(s.row_at + first.index),
                                           backend.read(failed + first.index))};
}

/// Real blocks of up to 8 rows have sweeps of their own, whose sums stay in registers.
template <Index fixed_size = 8, class Scalar, class Stored>
void substitute(Backend &backend, const Schedule &schedule, const BlockFactors<Scalar, Stored> &factors,
                Operands<Scalar> v, Scalar *y) {
  if constexpr (fixed_size == 0 || !std::is_same_v<Scalar, double>) {
    run(backend, schedule, BlockSweep<Scalar, Stored, 0>{factors, v.in, y, v.out});
  } else if (factors.blocking.size == fixed_size) {
    run(backend, schedule, BlockSweep<Scalar, Stored, fixed_size>{factors, v.in, y, v.out});
  } else {
    substitute<fixed_size - 1>(backend, schedule, factors, v, y);
  }
}

template <class Scalar>
class BlockIncomplete {
  using Single = SingleOf<Scalar>;

 public:
  BlockIncomplete(const Host &host, const tenon_matrix &matrix, bool changes_only_pivots)
      : backend_(host),
        a_(Csr<Scalar>::of(matrix)),
        blocking_(Blocking::find(backend_, matrix, host.int_option("block_size"))),
        size_(blocking_.size),
        changes_only_pivots_(changes_only_pivots),
        in_single_(host.option_is("precision", "single") || std::is_same_v<Scalar, Single>),
        schedule_(schedule_for(matrix)),
        values_(host, in_single_ ? 0 : schedule_.slots() * size_ * size_),
        single_values_(host, in_single_ ? schedule_.slots() * size_ * size_ : 0),
        inverse_pivots_(host, Count{a_.rows} * size_),
        y_(host, a_.rows),
        failed_(host, blocking_.nodes) {
    schedule_.report_to(host);
    host.report("block_size", Count{size_});
    host.report("precision", in_single_ ? "single" : "double");
    backend_.overlap_launches();
  }

  void setup() { in_single_ ? factor(single_values_) : factor(values_); }

  void apply(Operands<Scalar> v) {
    const InLoop scope(backend_, v.loop);
    in_single_ ? substitute(backend_, schedule_, factors(single_values_), v, y_.data())
               : substitute(backend_, schedule_, factors(values_), v, y_.data());
  }

 private:
  const Schedule &schedule_for(const tenon_matrix &matrix) {
    Ordering ordering = team_size > 1 ? Ordering::cyclic : Ordering::natural;
    for (const Ordering named : {Ordering::natural, Ordering::multicolor, Ordering::cyclic}) {
      if (backend_.option_is("ordering", name_of(named))) ordering = named;
    }
    return shared<NodeSchedule>(
        backend_, matrix,
        text("ilu.node_schedule.1 ", size_, " ", int{blocking_.by_field}, " ", name_of(ordering)),
        Graph::of(matrix), blocking_, ordering);
  }

  template <class Stored>
  BlockFactors<Scalar, Stored> factors(const Buffer<Stored> &values) const {
    return {schedule_.sweeps(),
            blocking_,
            {values.data(), schedule_.slots()},
            {inverse_pivots_.data(), blocking_.nodes}};
  }

  template <class Stored>
  void factor(const Buffer<Stored> &values) {
    const BlockElimination<Scalar, Stored> elimination{factors(values), a_, size_, changes_only_pivots_,
                                                       backend_.real_option("pivot_tolerance")};
    if (const FirstIndex bad = eliminate(backend_, schedule_, elimination, failed_.data()); bad.found())
      throw Error(TENON_ZERO_PIVOT, "zero pivot in row ", bad.index + a_.first_index,
                  ", whose block is singular; try another block_size, or a direct method");
  }

  Backend backend_;
  Csr<Scalar> a_;
  Blocking blocking_;
  Index size_;
  bool changes_only_pivots_, in_single_;
  const Schedule &schedule_;
  Buffer<Scalar> values_;
  Buffer<Single> single_values_;
  Buffer<Scalar> inverse_pivots_, y_;
  Buffer<Index> failed_;
};

template <class Scalar>
struct BlockIlu : BlockIncomplete<Scalar> {
  BlockIlu(const Host &host, const tenon_matrix &matrix) : BlockIncomplete<Scalar>(host, matrix, false) {}
};

template <class Scalar>
struct BlockDilu : BlockIncomplete<Scalar> {
  BlockDilu(const Host &host, const tenon_matrix &matrix) : BlockIncomplete<Scalar>(host, matrix, true) {}
};

constexpr std::array block_options{
    int_option("block_size", "0", 0, largest_node_size,
               "The unknowns of a node. 0 takes it from block CSR or the pattern."),
    choice_option("ordering", "auto", "auto|natural|multicolor|cyclic",
                  "Of the nodes. auto is cyclic on a GPU, and otherwise natural."),
    real_option("pivot_tolerance", "1e-14", 0, 1,
                "A pivot is tiny at about this share of the entries that it comes from."),
    precision_option};

const Registration<BlockIlu> block_ilu0({"block_ilu0", TENON_ROLE_PRECONDITIONER, made_of_primitives,
                                         "Incomplete LU without fill, by the blocks of the nodes.",
                                         block_options});
const Registration<BlockDilu> dilu({"dilu", TENON_ROLE_PRECONDITIONER, made_of_primitives,
                                    "Incomplete LU that changes only the diagonal blocks.", block_options});

}  // namespace
}  // namespace tenon::ilu
