#include <cmath>

#include "gpu/check/comparison.h"

namespace tributary {
namespace {

// One sequence's arrays in a device's memory.
class SparseInputs {
 public:
  SparseInputs(Device& device, const SparseShape& shape, size_t firstPosition, size_t rows)
      : device_(device), shape_(shape), sequence_{firstPosition, {}} {
    const size_t entries = roundUp(shape.entriesAt(firstPosition + rows - 1) + 1, kPerPiece);
    const auto real = [this](size_t, size_t) { return random_.next(); };
    sequence_.heads = fill(rows, shape.heads * shape.keyWidth, real);
    sequence_.entries = inPieces(fill(entries, shape.keyWidth, real));
    if (shape.window > 0) {
      sequence_.recent = {fill(shape.window, shape.keyWidth, real).data, shape.window,
                          firstPosition, fill(rows, shape.keyWidth, real)};
    }
    // Scores are whole numbers, exact on any device, less the entry's number over 4,096. That
    // lies in the first two columns, each exact in 16 bits, and only the first head sees them.
    const auto whole = [this] { return random_.below(5) - 2.0f; };
    sequence_.indexKeys =
        inPieces(fill(entries, shape.indexWidth, [&](size_t entry, size_t column) {
          return column == 0 ? entry / 64 / 64.0f : column == 1 ? entry % 64 / 4096.0f : whole();
        }));
    sequence_.indexQueries = fill(rows, shape.indexHeads * shape.indexWidth, [&](size_t, size_t i) {
      return i < 2 ? 1 : i < shape.indexWidth || i % shape.indexWidth < 2 ? 0 : whole();
    });
    sequence_.indexWeights = fill(rows, shape.indexHeads, [&](size_t, size_t head) {
      return head == 0 ? -1 : head < kWeightedHeads || head + 1 == shape.indexHeads ? whole() : 0;
    });
  }

  Logits attend() const {
    device_.attendSparse({&sequence_, 1}, shape_);
    Logits results;
    device_.read(sequence_.heads, [&](Rows rows, size_t) {
      // What is left of the queries is far larger than a mean of many values, and would hide it.
      for (size_t i = 0; i < rows.count * rows.width; ++i) {
        if (i % shape_.keyWidth < shape_.valueWidth) results.push_back(rows.data[i]);
      }
    });
    device_.confirm();
    return results;
  }

 private:
  static constexpr size_t kPerPiece = 16;
  // Few enough that a sum keeps its last bits.
  static constexpr size_t kWeightedHeads = 8;

  Rows fill(size_t count, size_t width, const std::function<float(size_t, size_t)>& valueAt) {
    memory_.push_back(device_.allocate(count * width * sizeof(float), nullptr));
    const Rows all{memory_.back().data<float>(), count, width, width};
    device_.write(all, [&](Rows rows, size_t first) {
      for (size_t i = 0; i < rows.count * width; ++i) {
        rows[i / width][i % width] = valueAt(first + i / width, i % width);
      }
    });
    return all;
  }

  static CachedEntries inPieces(Rows rows) {
    CachedEntries entries{{}, kPerPiece, rows.width};
    for (size_t row = 0; row < rows.count; row += kPerPiece)
      entries.pieces.push_back(rows[row].data());
    return entries;
  }

  Device& device_;
  const SparseShape& shape_;
  Random random_{5};
  std::vector<Region> memory_;
  SparseAttention sequence_;
};

}  // namespace

double compareSparseAttention(SparseShape shape, size_t firstPosition, size_t rows, bool withSinks,
                              const GpuOptions& options) {
  const std::vector<float> sinks = Random(6).floats(withSinks ? shape.heads : 0, 2);
  shape.sinks = sinks;
  shape.scale = 1 / std::sqrt(static_cast<float>(shape.keyWidth));
  ThreadPool pool(1);
  Arena arena;
  GpuTallies tallies;
  ComputeTallies times;
  CpuDevice cpu(pool, arena);
  const std::unique_ptr<Gpu> gpu = openGpu(options, {pool, tallies, times});
  return relativeError({SparseInputs(*gpu, shape, firstPosition, rows).attend()},
                       {SparseInputs(cpu, shape, firstPosition, rows).attend()});
}

}  // namespace tributary
