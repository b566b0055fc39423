#pragma once

#include "gpu/ggml/graph.h"

namespace tributary {

// Multiplies by the trunk. Its packed form is ours alone, so the CPU unpacks it a piece ahead of
// the GPU. A card keeps what it has room for, and shared memory lets 8-bit weights be read as they
// lie.
class Projector {
 public:
  Projector(Stream& stream, ThreadPool& pool, size_t keptBytes)
      : stream_(stream), graph_(stream), pool_(pool), keptRoom_(keptBytes) {}

  void project(const Projection& projection);

 private:
  // Consecutive rows of a matrix where the GPU can read them.
  struct Piece {
    const std::byte* address;
    ggml_type type;
    size_t firstRow, rows;
  };
  struct Kept {
    Region memory;
    ggml_type type = GGML_TYPE_F16;
    bool whole = false;
  };
  using StagedVisitor = std::function<void(const Piece&, Staging::Place)>;

  const Kept* keep(const Projection& projection);
  void unpack(std::span<const LoadedPanel> panels, ggml_type type, const StagedVisitor& visit);
  void multiply(const Piece& piece, const Projection& projection);

  Stream& stream_;
  const Graph graph_;
  ThreadPool& pool_;
  size_t keptRoom_;
  std::map<size_t, Kept> kept_;
};

}  // namespace tributary
