#include "core/mpi/mirrored_rows.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "kit/sparse/assembly.hpp"

namespace tenon::core {
namespace {

/// Describes the entries that the caller stores, without their mirror images.
CallerPattern without_images(CallerPattern caller, Count ghosts) {
  caller.flags &= ~(TENON_SYMMETRIC | TENON_HERMITIAN);
  if (!caller.by_faces()) return caller;
  caller.layout = TENON_LAYOUT_COO;
  caller.cols += ghosts;
  caller.flags |= TENON_SEPARATE_DIAGONAL;
  return caller;
}

std::vector<Place> places_of_slots(const MappedPattern &made) {
  const Index *const start = made.pattern.row_start.data(), *const order = made.map.order.data(),
                     *const run_start = made.map.run_start.data();
  std::vector<Place> places(made.map.slots.count());
  for (Index row = 0; row < made.pattern.rows; ++row) {
    for (Index k = start[row]; k < start[row + 1]; ++k) {
      for (Index i = run_start ? run_start[k] : k, end = run_start ? run_start[k + 1] : k + 1; i < end; ++i)
        places[order ? order[i] : i] = {row, made.pattern.columns.data()[k]};
    }
  }
  return places;
}

/// Whole rows that are declared half would silently have twice their entries off the diagonal. The triangle
/// may be that of the local numbering or of the global one.
void require_one_side(std::span<const Place> stored, Index rows, Index block, std::span<const Count> indices,
                      Count base) {
  const auto first_on_side = [&](bool above, bool globally) {
    const auto node_of = [&](Index line) { return globally ? indices[line - line % block] : line / block; };
    return std::ranges::find_if(stored, [&](Place at) {
      return at.column < rows &&
             (above ? node_of(at.row) < node_of(at.column) : node_of(at.row) > node_of(at.column));
    });
  };
  const auto above = first_on_side(true, false), below = first_on_side(false, false);
  for (const auto slot : {above, below, first_on_side(true, true), first_on_side(false, true)}) {
    if (slot == stored.end()) return;
  }
  const auto number = [&](auto slot) { return (slot - stored.begin()) / (block * block) + base; };
  throw Error(TENON_INVALID_ARGUMENT, "the flags say that one triangle is given, but entry ", number(above),
              " is above the diagonal and entry ", number(below), " below it");
}

}  // namespace

MappedPattern MirroredRows::take(Device &cpu, const CallerPattern &caller,
                                 const std::shared_ptr<Ranks> &ranks,
                                 std::shared_ptr<const Distribution> given) {
  const CallerPattern plain = without_images(caller, given->ghosts());
  plain.check();
  const MappedPattern half = cpu.intake().take(plain);
  slots_ = half.map.slots;
  slots_.mirrored = true;
  slots_.conjugated = (caller.flags & TENON_HERMITIAN) != 0;
  const std::vector<Place> places = places_of_slots(half);
  const std::span stored = std::span(places).subspan(slots_.diagonal);
  const Index rows = half.pattern.rows, block = half.pattern.block_size;

  std::vector<Place> arriving;
  if (!caller.by_faces()) {
    std::vector<Count> indices = given->indices();
    require_one_side(stored, rows, block, indices, caller.base());
    arriving = receive_images(*ranks, *given, half.pattern, stored, indices);
    given = std::make_shared<Distribution>(ranks, rows, std::move(indices),
                                           [](Index) { return "a mirror image"; });
  }

  Slots slots = slots_;
  if (slots.count() + std::ssize(arriving) > kit::max_index)
    throw Error(TENON_TOO_LARGE, "with its mirror images, a rank passes the limit of 2^31 - 1 entries");
  slots.diagonal += static_cast<Index>(arriving.size());
  slots.separate_diagonal = true;
  kit::Backend backend(cpu.host());
  kit::Assembly assembly(backend, rows, rows + given->ghosts(), static_cast<Index>(slots.count()));
  assembly.add(slots_.diagonal, [&](Index slot) { return places[slot]; });
  assembly.add(std::ssize(arriving), [&](Index i) { return arriving[i]; });
  assembly.add(slots.stored, [&](Index slot) { return stored[slot]; });
  assembly.add(slots.stored, [&](Index slot) {
    const auto [row, column] = stored[slot];
    const bool has_image = column < rows && (caller.by_faces() || row / block != column / block);
    return has_image ? Place{column, row} : Place{rows, 0};
  });
  kit::Assembly::Result made = assembly.finish();
  return {{std::move(made.pattern), caller.base(), std::move(given), block},
          {slots, std::move(made.labels), std::move(made.run_start)}};
}

/// Tells each rank which images it will get, and returns the places of those that come here. Their columns
/// are added to `indices` as ghosts.
std::vector<Place> MirroredRows::receive_images(Ranks &ranks, const Distribution &given, const Pattern &half,
                                                std::span<const Place> stored, std::vector<Count> &indices) {
  const auto column_of = [&](Index slot) {
    return given.view().ghost_columns[stored[slot].column - half.rows];
  };
  for (Index slot = 0; slot < std::ssize(stored); ++slot) {
    if (stored[slot].column >= half.rows) sent_slots_.push_back(slot);
  }
  std::ranges::stable_sort(sent_slots_, {}, column_of);
  RankBuffers &sent = sent_.emplace(RankBuffers{Partition(ranks.size())});
  for (const Index slot : sent_slots_) {
    sent.partition.counts[given.owner_of(column_of(slot))] += 2;
    sent.words.insert(sent.words.end(), {column_of(slot), indices[stored[slot].row]});
  }
  sent.partition.compute_starts();
  const std::vector<Count> images = ranks.exchange(sent).words;

  std::map<Count, Index> ghost_with;
  for (Index column = half.rows; column < half.cols; ++column) ghost_with.emplace(indices[column], column);
  std::vector<Place> places;
  for (std::size_t i = 0; i < images.size(); i += 2) {
    const auto row = static_cast<Index>(images[i] - given.view().first_row);
    const Count index = images[i + 1];
    const Index *const columns = half.columns.data(), *const start = half.row_start.data();
    const bool is_stored = std::any_of(columns + start[row], columns + start[row + 1], [&](Index column) {
      return column >= half.rows && indices[column] == index;
    });
    const auto [ghost, is_new] = ghost_with.try_emplace(index, static_cast<Index>(indices.size()));
    if (is_new) indices.push_back(index);
    places.push_back(is_stored ? Place{half.rows, 0} : Place{row, ghost->second});
  }
  return places;
}

Array MirroredRows::diagonal_with_images(Device &cpu, Ranks &ranks, const Array &diagonal,
                                         const Array &stored, const Array &mirror) {
  std::vector<Count> arrived;
  if (sent_) {
    Array images = mirror.data ? mirror : stored;
    if (!sent_slots_.empty() && !cpu.reaches(images.data)) {
      const Array copy{room(cpu.host(), download_, static_cast<Count>(bytes_of(stored.type, slots_.stored))),
                       stored.type};
      cpu.convert(copy, images, slots_.stored);
      images = copy;
    }
    for (std::size_t i = 0; i < sent_slots_.size(); ++i) {
      Number image = images.element(sent_slots_[i]);
      if (slots_.conjugated && !mirror.data) image = kit::conjugate(image);
      if (!kit::is_finite(image)) image = {};  // This rank will refuse it, and can say where it stands.
      sent_->words[2 * i] = std::bit_cast<Count>(image.re);
      sent_->words[2 * i + 1] = std::bit_cast<Count>(image.im);
    }
    arrived = ranks.exchange(*sent_).words;
  }
  std::vector<Number> images(arrived.size() / 2);
  for (std::size_t i = 0; i < images.size(); ++i)
    images[i] = {std::bit_cast<double>(arrived[2 * i]), std::bit_cast<double>(arrived[2 * i + 1])};
  const Count count = std::ssize(images);
  const Array all{
      room(cpu.host(), diagonal_, static_cast<Count>(bytes_of(stored.type, slots_.diagonal + count))),
      stored.type};
  cpu.convert(all, diagonal, slots_.diagonal);
  cpu.convert(all.from(slots_.diagonal), {images.data(), TENON_SCALAR_COMPLEX_DOUBLE}, count);
  return all;
}

}  // namespace tenon::core
