#include "plugins/direct/cudss/session.hpp"

#include <algorithm>

#include "kit/abi/libraries.hpp"
#include "plugins/direct/common/cuda/room.hpp"

namespace tenon::cudss {
namespace {

void *load_through_host(const std::string &file) {
  const tenon_host &host = kit::host_table();
  void *library = nullptr;
  kit::Host(host, nullptr).check(host.load_library(file.c_str(), &library));
  return library;
}

/// It is never destroyed, since a caller's atexit handler may still free a system.
const Cudss &loaded_cudss() {
  static const Cudss *const cudss = new Cudss(load_through_host);
  return *cudss;
}

}  // namespace

void *Blocks::take(std::size_t bytes) {
  const auto fits = [=](const Block &block) { return block.is_idle && block.memory.bytes() == bytes; };
  auto block = std::ranges::find_if(blocks_, fits);
  if (block == blocks_.end()) block = blocks_.insert(block, {{host_, static_cast<Count>(bytes)}, false});
  block->is_idle = false;
  return block->memory.data();
}

Cudss::Allocator Blocks::allocator() {
  const auto allocate = [](void *self, void **memory, std::size_t bytes, cudaStream_t) {
    Blocks &blocks = *static_cast<Blocks *>(self);
    const auto refuse = [&](int, const char *) {
      blocks.refused_bytes_ = static_cast<double>(bytes);
      return static_cast<int>(cudaErrorMemoryAllocation);
    };
    *memory = nullptr;
    return kit::status_of([&] { *memory = bytes > 0 ? blocks.take(bytes) : nullptr; }, refuse);
  };
  const auto release = [](void *self, void *memory, std::size_t, cudaStream_t) {
    for (Block &block : static_cast<Blocks *>(self)->blocks_) block.is_idle |= block.memory.data() == memory;
    return 0;
  };
  return {this, allocate, release, "tenon"};
}

void Blocks::release_idle() {
  std::erase_if(blocks_, [](const Block &block) { return block.is_idle; });
}

const char *Session::name() const {
  return kind_ == Kind::cholesky ? "Cholesky" : kind_ == Kind::ldlt ? "LDL'" : "LU";
}

void Session::check(int status, const char *action) {
  const double refused = blocks_.take_refusal();
  if (refused > 0) {
    const double bytes = std::max(refused, facts_.bytes);
    if (refused > host_.memory_left()) direct::require_within_limit(host_, name(), bytes);
    throw direct::no_room_on_gpu(name(), bytes);
  }
  if (status == Cudss::success) return;
  if (status == Cudss::no_memory)
    throw kit::Error(TENON_OUT_OF_MEMORY, "cuDSS had no memory to ", action, "; use an iterative method");
  throw kit::Error(TENON_DEVICE_ERROR, "cuDSS could not ", action, ": status ", status);
}

template <class Value>
void Session::set(Cudss::Setting setting, Value value) {
  check(cudss_.set(config_.get(), setting, &value, sizeof value), "take a setting");
}

template <class Value>
Value Session::get(Cudss::Result result) {
  Value value{};
  check(cudss_.get(handle_.get(), data_.get(), result, &value, sizeof value), "give a result");
  return value;
}

Session::Session(const kit::Host &host, const Matrix &a, Kind kind)
    : cudss_(loaded_cudss()),
      host_(host),
      a_(a),
      kind_(kind),
      is_repeatable_(host.option_is("repeatable", "true")),
      blocks_(host) {
  check(cudss_.make_handle(handle_), "start");
  const Cudss::Allocator allocator = blocks_.allocator();
  check(cudss_.set_allocator(handle_.get(), &allocator), "take an allocator");
  // An ordering that several threads have found need not be repeatable.
  if (!is_repeatable_ && !cudss_.threading_layer.empty())
    check(cudss_.set_threading_layer(handle_.get(), cudss_.threading_layer.c_str()),
          "load its threading layer");

  check(cudss_.make_configuration(config_), "start");
  set(Cudss::deterministic, is_repeatable_ ? 1 : 0);
  if (cudss_.is_version_0_7()) set(Cudss::use_matching, kind == Kind::lu ? 1 : 0);
  set(Cudss::matching, kind == Kind::lu ? Cudss::largest_diagonal_product : 0);
  check(cudss_.describe_matrix(a, matrix_type(), matrix_), "describe the matrix");
  b_ = describe_vectors(1, a.values);  // Any address will do until a solve.
  x_ = describe_vectors(1, a.values);

  analyse();
  // Repeatable sums over wide panels take several times the factor's memory. Narrow panels need less, but
  // halve the speed.
  if (is_repeatable_ && facts_.bytes > direct::GpuMemory::now().total / 2) {
    set(Cudss::superpanels, 0);
    analyse();
  }
  direct::room_for<std::byte>(host, name(), facts_.bytes);
}

Cudss::MatrixType Session::matrix_type() const {
  if (kind_ == Kind::lu) return Cudss::general;
  if (kind_ == Kind::ldlt) return a_.is_complex ? Cudss::hermitian : Cudss::symmetric;
  return a_.is_complex ? Cudss::hermitian_definite : Cudss::symmetric_definite;
}

Cudss::Owned Session::describe_vectors(Index count, const void *elements) {
  Cudss::Owned vectors;
  check(cudss_.describe_vectors(a_, count, elements, vectors), "describe a vector");
  return vectors;
}

int Session::execute(Cudss::Phase phase, const Cudss::Owned &x, const Cudss::Owned &b) {
  const int status =
      cudss_.set_stream(handle_.get(), static_cast<cudaStream_t>(host_.table().stream(host_.context())));
  if (status != Cudss::success) return status;
  return cudss_.execute(handle_.get(), phase, config_.get(), data_.get(), matrix_.get(), x.get(), b.get());
}

void Session::analyse() {
  check(cudss_.make_data(handle_.get(), data_), "start");
  check(host_.sheltered([&] { return execute(Cudss::analysis, x_, b_); }), "analyse the matrix");
  blocks_.release_idle();
  constexpr std::size_t peak_on_gpu = 1;
  Count flops = 0;  // It stays so in a version that does not count them.
  cudss_.get(handle_.get(), data_.get(), Cudss::flops, &flops, sizeof flops);
  facts_ = {.ordering = direct::Ordering::metis,
            .entries = static_cast<double>(get<Count>(Cudss::factor_entries)),
            .bytes = static_cast<double>(get<std::array<Count, 16>>(Cudss::memory_estimates)[peak_on_gpu]),
            .flops = static_cast<double>(flops)};
}

Session::Pivots Session::factor(double least_pivot) {
  if (kind_ != Kind::cholesky) set(Cudss::pivot_epsilon, least_pivot);
  check(execute(Cudss::factorisation, x_, b_), "factor");
  const int failed_step = get<int>(Cudss::info);  // cuDSS counts from 1.
  if (failed_step == 0) return {{}, kind_ == Kind::cholesky ? 0 : get<Index>(Cudss::perturbed_pivots)};

  const int no_failure = 0;  // Unless it is reset, cuDSS reports the failure for good.
  check(cudss_.set_data(handle_.get(), data_.get(), Cudss::info, &no_failure, sizeof no_failure), "go on");
  if (kind_ != Kind::cholesky || failed_step < 0 || failed_step > a_.rows)
    throw kit::Error(TENON_DEVICE_ERROR, "cuDSS could not factor: info ", failed_step);
  std::vector<Index> order(a_.rows);
  check(cudss_.get(handle_.get(), data_.get(), Cudss::order, order.data(), order.size() * sizeof(Index)),
        "give its order");
  return {{order[failed_step - 1]}, 0};
}

Count Session::negative_pivots() {
  return kind_ == Kind::ldlt ? get<std::array<Index, 2>>(Cudss::inertia)[1] : 0;
}

int Session::substitute(Index count, const void *b, void *x) {
  if (count > 1 && !is_repeatable_)
    return execute(Cudss::solve, describe_vectors(count, x), describe_vectors(count, b));
  int status = Cudss::success;
  for (std::size_t k = 0; std::cmp_less(k, count) && status == Cudss::success; ++k) {
    const std::size_t offset = k * a_.rows * scalar_bytes();
    check(cudss_.set_values(b_.get(), static_cast<const std::byte *>(b) + offset), "take b");
    check(cudss_.set_values(x_.get(), static_cast<std::byte *>(x) + offset), "take x");
    status = execute(Cudss::solve, x_, b_);
  }
  return status;
}

void Session::solve(Index count, const void *b, void *x) { check(substitute(count, b, x), "solve"); }

bool Session::solve_adjoint(Index count, const void *b, void *x) {
  if (cudss_.major == 0) return false;
  set(Cudss::solve_mode, a_.is_complex ? Cudss::conjugate_transposed : Cudss::transposed);
  const int status = substitute(count, b, x);
  set(Cudss::solve_mode, Cudss::plain);
  if (status != Cudss::not_supported) check(status, "solve with the transpose");
  return status == Cudss::success;
}

}  // namespace tenon::cudss

void tenon::kit::check_libraries() { cudss::loaded_cudss(); }
