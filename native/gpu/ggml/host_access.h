#pragma once

#include "gpu/ggml/graph.h"

namespace tributary {

// How the host's values get to the GPU's memory and back: with shared memory by waiting for the
// GPU, and with a card through the staging memory. gpu.h and device.h state the contracts.
class HostAccess {
 public:
  explicit HostAccess(Stream& stream)
      : stream_(stream), graph_(stream), shared_(stream.backend().sharesMemory()) {}

  void moveIn(Region& memory);
  void moveOut(Region& memory);
  void duplicate(std::span<const std::byte> source, std::byte* target);
  void write(Rows target, const HostVisitor& fill);
  void read(Rows source, const HostVisitor& visit);
  void confirm(Rows results);

 private:
  using PlaceVisitor = std::function<void(Staging::Place, size_t first, size_t count)>;

  void inPlaces(size_t items, size_t itemBytes, const PlaceVisitor& visit);

  Stream& stream_;
  const Graph graph_;
  const bool shared_;
};

}  // namespace tributary
