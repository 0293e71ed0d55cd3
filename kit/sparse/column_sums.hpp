// ColumnSums<with_sums> is the sparse accumulator in which a group sums one row of a matrix product, in fixed
// point. Without sums it only counts the columns, and may overflow. With sums it must be large enough.
//
//   capacity_for(bits), bytes_for(bits)   give the size of a table; bits is at most 16
//   clear(group)                          empties the table
//   add_rows(group, to, m, lane_bits, count, source, factor)
//                    to += factor(i) · m(source(i), :) for each i < count,
//                    where 2^lane_bits lanes share a row of m
//   size(), column(i), sum(i)             list the columns, in no fixed order
//   sum_in(column)                        returns the sum of a column that is present
#pragma once

#ifdef __CUDACC__
#include "kit/sparse/column_sums_cuda.cuh"
#else
#include "kit/sparse/column_sums_cpu.hpp"
#endif
