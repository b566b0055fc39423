#include "gpu/ggml/host_access.h"

#include <cmath>

namespace tributary {
namespace {

Rows rowsAt(std::byte* address, size_t count, size_t width) {
  return {reinterpret_cast<float*>(address), count, width, width};
}

}  // namespace

void HostAccess::inPlaces(size_t items, size_t itemBytes, const PlaceVisitor& visit) {
  const size_t most = std::max<size_t>(1, stream_.segmentBytes() / itemBytes);
  for (size_t first = 0; first < items; first += most) {
    const size_t count = std::min(most, items - first);
    visit(stream_.takePlace(count * itemBytes), first, count);
  }
}

void HostAccess::moveIn(Region& memory) {
  if (!memory || memory.onCard()) return;
  if (shared_) return void(stream_.buffers().share(memory));
  Region card = stream_.buffers().allocate(memory.size(), memory.tally());
  inPlaces(memory.size(), 1, [&](Staging::Place place, size_t first, size_t bytes) {
    std::copy_n(memory.data() + first, bytes, place.host);
    stream_.upload(place.host, card.data() + first, bytes);
  });
  memory = std::move(card);
}

void HostAccess::moveOut(Region& memory) {
  if (!memory.onCard()) return memory.tie(nullptr);
  Region host(memory.size(), memory.tally());
  inPlaces(memory.size(), 1, [&](Staging::Place place, size_t first, size_t bytes) {
    stream_.download(memory.data() + first, place.host, bytes);
    stream_.finish();
    std::copy_n(place.host, bytes, host.data() + first);
  });
  memory = std::move(host);
}

// With shared memory the CPU does it, so that a GPU that fails in this step spoils no sequence.
void HostAccess::duplicate(std::span<const std::byte> source, std::byte* target) {
  if (shared_) return void(std::ranges::copy(source, target));
  stream_.upload(source.data(), target, source.size());
}

void HostAccess::write(Rows target, const HostVisitor& fill) {
  if (shared_) {
    stream_.finish();
    return fill(target, 0);
  }
  const size_t rowBytes = target.width * sizeof(float);
  inPlaces(target.count, rowBytes, [&](Staging::Place place, size_t start, size_t rows) {
    fill(rowsAt(place.host, rows, target.width), start);
    stream_.upload(place.host, place.device, rows * rowBytes);
    stream_.inTiles(rows, [&](size_t first, size_t count) {
      graph_.copy(graph_.of(target.slice(start + first, count)),
                  graph_.of(rowsAt(place.device, rows, target.width).slice(first, count)));
    });
  });
}

void HostAccess::read(Rows source, const HostVisitor& visit) {
  if (shared_) {
    stream_.finish();
    return visit(source, 0);
  }
  const size_t rowBytes = source.width * sizeof(float);
  inPlaces(source.count, rowBytes, [&](Staging::Place place, size_t first, size_t rows) {
    stream_.download(std::as_bytes(source[first]).data(), place.host, rows * rowBytes);
    stream_.finish();
    visit(rowsAt(place.host, rows, source.width), first);
  });
}

// A row's sum is finite only if all of the row is.
void HostAccess::confirm(Rows results) {
  if (results.count == 0) return stream_.confirm();
  const Staging::Place place = stream_.takePlace(results.count * sizeof(float));
  stream_.inTiles(results.count, [&](size_t first, size_t count) {
    const Tensor rows = graph_.aligned(graph_.of(results.slice(first, count)));
    graph_.computeInto(graph_.of(rowsAt(place.device, results.count, 1).slice(first, count)),
                       ggml_sum_rows(graph_.context(), rows));
  });
  if (!shared_) stream_.download(place.device, place.host, results.count * sizeof(float));
  stream_.confirm();
  const std::span<const float> sums = rowsAt(place.host, 1, results.count)[0];
  if (!std::ranges::all_of(sums, [](float sum) { return std::isfinite(sum); })) {
    stream_.trouble().breakDown("The GPU gave a result that is not a finite number.");
  }
}

}  // namespace tributary
