// Times one row through FP8 and through packed BF16, on one core and from memory, in CPU time.
// Usage: cmake --build build --target one_row && build/one_row

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "kernels/matmul.h"
#include "kernels/packed_bf16.h"
#include "testing/random_weights.h"

namespace tributary {
namespace {

constexpr size_t kPanelWeights = 1 << 22, kPanels = 48, kRuns = 21;

// Copies of one panel, far more than any cache holds.
class Panels {
 public:
  Panels(Encoding encoding, std::span<const std::byte> panel, size_t columns)
      : encoding_(encoding),
        columns_(columns),
        step_(roundUp(panel.size(), kAlignment)),
        memory_(kPanels * step_) {
    for (size_t i = 0; i < kPanels; ++i) std::ranges::copy(panel, memory_.data() + i * step_);
  }

  double weightsPerSecond() const {
    const size_t rows = kPanelWeights / columns_;
    std::vector<float> input = Random(2).floats(columns_), staged(columns_), output(rows);
    stageInput(encoding_, rowsOf(input, columns_), staged.data());
    const std::clock_t start = std::clock();
    for (size_t i = 0; i < kPanels; ++i) {
      multiplyStaged({encoding_, memory_.data() + i * step_, nullptr, rows, columns_},
                     staged.data(), rowsOf(output, rows));
    }
    return 1.0 * kPanels * kPanelWeights * CLOCKS_PER_SEC / (std::clock() - start);
  }

 private:
  Encoding encoding_;
  size_t columns_, step_;
  Region memory_;
};

// Bell-shaped, with none of the outliers that would slow packing down.
std::vector<std::byte> packedPanel(size_t columns) {
  std::vector<uint16_t> words;
  for (float value : Random(1).floats(kPanelWeights, 0.02f))
    words.push_back(std::bit_cast<uint32_t>(value) >> 16);
  std::vector<std::byte> packed(2 * kPanelWeights);
  packed.resize(packPanel(words, columns, packed).value());
  return packed;
}

void compareAt(size_t columns) {
  Random random(1);
  const Panels fp8(Encoding::fp8,
                   randomMatrix(random, Encoding::fp8, kPanelWeights / columns, columns).bytes,
                   columns);
  const Panels packed(Encoding::packedBf16, packedPanel(columns), columns);
  std::vector<double> rates[2];
  for (size_t run = 0; run < 2 * kRuns; ++run)
    rates[run % 2].push_back((run % 2 ? packed : fp8).weightsPerSecond());
  for (auto& own : rates) std::ranges::sort(own);
  std::printf("%zu columns: FP8 %.1f, packed BF16 %.1f billion weights a second\n", columns,
              rates[0][kRuns / 2] / 1e9, rates[1][kRuns / 2] / 1e9);
}

}  // namespace
}  // namespace tributary

int main() {
  for (size_t columns : {1024, 4096, 8192}) tributary::compareAt(columns);
}
