// This file takes the values and the vectors of a system that is spread over MPI ranks.
#include <array>

#include "core/mpi/global_csr.hpp"
#include "core/mpi/mirrored_rows.hpp"
#include "core/system/gathered_system.hpp"
#include "core/system/system.hpp"

namespace tenon::core {

void System::set_ranks_values(CallerValues values) {
  Ranks &ranks = *problem_.ranks;
  const tenon_scalar scalar = values.stored.scalar();
  ranks.same(Count{scalar}, "give values of different types");
  if (is_complex(scalar)) require_gather("complex numbers");
  ready_.reset();
  problem_.ledger.times[Phase::values] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::values);
  if (over_.mirrored) {
    values.check(over_.mirrored->callers_slots());
    values.diagonal = over_.mirrored->diagonal_with_images(devices_[TENON_DEVICE_CPU], ranks, values.diagonal,
                                                           values.stored, values.mirror);
  }
  if (over_.gathered) over_.gathered->adopt(matrix().matrix(matrix().home(), scalar));
  const auto check_and_take = [&] {
    products_.with_staging(matrix().staging_bytes(values),
                           [&](void *lent) { return matrix().set_values(values, lent, false); });
    devices_.synchronise();
  };
  // The leader checks the values anyway, and a second pass over them would take as long as their upload.
  const bool leaves_check = over_.gathered && !ranks.any(!matrix().may_overwrite(values));
  leaves_check ? matrix().overwrite(values.stored) : check_and_take();
  over_.has_complex_values = is_complex(scalar);
  over_.has_refused_values = false;
  if (!over_.gathered) return;
  try {
    ranks.together([&] { over_.gathered->set_values(scalar); });
  } catch (...) {
    over_.has_refused_values = true;
    // Only the rank can say where a bad value stands in its array.
    leaves_check ? check_and_take() : matrix().await_values();
    throw;
  }
}

void System::set_ranks_null_space(Count count, Array vectors) {
  if (count < 0 || count > matrix().pattern().distribution->view().global_rows)
    throw Error(TENON_INVALID_ARGUMENT, "the matrix cannot have ", count, " null vectors");
  vectors.require("the array of null vectors", matrix().pattern().rows, count);
  stream_.wait_for({{vectors.data}});
  Array unused;
  match_vectors(count, vectors, unused);
  if (count > 0) {
    require_gather("null vectors other than null_space: constant");
    over_.gathered->set_null_space(count, vectors);
  } else if (over_.has_null_vectors) {
    over_.gathered->on_leader([](System &system) { system.set_null_space(0, {}); });
  }
  over_.has_null_vectors = count > 0;
}

void System::set_ranks_coordinates(Count nodes, const Coordinates::Axes &axes) {
  Ranks &ranks = *problem_.ranks;
  const Index rows = matrix().pattern().rows;
  if (!ranks.any(nodes != 0)) {
    if (over_.has_coordinates)
      over_.gathered->on_leader([](System &system) { system.set_coordinates(0, {}); });
    over_.has_coordinates = false;
    return;
  }
  std::optional<Coordinates> own;
  if (rows > 0)
    own.emplace(devices_[TENON_DEVICE_CPU], nodes, axes,
                Pattern{{rows, rows}, matrix().pattern().first_index});
  const auto of_all = [&](Count number, const char *complaint) {
    return ranks.same(own ? std::optional(number) : std::nullopt, complaint).value_or(1);
  };
  const Count dimensions = of_all(axes[2].data ? 3 : 2, "give coordinates in different dimensions"),
              per_node = of_all(own ? rows / nodes : 0, "have different numbers of unknowns at a node");
  require_gather("coordinates");
  over_.gathered->set_coordinates(own ? &own->view() : nullptr, dimensions, per_node);
  over_.has_coordinates = true;
}

void System::set_ranks_fields(const Array &field_of_row) {
  const Pattern &pattern = matrix().pattern();
  const bool are_given = field_of_row.data != nullptr && field_of_row.length != 0;
  if (!problem_.ranks->any(are_given)) {
    if (over_.has_fields) over_.gathered->on_leader([](System &system) { system.set_fields({}); });
    over_.has_fields = false;
    return;
  }
  const Fields own(
      read_indices(devices_[TENON_DEVICE_CPU], field_of_row, "the array of fields", pattern.rows), pattern);
  require_gather("fields");
  over_.gathered->set_fields({const_cast<Index *>(own.of_row().data()), TENON_INDEX_INT32});
  over_.has_fields = true;
}

/// Checks that all ranks give the same number and type of vectors. A rank without rows adopts those of the
/// others, and gets dummy arrays so that it takes the same branches.
void System::match_vectors(Count &count, Array &in, Array &out) {
  const auto unless_empty = [&](Count value) {
    return matrix().pattern().rows > 0 ? std::optional(value) : std::nullopt;
  };
  count = problem_.ranks->same(unless_empty(count), "give different numbers of vectors").value_or(1);
  const auto type =
      static_cast<int>(problem_.ranks->same(unless_empty(in.type), "give vectors of different types")
                           .value_or(TENON_SCALAR_DOUBLE));
  if (is_complex(type)) gather_for_call("complex numbers");
  if (matrix().pattern().rows > 0) return;
  static std::array<Number, 2> unread{};
  in = {unread.data(), type};
  out = {&unread[1], type};
}

int System::solve_over_ranks(Count count, Array b, Array x) {
  match_vectors(count, b, x);
  if (count == 0) return TENON_OK;
  if (over_.gathered) return over_.gathered->solve(count, b, x, chain_.head());
  return chain_.solve(count, b, x, !problem_.ranks->any(x.data == b.data));
}

/// Without a leader it multiplies with the core's own residual kernel, since products are rare compared with
/// solves.
void System::multiply_over_ranks(ProductCall call, Array x, Array y) {
  match_vectors(call.count, x, y);
  const std::array<Number, 3> arguments{call.operation, call.alpha.value, call.beta.value};
  problem_.ranks->same({reinterpret_cast<const char *>(arguments.data()), sizeof arguments},
                       "ask for different products");
  if (call.operation != TENON_NO_TRANSPOSE) gather_for_call("transposed products");
  if (call.count == 0) return;
  if (over_.gathered) return over_.gathered->multiply(call, x, y);
  const bool reads_y = call.beta.value != 0;
  problem_.ledger.times[Phase::multiply] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::multiply);
  Products &products = products_.of_caller(chain_.head(), problem_.working_type(x));
  Matrix &a = products.matrix();
  const Index n = a.view().rows;
  const Array own_x = a.typed(products.room_for(Products::Operand::x, n)),
              own_y = a.typed(products.room_for(Products::Operand::y, 2 * Count{n})),
              minus_ax = own_y.from(n);
  for (Count j = 0; j < call.count; ++j) {
    const Count number = call.count > 1 ? j : -1;
    a.device().convert(own_x, x.vector(j), n);
    a.require_finite(own_x.data, n, "x", number);
    if (reads_y) a.device().convert(own_y, y.vector(j), n);
    a.require_finite(own_y.data, reads_y ? n : 0, "y", number);
  }
  for (Count j = 0; j < call.count; ++j) {
    a.device().convert(own_x, x.vector(j), n);
    a.residual(nullptr, own_x.data, minus_ax.data);
    if (reads_y) a.device().convert(own_y, y.vector(j), n, call.beta.value);
    a.arithmetic().combine(own_y.data, reads_y ? own_y.data : nullptr, -call.alpha.value, minus_ax, n);
    a.device().convert(y.vector(j), own_y, n);
  }
  devices_.synchronise();
}

}  // namespace tenon::core
