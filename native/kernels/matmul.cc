#include "kernels/matmul.h"

#include "kernels/row_decoders.h"

namespace tributary {
namespace {

constexpr size_t kCacheLine = 64;
// The next group of long rows is larger than a first-level cache, and would push the inputs out.
constexpr int kIntoSecondLevel = 2;

// Up to here, decoding again for each tile is cheaper than storing decoded weights.
constexpr size_t kMaxDirectRows = 12;

// Blocks of each row that are decoded at once: a panel of 96 KiB, against a tile of 16 KiB.
constexpr size_t kPanelBlocks = 32;
constexpr size_t kGroupRows = 3;

template <size_t kValue>
using Constant = std::integral_constant<size_t, kValue>;

template <class Visit>
TRIBUTARY_INLINE void withTileRows(size_t rows, Visit visit) {
  if (rows == 1) return visit(Constant<1>());
  if (rows == 2) return visit(Constant<2>());
  if (rows == 3) return visit(Constant<3>());
  visit(Constant<kTileRows>());
}

// Asks memory for the weights that come next, a little at each turn of a loop. Rows are too short,
// and too many are read side by side, for the hardware to see them coming.
class Prefetcher {
 public:
  // An address past the end is harmless to prefetch, but not to form as a pointer.
  Prefetcher(const std::byte* start, size_t offset)
      : address_(reinterpret_cast<uintptr_t>(start) + offset) {}

  TRIBUTARY_INLINE void advance(size_t bytes) {
    // A few bytes more than whole lines are not worth another request at every turn.
    for (size_t i = 0; i + kCacheLine / 8 < bytes; i += kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const void*>(address_ + i), 0, kIntoSecondLevel);
    }
    address_ += bytes;
  }

 private:
  uintptr_t address_;
};

template <size_t kInputs>
TRIBUTARY_INLINE void accumulateBlock(const Block& weights, const float* inputs,
                                      Floats (&sums)[kInputs]) {
  TRIBUTARY_UNROLL
  for (size_t part = 0; part < kBlockVectors; ++part) {
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kInputs; ++i) {
      const Floats input = loadFloats(inputs + (part * kInputs + i) * kLanes);
      sums[i] = multiplyAdd(weights.parts[part], input, sums[i]);
    }
  }
}

// kWeights rows against one tile, straight from the stored form.
template <class Decoder, size_t kWeights, size_t kInputs>
void multiplyGroup(const MatrixView& weights, size_t firstRow, const float* tile, Rows output) {
  Decoder rows[kWeights];
  Floats sums[kWeights][kInputs];
  TRIBUTARY_UNROLL
  for (size_t w = 0; w < kWeights; ++w) {
    rows[w] = Decoder(weights, firstRow + w);
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kInputs; ++i) sums[w][i] = broadcast(0);
  }
  const size_t blocks = divideUp(weights.columns, kBlockColumns);
  constexpr size_t kGroupBlockBytes = kWeights * Decoder::kBlockBytes;
  Prefetcher nextGroup(rows[0].data(), blocks * kGroupBlockBytes);

  for (size_t block = 0; block < blocks; ++block) {
    size_t regularEnd = blocks;
    TRIBUTARY_UNROLL
    for (size_t w = 0; w < kWeights; ++w) regularEnd = std::min(regularEnd, rows[w].regularEnd());
    for (; block < regularEnd; ++block) {
      nextGroup.advance(kGroupBlockBytes);
      TRIBUTARY_UNROLL
      for (size_t w = 0; w < kWeights; ++w) {
        accumulateBlock(rows[w].decode(block), tile + block * kBlockColumns * kInputs, sums[w]);
      }
    }
    if (block == blocks) break;
    nextGroup.advance(kGroupBlockBytes);
    TRIBUTARY_UNROLL
    for (size_t w = 0; w < kWeights; ++w) {
      accumulateBlock(rows[w].decodeAny(block), tile + block * kBlockColumns * kInputs, sums[w]);
    }
  }
  TRIBUTARY_UNROLL
  for (size_t w = 0; w < kWeights; ++w) {
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kInputs; ++i) output[i][firstRow + w] = sumLanes(sums[w][i]);
  }
}

// One input against FP8 rows that share their scales. A power of two can just as well go on the
// input, once for all the rows.
template <size_t kWeights>
void multiplyFp8Group(const Fp8Row& first, size_t columns, const float* input, float* output) {
  Floats sums[kWeights] = {};
  Prefetcher nextGroup(first.data(), kWeights * columns);
  for (size_t column = 0; column < columns;) {
    const Floats factor = first.factor(column / kBlockColumns);
    for (const size_t end = column + kFp8Square; column != end; column += kBlockColumns) {
      nextGroup.advance(kWeights * Fp8Row::kBlockBytes);
      Fp8Bytes bytes[kWeights];
      TRIBUTARY_UNROLL
      for (size_t w = 0; w < kWeights; ++w) bytes[w].load(first.data() + w * columns + column);
      TRIBUTARY_UNROLL
      for (size_t part = 0; part < kBlockVectors; ++part) {
        const Floats scaled = loadFloats(input + column + part * kLanes) * factor;
        TRIBUTARY_UNROLL
        for (size_t w = 0; w < kWeights; ++w) {
          sums[w] = multiplyAdd(bytes[w].widen(part), scaled, sums[w]);
        }
      }
    }
  }
  TRIBUTARY_UNROLL
  for (size_t w = 0; w < kWeights; ++w) output[w] = sumLanes(sums[w]);
}

