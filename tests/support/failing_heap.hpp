// Counts and fails the allocations of C++ and of SuiteSparse. A program that links it has no other heap.
// Each block of device memory is entered in a table on the host, so this reaches those allocations too.
#pragma once

namespace tenon::test::heap {

/// The blocks that have not been freed.
long live();
/// All that `new` has ever made. SuiteSparse makes its own work arrays afresh in each factorisation.
long made();

enum class Among { all, those_of_new };

/// Makes this thread's k-th allocation from now fail.
void fail_at(long k, Among which = Among::all);
/// Ends that, and returns whether it came to it.
bool has_failed();

}  // namespace tenon::test::heap
