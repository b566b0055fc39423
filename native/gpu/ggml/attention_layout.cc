#include "gpu/ggml/attention_layout.h"

namespace tributary {
namespace {

// Metal has kernels for these alone, and aborts on other pairs although it says that it has them.
constexpr HeadWidths kKernelWidths[] = {{32, 32},   {40, 40},   {48, 48},   {64, 64},   {72, 72},
                                        {80, 80},   {96, 96},   {112, 112}, {128, 128}, {192, 128},
                                        {192, 192}, {256, 256}, {320, 256}, {512, 512}, {576, 512}};

}  // namespace

HeadWidths paddedWidths(HeadWidths widths, Trouble& trouble) {
  for (const HeadWidths& kernel : kKernelWidths) {
    if (kernel.key >= widths.key && kernel.value >= widths.value) return kernel;
  }
  trouble.refuse(concatenate("The GPU has no attention for heads of ", widths.key, "."));
}

std::vector<PageRun> runsOf(std::span<const float* const> pages, size_t perPage, size_t entries,
                            const Buffers& buffers) {
  std::vector<PageRun> runs;
  for (size_t page = 0; page < entries / perPage; ++page) {
    if (page > 0 && buffers.inOneBuffer(pages[page - 1], pages[page])) {
      PageRun& run = runs.back();
      const ptrdiff_t step = pages[page] - pages[page - 1];
      if (step > 0 && (run.pages == 1 || static_cast<size_t>(step) == run.step)) {
        run.step = step;
        ++run.pages;
        continue;
      }
    }
    runs.push_back({page, 1, 0, perPage});
  }
  if (entries % perPage > 0) runs.push_back({entries / perPage, 1, 0, entries % perPage});
  return runs;
}

}  // namespace tributary