// For rows of whole squares. Groups end where the scales change.
void multiplyOneByFp8(const MatrixView& weights, const float* input, float* output) {
  constexpr size_t kMostRows = 6;
  for (size_t row = 0, count = 0; row < weights.rows; row += count) {
    const size_t left =
        std::min(weights.rows - row, kFp8Square - (weights.firstRow + row) % kFp8Square);
    count = left >= kMostRows ? kMostRows : std::min<size_t>(left, 2);
    const auto multiply = count == 1   ? multiplyFp8Group<1>
                          : count == 2 ? multiplyFp8Group<2>
                                       : multiplyFp8Group<kMostRows>;
    multiply(Fp8Row(weights, row), weights.columns, input, output + row);
  }
}

template <class Decoder, size_t kInputs>
void multiplyTile(const MatrixView& weights, const float* tile, Rows output) {
  if (std::is_same_v<Decoder, Fp8Row> && kInputs == 1 && weights.columns % kFp8Square == 0) {
    return multiplyOneByFp8(weights, tile, output.data);
  }
  // As many rows as leave registers for decoding.
  constexpr size_t kWeights = kInputs <= 2 ? 4 : 2;
  size_t row = 0;
  for (; row + kWeights <= weights.rows; row += kWeights) {
    multiplyGroup<Decoder, kWeights, kInputs>(weights, row, tile, output);
  }
  for (; row < weights.rows; ++row) multiplyGroup<Decoder, 1, kInputs>(weights, row, tile, output);
}

template <class Decoder>
void multiplyDirectly(const MatrixView& weights, const float* staged, Rows output) {
  for (size_t first = 0; first < output.count; first += kTileRows) {
    const float* tile = staged + first * stagedWidth(weights.columns);
    withTileRows(output.count - first, [&](auto inputs) {
      multiplyTile<Decoder, inputs>(weights, tile, output.slice(first, inputs));
    });
  }
}

// Weights decoded once for many inputs, in groups of rows interleaved by vector.
struct DecodedPanel {
  Floats vectors[kPanelRows / kGroupRows][kPanelBlocks * kBlockVectors][kGroupRows];
};

using GroupSums = Floats[kGroupRows][kTileRows];

// Returns the decoder as it stands after those blocks. A copy can stay in registers.
template <class Decoder>
TRIBUTARY_INLINE Decoder decodeIntoPanel(Decoder decoder, size_t firstBlock, size_t blocks,
                                         DecodedPanel& panel, size_t row) {
  for (size_t i = 0; i < blocks; ++i) {
    const Block block = decoder.decodeAny(firstBlock + i);
    TRIBUTARY_UNROLL
    for (size_t part = 0; part < kBlockVectors; ++part) {
      panel.vectors[row / kGroupRows][i * kBlockVectors + part][row % kGroupRows] =
          block.parts[part];
    }
  }
  return decoder;
}

template <size_t kInputs>
TRIBUTARY_INLINE void accumulateGroup(const Floats (*weights)[kGroupRows], const float* tile,
                                      size_t vectors, bool first, GroupSums& saved) {
  Floats sums[kGroupRows][kInputs];
  TRIBUTARY_UNROLL
  for (size_t i = 0; i < kGroupRows * kInputs; ++i) {
    sums[i / kInputs][i % kInputs] = first ? broadcast(0) : saved[i / kInputs][i % kInputs];
  }
  for (size_t vector = 0; vector < vectors; ++vector) {
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kInputs; ++i) {
      const Floats input = loadFloats(tile + (vector * kInputs + i) * kLanes);
      TRIBUTARY_UNROLL
      for (size_t w = 0; w < kGroupRows; ++w) {
        sums[w][i] = multiplyAdd(weights[vector][w], input, sums[w][i]);
      }
    }
  }
  TRIBUTARY_UNROLL
  for (size_t i = 0; i < kGroupRows * kInputs; ++i) {
    saved[i / kInputs][i % kInputs] = sums[i / kInputs][i % kInputs];
  }
}

using PanelSums = GroupSums[kMaxInputRows / kTileRows][kPanelRows / kGroupRows];

