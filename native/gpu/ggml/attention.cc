#include "kernels/attention.h"

#include "gpu/ggml/attention_layout.h"
#include "gpu/ggml/sequence_operations.h"

namespace tributary {
namespace {

// ggml wants a sequence's keys, or its values, in one piece. This gathers them in scratch as
// halves: [padded width, key heads, positions], with zeros wherever there is nothing.
const Half* gatherCache(Stream& stream, const Attention& sequence, const AttentionShape& shape,
                        size_t offset, size_t width, size_t padded) {
  const Graph graph(stream);
  const size_t length = sequence.firstPosition + sequence.heads.count;
  const size_t positions = roundUp(length, kPositionBlock), perPosition = shape.keyHeads * padded;
  const auto* cache =
      reinterpret_cast<const Half*>(stream.takeScratch(positions * perPosition * sizeof(Half)));
  const size_t firstCleared = width < padded ? 0 : positions - kPositionBlock;
  stream.inOneTile([&] {
    graph.clear(graph.at(cache + firstCleared * perPosition, GGML_TYPE_F16,
                         {perPosition, positions - firstCleared}));
  });
  for (const PageRun& run : runsOf(sequence.pages, kPageTokens, length, stream.buffers())) {
    stream.inOneTile([&] {
      const Shape entries{width, shape.keyHeads, run.entries, run.pages};
      graph.copy(graph.at(cache + run.firstPage * kPageTokens * perPosition, GGML_TYPE_F16, entries,
                          {1, padded, perPosition, kPageTokens * perPosition}),
                 graph.at(sequence.pages[run.firstPage] + offset, GGML_TYPE_F32, entries,
                          {1, width, shape.entryWidth, run.step}));
    });
  }
  return cache;
}

void fillMask(Half* mask, ThreadPool& pool, size_t firstVisible, size_t firstPosition, size_t rows,
              size_t positions) {
  pool.forEach(rows, [=](size_t row) {
    Half* own = mask + row * positions;
    std::fill(std::fill_n(own, firstPosition + row + 1, 0), own + positions, kMinusInfinity);
    std::fill_n(own, firstVisible, kMinusInfinity);
  });
}

}  // namespace

void attend(Stream& stream, ThreadPool& pool, const Attention& sequence,
            const AttentionShape& shape) {
  const Graph graph(stream);
  const Stream::Scope scope(stream);
  const HeadWidths widths = paddedWidths({shape.keyWidth, shape.valueWidth}, stream.trouble());
  // Latent attention's values are the first columns of its keys.
  const bool valuesInKeys = shape.keyHeads == 1 && shape.valueOffset == 0;
  const Half* keys = gatherCache(stream, sequence, shape, 0, shape.keyWidth, widths.key);
  const Half* values = valuesInKeys ? keys
                                    : gatherCache(stream, sequence, shape, shape.valueOffset,
                                                  shape.valueWidth, widths.value);

  stream.inTiles(sequence.heads.count, [&](size_t first, size_t rows) {
    const size_t positions = roundUp(sequence.firstPosition + first + rows, kPositionBlock);
    const auto cacheAt = [&](const Half* cache, size_t width) {
      return graph.at(cache, GGML_TYPE_F16, {width, positions, shape.keyHeads},
                      {1, shape.keyHeads * width, width});
    };
    const Tensor k = cacheAt(keys, widths.key);
    // Metal sets aside less scratch for values that it knows to be a view of the keys.
    const Tensor v = valuesInKeys
                         ? ggml_view_2d(graph.context(), k, widths.value, positions, k->nb[1], 0)
                         : cacheAt(values, widths.value);
    v->buffer = k->buffer;

    const PerHead heads = PerHead::across(sequence.heads.slice(first, rows), shape.keyWidth);
    const Tensor queries = graph.aligned(graph.widened(graph.of(heads), widths.key));
    const Tensor q =
        graph.part(queries, 0, {widths.key, rows, shape.heads},
                   {1, queries->nb[2] / sizeof(float), queries->nb[1] / sizeof(float)});
    const Staging::Place place = stream.stage(roundUp(rows, kMaskRows) * positions * sizeof(Half));
    const Tensor mask = graph.at(place.device, GGML_TYPE_F16, {positions, rows});

    const Tensor result = ggml_flash_attn_ext(graph.context(), q, k, v, mask, shape.scale, 0, 0);
    ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
    graph.compute(result);
    graph.copy(graph.of(heads.columns(0, shape.valueWidth)),
               graph.part(result, 0, {shape.valueWidth, shape.heads, rows},
                          {1, widths.value, shape.heads * widths.value}));
    // Last, when the tile is known to fit.
    fillMask(reinterpret_cast<Half*>(place.host), pool, sequence.firstVisible,
             sequence.firstPosition + first, rows, positions);
  });
}

}  // namespace tributary
