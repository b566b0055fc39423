#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compute/sparse_attention.h"
#include "kernels/delta_rule.h"
#include "kernels/elementwise.h"
#include "kernels/matrix.h"
#include "kernels/streams.h"
#include "storage/trunk.h"
#include "support/rows.h"

namespace tributary {

// The same columns of each head: head h's are `first`, moved right by h × stride.
struct PerHead {
  PerHead(Rows rows) : first(rows) {}
  PerHead(Rows first, size_t heads, size_t stride) : first(first), heads(heads), stride(stride) {}

  // Heads of that width, side by side across the rows.
  static PerHead across(Rows rows, size_t width) {
    return {rows.columns(0, width), rows.width / width, width};
  }

  Rows operator[](size_t head) const { return first.columns(head * stride, first.width); }
  PerHead slice(size_t row, size_t rows) const { return {first.slice(row, rows), heads, stride}; }
  PerHead columns(size_t column, size_t width) const {
    return {first.columns(column, width), heads, stride};
  }

  Rows first;
  size_t heads = 1, stride = 0;
};

using PanelVisitor = std::function<void(std::span<const LoadedPanel>)>;

// A GPU rounds a product's input to 16 bits, unless it is asked to work twice as long instead.
enum class Precision { usual, full };

// output = input × weightsᵀ for each head, whose matrices are stacked.
struct Projection {
  // Hands over every row of the weights once, in any order. A panel lasts only for its call.
  std::function<void(const PanelVisitor&)> visitPanels;
  PerHead input, output;
  Precision precision;
  // Names the weights if they stay in memory from step to step.
  std::optional<size_t> resident = {};
};

// rows = down · activation(gate · rows, up · rows)
struct FeedForward {
  // Holds the three matrices.
  const Region* memory;
  MatrixView gate, up, down;
  Rows rows;
};

// A cache entry holds all key heads' keys, and from `valueOffset` all their values.
struct AttentionShape {
  size_t heads, keyHeads;
  size_t keyWidth, valueWidth;
  size_t entryWidth, valueOffset;
  float scale;
};

// Consecutive tokens of one sequence, whose own entries are already cached. A row holds keyWidth
// floats per head: the query, whose first valueWidth are replaced by the result.
struct Attention {
  std::vector<const float*> pages;
  size_t firstPosition;
  Rows heads;
  // The positions before this one, which lies in the first page, are not attended to.
  size_t firstVisible = 0;
};

// What KDA's heads have besides their projections. Each of these runs over all heads' channels.
struct DeltaWeights {
  DeltaShape shape;
  size_t heads;
  std::array<Rows, 3> convolutions;  // query, key, value: a row per tap
  ConstValues decayBias;
  ConstValues logDecayRates;  // one a head
  float lowestLogDecay;

  size_t channels() const { return heads * shape.width; }
};

// Consecutive tokens of one sequence, going through the delta rule.
struct Recurrence {
  // Query, key, value and decay for each channel, then a strength for each head.
  Rows inputs;
  // Head after head. Null stands for all zeros.
  const float* state;
  // May be `state`. If it is null, the new state is thrown away.
  float* nextState;
  // May be empty.
  Rows outputs;
};

// An entry pools the tokens of its own block and, with two blocks per entry, of the one before. A
// token has `width` channels for each entry that it joins, the later entry's first.
struct PoolingShape {
  size_t blockTokens, width, blocksPerEntry;
  // The host's: a row for each place in a block.
  Rows gateBiases = {};

  size_t channels() const { return blocksPerEntry * width; }
};

// Consecutive entries of one sequence. There may be none.
struct Pooling {
  // A value for each channel, then a gate for each.
  RecentRows tokens;
  size_t firstBlock;
  Rows entries;
};

// Rows in the CPU's reach that stand for some of a device's, from `firstRow` on.
using HostVisitor = std::function<void(Rows rows, size_t firstRow)>;

// All that a forward pass can do with rows. Rows, states and caches lie in the device's memory,
// where only these operations may touch them; weights and indices are the host's. Operations take
// effect in order, but a GPU runs them later, and is sure to be done only when one that waits ends.
class Device {
 public:
  virtual ~Device() = default;