void accumulatePanel(const DecodedPanel& panel, const MatrixView& weights, size_t firstBlock,
                     size_t blocks, const float* staged, size_t inputRows, PanelSums& sums,
                     Prefetcher& nextPanel, size_t bytesPerTurn) {
  const size_t groups = divideUp(weights.rows, kGroupRows);
  for (size_t first = 0; first < inputRows; first += kTileRows) {
    withTileRows(inputRows - first, [&](auto inputs) {
      const float* tile =
          staged + first * stagedWidth(weights.columns) + firstBlock * kBlockColumns * inputs;
      for (size_t group = 0; group < groups; ++group) {
        nextPanel.advance(bytesPerTurn);
        accumulateGroup<inputs>(panel.vectors[group], tile, blocks * kBlockVectors, firstBlock == 0,
                                sums[first / kTileRows][group]);
      }
    });
  }
}

template <class Decoder>
void multiplyPanel(const MatrixView& weights, const float* staged, Rows output) {
  // The last row stands in for those that a group lacks.
  const size_t paddedRows = roundUp(weights.rows, kGroupRows);
  Decoder rows[kPanelRows];
  for (size_t w = 0; w < paddedRows; ++w) rows[w] = Decoder(weights, std::min(w, weights.rows - 1));

  DecodedPanel panel;
  PanelSums sums;
  const size_t allBlocks = divideUp(weights.columns, kBlockColumns);
  const size_t panelBytes = weights.rows * allBlocks * Decoder::kBlockBytes;
  const size_t turns = divideUp(allBlocks, kPanelBlocks) * divideUp(output.count, kTileRows) *
                       (paddedRows / kGroupRows);
  const size_t bytesPerTurn = roundUp(panelBytes / turns, kCacheLine);
  Prefetcher nextPanel(rows[0].data(), panelBytes);
  for (size_t first = 0; first < allBlocks; first += kPanelBlocks) {
    const size_t blocks = std::min(kPanelBlocks, allBlocks - first);
    for (size_t w = 0; w < paddedRows; ++w)
      rows[w] = decodeIntoPanel(rows[w], first, blocks, panel, w);
    accumulatePanel(panel, weights, first, blocks, staged, output.count, sums, nextPanel,
                    bytesPerTurn);
  }
  for (size_t i = 0; i < output.count; ++i) {
    for (size_t w = 0; w < weights.rows; ++w) {
      output[i][w] = sumLanes(sums[i / kTileRows][w / kGroupRows][w % kGroupRows][i % kTileRows]);
    }
  }
}

template <class Decoder>
void stageRow(std::span<const float> row, size_t vectorStride, float* target) {
  for (size_t first = 0; first < row.size(); first += kBlockColumns) {
    float padded[kBlockColumns];
    const float* block = &row[first];
    if (row.size() - first < kBlockColumns) {
      std::fill(std::copy(block, row.data() + row.size(), padded), std::end(padded), 0.0f);
      block = padded;
    }
    TRIBUTARY_UNROLL
    for (size_t part = 0; part < kBlockVectors; ++part, target += vectorStride) {
      TRIBUTARY_UNROLL
      for (size_t lane = 0; lane < kLanes; ++lane) {
        target[lane] = block[Decoder::kOrder[part * kLanes + lane]];
      }
    }
  }
}

}  // namespace

bool stagedAlike(Encoding first, Encoding second) {
  const auto orderOf = [](Encoding encoding) {
    LaneOrder order = {};
    withDecoder(encoding, [&]<class Decoder>(Decoder) { order = Decoder::kOrder; });
    return order;
  };
  return first == second || orderOf(first) == orderOf(second);
}

void stageInput(Encoding encoding, Rows input, float* staged) {
  withDecoder(encoding, [&]<class Decoder>(Decoder) {
    for (size_t row = 0; row < input.count; ++row) {
      const size_t first = row / kTileRows * kTileRows;
      const size_t tileRows = std::min(kTileRows, input.count - first);
      float* tile = staged + first * stagedWidth(input.width);
      stageRow<Decoder>(input[row], tileRows * kLanes, tile + (row - first) * kLanes);
    }
  });
}

void multiplyStaged(const MatrixView& weights, const float* staged, Rows output) {
  withDecoder(weights.encoding, [&]<class Decoder>(Decoder) {
    for (size_t first = 0; first < weights.rows; first += kPanelRows) {
      const MatrixView panel = weights.slice(first, std::min(kPanelRows, weights.rows - first));
      const Rows target = output.columns(first, panel.rows);
      if (output.count <= kMaxDirectRows) {
        multiplyDirectly<Decoder>(panel, staged, target);
      } else {
        multiplyPanel<Decoder>(panel, staged, target);
      }
    }
  });
}

void decodeRow(const MatrixView& weights, size_t row, std::span<float> target) {
  if (weights.encoding == Encoding::i64) {
    const auto* ids = reinterpret_cast<const int64_t*>(weights.rowData(row));
    return void(std::copy_n(ids, target.size(), target.begin()));
  }
  withDecoder(weights.encoding,
              [&]<class Decoder>(Decoder) { decodeInColumnOrder(Decoder(weights, row), target); });
}

}  // namespace tributary
