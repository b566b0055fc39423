#include <gtest/gtest.h>

#include "gpu/check/comparison.h"
#include "gpu/testing/backends.h"

namespace tributary {
namespace {

struct SparseCase {
  const char* name;
  // Heads, key and value widths, no scale, tokens an entry, chosen, the indexer's sizes, window.
  SparseShape shape;
  size_t firstPosition, rows;
  bool withSinks;
};

const SparseCase kSparseCases[] = {
    {"from the first token on", {6, 44, 44, 0, 4, 5, 7, 20, 9}, 0, 300, true},
    {"a window that is not yet full", {3, 32, 32, 0, 2, 3, 2, 16, 40}, 5, 50, true},
    {"one row, with ggml's indexer", {24, 64, 64, 0, 4, 70, 64, 128, 16}, 1500, 1, true},
    {"no window, and narrower values", {5, 150, 100, 0, 1, 64, 32, 128, 0}, 50, 30, false},
};

TEST(SparseAttention, ChoosesAndAttendsAsTheCpuDoes) {
  for (const std::string& backend : testedBackends()) {
    for (const auto& [name, shape, firstPosition, rows, withSinks] : kSparseCases) {
      const double error =
          compareSparseAttention(shape, firstPosition, rows, withSinks, testGpu(backend));
      EXPECT_GT(error, 0) << backend << ", " << name;
      EXPECT_LT(error, 3e-3) << backend << ", " << name;
    }
  }
}

}  // namespace
}  // namespace tributary
