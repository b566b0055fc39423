#include "models/batch.h"

namespace tributary {

std::vector<size_t> Batch::positions() const {
  std::vector<size_t> all;
  for (const Span& span : spans) {
    for (size_t row = 0; row < span.rows; ++row) all.push_back(span.sequence->length() + row);
  }
  return all;
}

std::vector<int32_t> Batch::tokens() const {
  std::vector<int32_t> all;
  for (const Span& span : spans) all.insert(all.end(), span.tokens.begin(), span.tokens.end());
  return all;
}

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
  std::vector<Attention> attentions;
  for (const Span& span : spans) {
    const Sequence& sequence = *span.sequence;
    sequence.pages().write(device, cachedLayer, sequence.length(), span.of(entries));
    attentions.push_back(
        {sequence.pages().ofLayer(cachedLayer, entries.width), sequence.length(), span.of(heads)});
  }
  return attentions;
}

}  // namespace tributary
