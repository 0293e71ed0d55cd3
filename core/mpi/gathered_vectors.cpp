#include "core/mpi/gathered_vectors.hpp"

#include <cstring>

namespace tenon::core {

Array GatheredVectors::send(const Array &given, Count count, bool reads) {
  if (!array_ || array_->type() != given.type || array_->vectors() < count) {
    auto larger = std::make_unique<GatheredArray>(group_, merged_.rows(), given.type, count);
    group_.ranks().agree();
    array_ = std::move(larger);
  }
  count_ = count;
  has_contents_ = reads;
  for (Count j = 0; reads && j < count; ++j)
    cpu_.convert(array_->own().vector(j), given.vector(j), own_rows());
  if (reads) array_->collect(count);
  return array_->own();
}

void GatheredVectors::receive(const Array &given) const {
  array_->hand_back(count_);
  for (Count j = 0; j < count_; ++j) cpu_.convert(given.vector(j), array_->own().vector(j), own_rows());
  cpu_.siblings().synchronise();  // The caller's vectors may be on a GPU.
}

Array GatheredVectors::for_leader() {
  Array vectors = array_->whole();
  if (merged_.numbers().empty()) return vectors;
  vectors.data =
      room(cpu_.host(), ordered_, static_cast<Count>(bytes_of(vectors.type, count_ * vectors.leading)));
  if (has_contents_) permute(true);
  return vectors;
}

void GatheredVectors::finish() const {
  if (!merged_.numbers().empty()) permute(false);
}

void GatheredVectors::permute(bool to_order) const {
  const Array arriving = array_->whole(), ordered{ordered_.data(), arriving.type};
  const Count n = arriving.leading;
  const Index *const number = merged_.numbers().data();
#pragma omp parallel for collapse(2) if (n > 1 << 15)
  for (Count j = 0; j < count_; ++j) {
    for (Count i = 0; i < n; ++i) {
      void *const here = arriving.from(j * n + i).data, *const there = ordered.from(j * n + number[i]).data;
      std::memcpy(to_order ? there : here, to_order ? here : there, bytes_of(arriving.type));
    }
  }
}

}  // namespace tenon::core
