#include "tests/core/mpi/share.hpp"

#include <algorithm>
#include <map>

namespace tenon::test {
namespace {

int owner_of(int row, int rows, Split split) {
  const double place = (row + 0.5) / rows;
  const int others = std::max(ranks() - 1, 1);
  switch (split) {
    case Split::even: return static_cast<int>(place * ranks());
    case Split::uneven: return static_cast<int>(place * place * place * ranks());
    case Split::first_empty: return ranks() - others + static_cast<int>(place * others);
    case Split::last_empty: return static_cast<int>(place * others);
    case Split::reversed: return ranks() - 1 - static_cast<int>(place * place * ranks());
    default: return (row / 37 * 7 + row / 211) % ranks();
  }
}

}  // namespace

int rank() {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

int ranks() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

Share::Share(const Csr &a, Split split) : is_local(split == Split::scattered), global_rows(a.rows) {
  for (int row = 0; row < a.rows; ++row) {
    if (owner_of(row, a.rows, split) == rank()) rows.push_back(row);
  }
  if (is_local) std::ranges::reverse(rows);
  if (!rows.empty()) first_row = rows[0];
  std::map<int, int> local;
  const auto number = [&](int column) {
    const auto [place, is_new] = local.try_emplace(column, static_cast<int>(local.size()));
    if (is_new) indices.push_back(index_of(column));
    return place->second;
  };
  std::ranges::for_each(rows, number);
  for (const int row : rows) {
    for (int k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
      columns.push_back(a.columns[k]);
      local_columns.push_back(number(a.columns[k]));
    }
    row_start.push_back(static_cast<int>(columns.size()));
  }
}

int Share::set_pattern(tenon_system *system, int flags) const {
  const auto owned = static_cast<int>(rows.size()), all = static_cast<int>(indices.size());
  if (!is_local)
    return tenon_set_global_csr(system, first_row, owned, row_start.data(), columns.data(), flags);
  const int status = tenon_set_global_indices(system, owned, all - owned, indices.data());
  return status != TENON_OK
             ? status
             : tenon_set_csr(system, owned, all, row_start.data(), local_columns.data(), flags);
}

Vector Share::values_of(const Csr &a) const {
  Vector values;
  for (const int row : rows)
    values.insert(values.end(), a.values.begin() + a.row_start[row], a.values.begin() + a.row_start[row + 1]);
  return values;
}

Vector Share::part_of(const Vector &whole) const {
  Vector part;
  for (const int row : rows) part.push_back(whole[row]);
  return part;
}

Vector Share::gathered(const Vector &part) const {
  Vector whole(global_rows);
  for (std::size_t i = 0; i < rows.size(); ++i) whole[rows[i]] = part[i];
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), global_rows, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return whole;
}

std::string device() {
  const char *const named = std::getenv("TENON_TEST_MPI_DEVICE");
  return named ? named : "cpu";
}

std::string device_of_leader() {
  const char *const required = std::getenv("TENON_REQUIRE_GPU");
  return required != nullptr && required == std::string("1") ? "cuda" : "cpu";
}

System distributed(Options options) {
  options.insert(options.begin(), {{"device", device()}, {"placement", "distribute"}});
  System system(options);
  EXPECT_EQ(tenon_set_communicator(system, MPI_COMM_WORLD), TENON_OK) << tenon_last_error();
  return system;
}

System distributed(const Share &share, const Csr &a, const Options &options) {
  System system = distributed(options);
  EXPECT_EQ(share.set_pattern(system), TENON_OK) << tenon_last_error();
  EXPECT_EQ(tenon_set_values(system, share.values_of(a).data()), TENON_OK) << tenon_last_error();
  return system;
}

Vector solved(const System &system, const Share &share, const Vector &b) {
  Vector x(share.rows.size());
  EXPECT_EQ(system.solve(share.part_of(b), x), TENON_OK) << tenon_last_error();
  return share.gathered(x);
}

testing::AssertionResult fails_on_all(int status, int expected, const std::vector<std::string> &parts) {
  const std::string message = tenon_last_error();
  const std::uint64_t own = std::hash<std::string>()(message);
  std::uint64_t first = own;
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  const auto is_said = [&](const std::string &part) { return message.find(part) != std::string::npos; };
  if (status == expected && own == first && std::ranges::all_of(parts, is_said))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "rank " << rank() << " has " << tenon_status_name(status) << ": "
                                     << message;
}

}  // namespace tenon::test

int main(int argc, char **argv) {
  for (const char *variable : {"TENON_CONFIG", "TENON_DEVICE"}) unsetenv(variable);
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  return failed;
}
