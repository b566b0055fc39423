#include "gpu/ggml/projector.h"

#include "gpu/ggml/convert.h"
#include "gpu/ggml/product.h"

namespace tributary {
namespace {

// The GPUs' kernels work in tiles of up to this many weight rows.
constexpr size_t kRowsTogether = 128;
constexpr size_t kRowsPerTask = 16;
// Up to this many rows, ggml's kernels keep them as they are.
constexpr size_t kUnroundedRows = 8;

// A head may start anywhere in a piece, and only halves can be copied to an aligned address.
ggml_type typeFor(const MatrixView& weights, const Projection& projection) {
  const bool asItIs = weights.encoding == Encoding::eightBit && projection.input.heads == 1;
  return asItIs ? GGML_TYPE_Q8_0 : GGML_TYPE_F16;
}

// The first panels that follow one another in the matrix.
std::span<const LoadedPanel> leadingRun(std::span<const LoadedPanel> panels) {
  const auto last = std::ranges::adjacent_find(panels, [](const auto& one, const auto& next) {
    return one.firstRow + one.weights.rows != next.firstRow;
  });
  return last == panels.end() ? panels : panels.first(last - panels.begin() + 1);
}

// [width, rows, heads]
Tensor byHead(const Graph& graph, PerHead heads, size_t firstHead, size_t count) {
  const Rows rows = heads[firstHead];
  return graph.at(rows.data, GGML_TYPE_F32, {rows.width, rows.count, count},
                  {1, rows.stride, heads.stride});
}

}  // namespace

void Projector::project(const Projection& projection) {
  if (const Kept* kept = keep(projection)) {
    const size_t rows = projection.output.heads * projection.output.first.width;
    return multiply({kept->memory.data(), kept->type, 0, rows}, projection);
  }
  const bool shared = stream_.backend().sharesMemory();
  projection.visitPanels([&](std::span<const LoadedPanel> panels) {
    const ggml_type type = typeFor(panels.front().weights, projection);
    if (shared && type == GGML_TYPE_Q8_0 && panels.front().memory) {
      for (const auto& [weights, firstRow, memory] : panels) {
        stream_.buffers().share(*memory);
        multiply({weights.data, type, firstRow, weights.rows}, projection);
      }
      return;
    }
    unpack(panels, type, [&](const Piece& piece, Staging::Place place) {
      const size_t bytes = piece.rows * ggml_row_size(type, projection.input.first.width);
      if (!shared) stream_.upload(place.host, place.device, bytes);
      multiply(piece, projection);
    });
  });
}

const Projector::Kept* Projector::keep(const Projection& projection) {
  if (!projection.resident || stream_.backend().sharesMemory()) return nullptr;
  const size_t columns = projection.input.first.width;
  const size_t rows = projection.output.heads * projection.output.first.width;
  if (!kept_.contains(*projection.resident)) {
    const size_t bytes = rows * columns * sizeof(Half);
    if (bytes > keptRoom_) return nullptr;
    kept_[*projection.resident].memory = stream_.buffers().allocate(bytes, nullptr);
    keptRoom_ -= bytes;
  }
  Kept& kept = kept_.at(*projection.resident);
  if (kept.whole) return &kept;
  projection.visitPanels([&](std::span<const LoadedPanel> panels) {
    kept.type = typeFor(panels.front().weights, projection);
    const size_t rowBytes = ggml_row_size(kept.type, columns);
    unpack(panels, kept.type, [&](const Piece& piece, Staging::Place place) {
      stream_.upload(place.host, kept.memory.data() + piece.firstRow * rowBytes,
                     piece.rows * rowBytes);
    });
  });
  kept.whole = true;
  return &kept;
}

void Projector::unpack(std::span<const LoadedPanel> panels, ggml_type type,
                       const StagedVisitor& visit) {
  const size_t rowBytes = ggml_row_size(type, panels.front().weights.columns);
  const size_t fitting = std::max<size_t>(1, stream_.segmentBytes() / rowBytes);
  const size_t most = fitting < kRowsTogether ? fitting : fitting / kRowsTogether * kRowsTogether;
  while (!panels.empty()) {
    const std::span<const LoadedPanel> run = leadingRun(panels);
    panels = panels.subspan(run.size());
    const size_t end = run.back().firstRow + run.back().weights.rows;
    for (size_t first = run.front().firstRow; first < end; first += most) {
      const size_t rows = std::min(most, end - first);
      const Staging::Place place = stream_.takePlace(rows * rowBytes);
      pool_.forEach(divideUp(rows, kRowsPerTask), [&](size_t task) {
        for (size_t row = task * kRowsPerTask; row < std::min(rows, (task + 1) * kRowsPerTask);
             ++row) {
          const LoadedPanel& panel =
              *std::prev(std::ranges::upper_bound(run, first + row, {}, &LoadedPanel::firstRow));
          convertRow(panel.weights, first + row - panel.firstRow, type,
                     place.host + row * rowBytes);
        }
      });
      visit({place.device, type, first, rows}, place);
    }
  }
}

// Whole heads go in one product. A piece may also start or end in the middle of a head.
void Projector::multiply(const Piece& piece, const Projection& projection) {
  const size_t columns = projection.input.first.width, headRows = projection.output.first.width;
  for (size_t done = 0; done < piece.rows;) {
    const size_t head = (piece.firstRow + done) / headRows;
    const size_t inHead = (piece.firstRow + done) % headRows, left = piece.rows - done;
    const size_t rows = std::min(headRows - inHead, left),
                 heads = rows == headRows ? left / rows : 1;
    const std::byte* address = piece.address + done * ggml_row_size(piece.type, columns);
    stream_.inTiles(projection.input.first.count, [&](size_t first, size_t count) {
      const PerHead output = projection.output.slice(first, count).columns(inHead, rows);
      const Tensor target = byHead(graph_, output, head, heads);
      const Tensor weights = graph_.at(address, piece.type, {columns, rows, heads});
      const Tensor input = byHead(graph_, projection.input.slice(first, count), head, heads);
      const bool twice = projection.precision == Precision::full && count > kUnroundedRows;
      Tensor result = (twice ? fullProductOf : productOf)(graph_, weights, input);
      if (piece.type == GGML_TYPE_F16) {
        graph_.compute(result);
        result = ggml_scale(graph_.context(), result, 1 / kHalfWeightScale);
      }
      graph_.computeInto(target, result);
    });
    done += rows * heads;
  }
}

}  // namespace tributary
