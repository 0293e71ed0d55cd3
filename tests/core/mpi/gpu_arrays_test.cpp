// Tests that the ranks may keep their arrays on a GPU, wherever the system is solved.
#include "tests/core/mpi/share.hpp"
#include "tests/support/gpu_array.hpp"

namespace tenon::test {
namespace {

TEST(RanksOnGpu, ValuesAndVectorsMayBeInItsMemory) {
  require_gpu();
  if (IsSkipped() || HasFailure()) return;
  const Csr a = make_problem("poisson3d:48");
  const Share share(a, Split::uneven);
  const Vector exact = random_vector(a.rows, 1), b = a.times(exact), zero(share.rows.size());
  for (const char *placement : {"gather", "distribute"}) {
    SCOPED_TRACE(placement);
    const System system = distributed(share, scaled(a, 2), {{"placement", placement}, {"preset", "amg-cg"}});
    const Array<double> values(Memory::device, share.values_of(a)), given(Memory::device, share.part_of(b)),
        x(Memory::device, zero), y(Memory::device, zero);
    EXPECT_EQ(tenon_set_values(system, values.data()), TENON_OK) << tenon_last_error();
    EXPECT_EQ(tenon_solve(system, given.data(), x.data()), TENON_OK) << tenon_last_error();
    EXPECT_TRUE(near(share.gathered(x.contents()), exact, 1e-5));
    EXPECT_EQ(tenon_multiply(system, TENON_NO_TRANSPOSE, 1, x.data(), 0, y.data()), TENON_OK);
    EXPECT_TRUE(near(share.gathered(y.contents()), b, 1e-5));
  }
}

}  // namespace
}  // namespace tenon::test