  // The memory must not be given back while an operation may still use it. A card's may hold
  // anything, until it is cleared.
  virtual Region allocate(size_t bytes, MemoryTally* tally) = 0;
  virtual void clearNew(const Region& /*memory*/) {}
  // Fills new memory from memory that no operation is still writing.
  virtual void duplicate(std::span<const std::byte> source, std::byte* target) = 0;
  virtual void write(Rows target, const HostVisitor& fill) = 0;
  // Waits. The rows must have no gaps, and the visitor may use them up.
  virtual void read(Rows source, const HostVisitor& visit) = 0;
  // Waits, and throws if the device has failed, as it has if `results` are not all finite.
  virtual void confirm(Rows results = {}) = 0;

  // The target may overlap the source if it starts before it.
  virtual void copy(PerHead target, PerHead source) = 0;
  virtual void scale(Rows rows, float factor) = 0;
  virtual void addScaled(Rows rows, Rows addend, float factor) = 0;
  virtual void gateBySigmoid(Rows rows, Rows gates) = 0;
  // Leaves the result in `gates`, and uses up `ups`.
  virtual void activate(Rows gates, Rows ups, const Activation& activation) = 0;
  // An RMS norm of each head. `output` may be `input`, and `weights` may be empty.
  virtual void normalize(PerHead output, PerHead input, ConstValues weights, float epsilon) = 0;
  // An RMS norm of each row less its mean, plus biases.
  virtual void layerNorm(Rows rows, ConstValues weights, ConstValues biases, float epsilon) = 0;
  // A row of `turns` holds the cosines, then the sines, of its position's angles.
  virtual void rotate(PerHead heads, Rows turns) = 0;
  // The same for pairs that lie side by side, with the host's turns, row after row.
  virtual void rotateNeighbours(PerHead heads, ConstValues turns) = 0;
  // Weighs each row's parts by the softmax of `scorer` times their normalised values.
  virtual void mix(Rows output, PerHead parts, ConstValues scorer, float epsilon) = 0;

  // kernels/streams.h describes a row's shares. These make them, read by them and write by them.
  virtual void weighStreams(Rows shares, const StreamRule& rule) = 0;
  virtual void mergeStreams(Rows output, PerHead streams, Rows shares) = 0;
  virtual void spreadStreams(PerHead streams, Rows result, Rows shares) = 0;

  // target[i] = source[picks[i]]
  virtual void gather(Rows target, Rows source, std::span<const uint32_t> picks) = 0;
  // Each row of `target` has equally many picks, and becomes their weighted sum.
  virtual void combine(Rows target, Rows source, std::span<const uint32_t> picks,
                       ConstValues weights) = 0;

  // The members of a list are independent, and run side by side.
  virtual void project(const Projection& projection) = 0;
  virtual void attend(std::span<const Attention> sequences, const AttentionShape& shape) = 0;
  virtual void attendSparse(std::span<const SparseAttention> sequences,
                            const SparseShape& shape) = 0;
  virtual void pool(std::span<const Pooling> sequences, const PoolingShape& shape) = 0;
  virtual void runDeltaRule(std::span<const Recurrence> sequences, const DeltaWeights& weights) = 0;
  virtual void feedForward(std::span<const FeedForward> networks, const Activation& activation) = 0;

  // How many networks are worth handing over at once.
  virtual size_t feedForwardGroup() const = 0;
  // Starts what has been asked for. The result, unless it is empty, must be called before the
  // memory of those feed-forwards is used for anything else.
  virtual std::function<void()> dispatch() = 0;
};

}  // namespace tributary
