#include "plugins/amg/finest/positions.hpp"

#include "kit/dense/eigenvalues.hpp"
#include "kit/sparse/row_sums.hpp"
#include "plugins/amg/finest/auxiliary_cg.hpp"
#include "plugins/amg/finest/lowest_mode.hpp"

namespace tenon::amg {
namespace {

enum class Support : std::uint8_t {
  free,
  adjacent,  // The node is linked to a support, so its blocks do not sum to zero.
  held,      // An unknown of the node is fixed or missing, and the node takes no part.
};

/// A spring at a support is so many times as stiff as its link.
constexpr double stiff = 4, soft = 0.2;

struct Vector {
  double of[3]{};

  TENON_KERNEL Vector operator+(Vector other) const {
    return {{of[0] + other.of[0], of[1] + other.of[1], of[2] + other.of[2]}};
  }
};

/// Gives the blocks of G, divided by one number that makes them positive and keeps their squares in range.
struct Links {
  BlockCsr<double> k;
  Support *supports;
  double scale, stiffness = stiff;

  TENON_KERNEL bool joins(Index node, Index at) const {
    return supports[node] != Support::held && supports[k.blocks.columns[at]] != Support::held;
  }

  TENON_KERNEL ThreeByThree block(Index node, Index at) const {
    const double *const values = k.values + k.place(node, at);
    const Index d = k.height, stride = k.stride(node);
    const double trace = values[0] + values[stride + 1] + (d == 3 ? values[2 * stride + 2] : 0);
    ThreeByThree g;
    TENON_UNROLL
    for (int r = 0; r < 3; ++r) {
      TENON_UNROLL
      for (int c = 0; c < 3; ++c)
        g.rows[r][c] = r < d && c < d ? scale * ((r == c ? trace : 0) - values[c * stride + r]) : 0;
    }
    return g;
  }

  TENON_KERNEL static double norm_of(const ThreeByThree &g) {
    double sum = 0;
    for (const auto &row : g.rows) sum += row[0] * row[0] + row[1] * row[1] + row[2] * row[2];
    return std::sqrt(sum);
  }

