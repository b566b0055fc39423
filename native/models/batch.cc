#include "models/batch.h"

#include <algorithm>

#include "kernels/attention.h"

namespace tributary {

void Batch::remove(Device& device, size_t span) {
  const size_t first = spans[span].firstRow, rows = spans[span].rows;
  residual.count -= rows;
  const size_t after = residual.count - first;
  device.copy(residual.slice(first, after), residual.slice(first + rows, after));
  spans.erase(spans.begin() + span);
  for (; span < spans.size(); ++span) spans[span].firstRow -= rows;
}

std::vector<Attention> Batch::cacheEntries(Device& device, size_t cachedLayer, Rows entries,
                                           Rows heads) const {
  const size_t layerOffset = cachedLayer * kPageTokens * entries.width;
  std::vector<Attention> attentions;
  for (const Span& span : spans) {
    const Sequence& sequence = *span.sequence;
    for (size_t row = 0, count = 0; row < span.rows; row += count) {
      const size_t position = sequence.length() + row, inPage = position % kPageTokens;
      const Rows page{sequence.page(position / kPageTokens) + layerOffset, kPageTokens,
                      entries.width, entries.width};
      count = std::min(kPageTokens - inPage, span.rows - row);
      device.copy(page.slice(inPage, count), span.of(entries).slice(row, count));
    }
    attentions.push_back({{}, sequence.length(), span.of(heads)});
    for (size_t page = 0; page < sequence.pageCount(); ++page) {
      attentions.back().pages.push_back(sequence.page(page) + layerOffset);
    }
  }
  return attentions;
}

}  // namespace tributary