  /// The elements at a support have lost nodes, and what is left of them can have negative energy. A spring
  /// between their nodes makes up for that.
  TENON_KERNEL double spring(Index node, Index at, const ThreeByThree &g) const {
    const bool is_at_support =
        supports[node] == Support::adjacent && supports[k.blocks.columns[at]] == Support::adjacent;
    return is_at_support ? stiffness * norm_of(g) : 0;
  }
};

Links find_supports(Backend &backend, const Csr<double> &a, const BlockCsr<double> &k, Support *supports) {
  RowNorms rows(backend, a.rows, true, true);
  rows.update(backend, a);
  const auto [sum, count] = backend.total<Both<double, double>>(
      k.blocks.rows,
      [=, kinds = rows.kinds(), norms = rows.norms()] TENON_KERNEL(Index node) -> Both<double, double> {
        bool is_held = false;
        for (Index r = 0; r < k.height; ++r)
          is_held = is_held || kinds[node * k.height + r] != RowKind::coupled;
        supports[node] = is_held ? Support::held : Support::free;
        if (is_held) return {};
        return {norms[node * k.height], 1};
      });
  const Links links{k, supports, sum == 0 ? 1 : count / sum};

  // A mass term gives every row a small sum.
  constexpr double least_reaction = 0.02;
  const Buffer<Support> refined(backend, k.blocks.rows);
  sum_rows<ThreeByThree>(
      backend, k.blocks, EveryRow{},
      [=] TENON_KERNEL(Index node, Index at) {
        return links.joins(node, at) ? links.block(node, at) : ThreeByThree{};
      },
      [=, to = refined.data()] TENON_KERNEL(Index node, const ThreeByThree &reaction) {
        const bool is_adjacent =
            supports[node] == Support::free &&
            Links::norm_of(reaction) >
                least_reaction * Links::norm_of(links.block(node, k.blocks.diagonal_position(node)));
        to[node] = is_adjacent ? Support::adjacent : supports[node];
      });
  backend.copy(supports, refined.data(), refined.size());
  return links;
}

/// Writes the Laplacian whose links are the mean eigenvalues of the blocks, and its diagonal for each axis.
void write_laplacian(Backend &backend, const Links &links, double *values, double *masses) {
  const CsrPattern graph = links.k.blocks;
  sum_rows<double>(
      backend, graph, EveryRow{},
      [=] TENON_KERNEL(Index node, Index at) -> double {
        if (graph.columns[at] == node || !links.joins(node, at)) return values[at] = 0;
        const ThreeByThree g = links.block(node, at);
        return values[at] =
                   (g.rows[0][0] + g.rows[1][1] + g.rows[2][2]) / links.k.height - links.spring(node, at, g);
      },
      [=] TENON_KERNEL(Index node, double sum) {
        for (Index axis = 0; axis < links.k.height; ++axis) masses[axis * graph.rows + node] = std::fabs(sum);
      });
  backend.for_each(graph.rows, [=] TENON_KERNEL(Index node) {
    if (graph.has_diagonal(node)) values[graph.diagonal_position(node)] = masses[node] > 0 ? masses[node] : 1;
  });
}

/// Sets y = Gx, as sums of differences, so that a translation gives exactly zero.
void multiply_by_g(Backend &backend, const Links &links, const double *x, double *y) {
  const Index n = links.k.blocks.rows, d = links.k.height;
  sum_rows<Vector>(
      backend, links.k.blocks, EveryRow{},
      [=] TENON_KERNEL(Index node, Index at) -> Vector {
        if (!links.joins(node, at)) return {};
        const Index other = links.k.blocks.columns[at];
        const std::array<double, 3> arm{x[other] - x[node], x[n + other] - x[n + node],
                                        d == 3 ? x[2 * n + other] - x[2 * n + node] : 0};
        const ThreeByThree g = links.block(node, at);
        const std::array<double, 3> force = g.times(arm);
        const double spring = links.spring(node, at, g);
        return {{force[0] - spring * arm[0], force[1] - spring * arm[1], force[2] - spring * arm[2]}};
      },
      [=] TENON_KERNEL(Index node, Vector sum) {
        y[node] = sum.of[0];
        y[n + node] = sum.of[1];
        if (d == 3) y[2 * n + node] = sum.of[2];
      });
}

/// Sets out = B·in along one axis, where neither the forces nor the result have a part along the translation.
void precondition(Backend &backend, const Multigrid &multigrid, Index n, const double *masses,
                  const double *in, double *balanced, double *out) {
  const auto [force, mass] = backend.total<Both<double, double>>(
      n, [=] TENON_KERNEL(Index i) -> Both<double, double> { return {in[i], masses[i]}; });
  const double per_mass = mass > 0 ? 1 / mass : 0;
  backend.for_each(
      n, [=, mean = force * per_mass] TENON_KERNEL(Index i) { balanced[i] = in[i] - mean * masses[i]; });
  multigrid.apply(backend, balanced, out);
  const auto moment = backend.total<double>(n, [=] TENON_KERNEL(Index i) { return masses[i] * out[i]; });
  backend.for_each(n, [=] TENON_KERNEL(Index i) { out[i] = masses[i] > 0 ? out[i] - moment * per_mass : 0; });
}

void write_random_loads(Backend &backend, const Buffer<double> &masses, double *loads) {
  backend.for_each(masses.size(), [=, mass = masses.data()]
                   TENON_KERNEL(Index i) { loads[i] = mass[i] * probing_element(i); });
}

void place_held_nodes(Backend &backend, const Links &links, double *x) {
  const Index n = links.k.blocks.rows, d = links.k.height;
  using Mean = Both<Vector, double>;
  sum_rows<Mean>(
      backend, links.k.blocks,
      [=] TENON_KERNEL(Index node) -> bool { return links.supports[node] == Support::held; },
      [=] TENON_KERNEL(Index node, Index at) -> Mean {
        const Index other = links.k.blocks.columns[at];
        if (links.supports[other] == Support::held) return {};
        const double weight = Links::norm_of(links.block(node, at));
        return {{{weight * x[other], weight * x[n + other], d == 3 ? weight * x[2 * n + other] : 0}}, weight};
      },
      [=] TENON_KERNEL(Index node, Mean mean) {
        for (Index axis = 0; axis < d && mean.second > 0; ++axis)
          x[axis * n + node] = mean.first.of[axis] / mean.second;
      });
}

}  // namespace

std::optional<Buffer<double>> recover_positions(Backend &backend, const Csr<double> &a,
                                                const BlockCsr<double> &k) {
  const Index n = k.blocks.rows;
  const Buffer<Support> supports(backend, n);
  Links links = find_supports(backend, a, k, supports.data());
  const Buffer<double> laplacian(backend, k.blocks.entries), masses(backend, a.rows), loads(backend, a.rows),
      balanced(backend, n);
  write_laplacian(backend, links, laplacian.data(), masses.data());
  const Multigrid multigrid(backend, {k.blocks, laplacian.data()});
  const Eigenproblem problem{
      a.rows, masses.data(), [&](const double *x, double *y) { multiply_by_g(backend, links, x, y); },
      [&](const double *r, double *z) {
        for (Index first = 0; first < a.rows; first += n)
          precondition(backend, multigrid, n, masses.data(), r + first, balanced.data(), z + first);
      }};

  Buffer<double> positions(backend, a.rows);
  double *const x = positions.data();
  // True positions have far less energy in G than in the Laplacian, which charges for any gradient.
  const auto share_of_energy = [&] {
    problem.multiply(x, loads.data());
    const double in_g = inner_product(backend, a.rows, x, loads.data());
    for (Index first = 0; first < a.rows; first += n)
      multiply_plainly<double>(backend, {k.blocks, laplacian.data()}, x + first, loads.data() + first);
    return in_g / inner_product(backend, a.rows, x, loads.data());
  };

  // A nearly incompressible material needs stiff springs, but along a whole side of a thin body they hide its
  // shape.
  for (const auto &[stiffness, most_energy] : std::array{std::pair{stiff, 0.1}, std::pair{soft, 0.4}}) {
    links.stiffness = stiffness;
    write_random_loads(backend, masses, loads.data());
    problem.precondition(loads.data(), x);
    find_lowest_mode(backend, problem, x, 3e-4, 40);
    if (!(share_of_energy() < most_energy)) continue;
    place_held_nodes(backend, links, x);
    return positions;
  }
  return std::nullopt;
}

}  // namespace tenon::amg
