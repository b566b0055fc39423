#include <numeric>

#include "gpu/ggml/indexer.h"
#include "gpu/ggml/sequence_operations.h"
#include "kernels/vector.h"

namespace tributary {
namespace {

// A tile's rows share their windows' keys, and each masks those of the others.
constexpr size_t kMostWindowRows = 256;
// A row's own list of keys is a whole number of any kernel's blocks.
constexpr size_t kListBlock = 64;

SparseAttention rowsOf(const SparseAttention& all, size_t first, size_t count) {
  const auto own = [&](Rows rows) { return rows.count > 0 ? rows.slice(first, count) : rows; };
  return {.firstPosition = all.firstPosition + first,
          .heads = own(all.heads),
          .indexQueries = own(all.indexQueries),
          .indexWeights = own(all.indexWeights),
          .recent = all.recent};
}

// Gathers entries in scratch as halves, with zeros wherever there is nothing up to `room`.
const Half* gatherEntries(Stream& stream, const CachedEntries& entries, size_t count, size_t room,
                          size_t width, size_t padded) {
  const Graph graph(stream);
  const auto* halves =
      reinterpret_cast<const Half*>(stream.takeScratch(room * padded * sizeof(Half)));
  const size_t firstCleared = width < padded ? 0 : count / kListBlock * kListBlock;
  if (firstCleared < room) {
    stream.inOneTile([&] {
      graph.clear(
          graph.at(halves + firstCleared * padded, GGML_TYPE_F16, {padded, room - firstCleared}));
    });
  }
  const size_t perPiece = entries.perPiece;
  for (const PageRun& run : runsOf(entries.pieces, perPiece, count, stream.buffers())) {
    stream.inOneTile([&] {
      const Shape shape{width, run.entries, run.pages};
      graph.copy(graph.at(halves + run.firstPage * perPiece * padded, GGML_TYPE_F16, shape,
                          {1, padded, perPiece * padded}),
                 graph.at(entries.pieces[run.firstPage], GGML_TYPE_F32, shape,
                          {1, entries.stride, run.step}));
    });
  }
  return halves;
}

// Some rows of a sequence, of which all choose or none does. Their keys are gathered in one piece:
// the entries, then room for one tile's windows, and then zeros.
class SparseRows {
 public:
  SparseRows(Stream& stream, const SparseAttention& sequence, size_t first, size_t count,
             const SparseShape& shape)
      : stream_(stream),
        scope_(stream),
        graph_(stream),
        shape_(shape),
        rows_(rowsOf(sequence, first, count)),
        widths_(paddedWidths({shape.keyWidth, shape.valueWidth}, stream.trouble())),
        entries_(shape.entriesAt(rows_.firstPosition + count - 1)),
        zeroKey_(entries_ +
                 (shape.window > 0 ? shape.window - 1 + std::min(count, kMostWindowRows) : 0)),
        room_(roundUp(zeroKey_ + 1, kPositionBlock)),
        keys_(
            gatherEntries(stream, sequence.entries, entries_, room_, shape.keyWidth, widths_.key)) {
    if (!shape.choosesAt(rows_.firstPosition)) return;
    indexKeys_ =
        gatherEntries(stream, sequence.indexKeys, entries_, roundUp(entries_, kScoredTogether),
                      shape.indexWidth, shape.indexWidth);
  }

  void attend() const {
    for (size_t start = 0; start < rows_.heads.count; start += kMostWindowRows) {
      const size_t most = std::min(kMostWindowRows, rows_.heads.count - start);
      stream_.inTiles(most, [&](size_t first, size_t count) {
        const SparseAttention tile = rowsOf(rows_, start + first, count);
        gatherWindows(tile);
        indexKeys_ ? attendToChosen(tile) : attendToAll(tile);
      });
    }
  }

 private:
  // The places of the keys in the window of a tile's row.
  std::pair<size_t, size_t> windowOf(const SparseAttention& tile, size_t row) const {
    const size_t position = tile.firstPosition + row, start = shape_.windowStartAt(position);
    if (shape_.window == 0) return {0, 0};
    return {entries_ + start - shape_.windowStartAt(tile.firstPosition), position + 1 - start};
  }

  void gatherWindows(const SparseAttention& tile) const {
    if (shape_.window == 0) return;
    size_t place = entries_;
    for (const Rows& piece : tile.recent.between(shape_.windowStartAt(tile.firstPosition),
                                                 tile.firstPosition + tile.heads.count)) {
      graph_.copy(graph_.at(keys_ + place * widths_.key, GGML_TYPE_F16, {piece.width, piece.count},
                            {1, widths_.key}),
                  graph_.of(piece));
      place += piece.count;
    }
  }

  // [padded width, heads, rows]
  Tensor queriesOf(const SparseAttention& tile) const {
    const Tensor own = graph_.of(PerHead::across(tile.heads, shape_.keyWidth));
    return graph_.packed(graph_.widened(own, widths_.key));
  }

  void finish(const SparseAttention& tile, Tensor q, Tensor k, Tensor mask, Tensor sinks) const {
    const Tensor v = ggml_view_4d(graph_.context(), k, widths_.value, k->ne[1], 1, k->ne[3],
                                  k->nb[1], k->nb[2], k->nb[3], 0);
    v->buffer = k->buffer;
    const Tensor result = ggml_flash_attn_ext(graph_.context(), q, k, v, mask, shape_.scale, 0, 0);
    ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
    ggml_flash_attn_ext_add_sinks(result, sinks);
    graph_.compute(result);
    const PerHead heads = PerHead::across(tile.heads, shape_.keyWidth);
    graph_.copy(graph_.of(heads.columns(0, shape_.valueWidth)),
                graph_.part(result, 0, {shape_.valueWidth, shape_.heads, tile.heads.count},
                            {1, widths_.value, shape_.heads * widths_.value}));
  }

  // All rows go through the same keys, and a mask says which each sees.
  void attendToAll(const SparseAttention& tile) const {
    const size_t rows = tile.heads.count, width = widths_.key;
    const Tensor q = graph_.part(queriesOf(tile), 0, {width, rows, shape_.heads},
                                 {1, shape_.heads * width, width});
    const size_t seen =
        shape_.window > 0 ? zeroKey_ : shape_.entriesAt(tile.firstPosition + rows - 1);
    const size_t count = roundUp(seen, kPositionBlock);
    const Staging::Place place = stream_.stage(roundUp(rows, kMaskRows) * count * sizeof(Half));
    finish(tile, q, graph_.at(keys_, GGML_TYPE_F16, {width, count}),
           graph_.at(place.device, GGML_TYPE_F16, {count, rows}),
           shape_.sinks.empty() ? nullptr : graph_.input(shape_.sinks));
    // Last, when the tile is known to fit.
    for (size_t row = 0; row < rows; ++row) {
      Half* mask = reinterpret_cast<Half*>(place.host) + row * count;
      const auto [first, recent] = windowOf(tile, row);
      std::fill(std::fill_n(mask, shape_.entriesAt(tile.firstPosition + row), 0), mask + count,
                kMinusInfinity);
      std::fill_n(mask + first, recent, 0);
    }
  }

  // Each row gets a copy of its own keys. To ggml it is a sequence whose queries are its heads, so
  // a sink is a key of zeros with its score in the mask.
  void attendToChosen(const SparseAttention& tile) const {
    const size_t rows = tile.heads.count, width = widths_.key, heads = shape_.heads;
    const size_t sinkPlace = shape_.chosen + shape_.window;
    const size_t count = roundUp(sinkPlace + !shape_.sinks.empty(), kListBlock);
    std::vector<int32_t> lists(rows * count, zeroKey_);
    for (size_t row = 0; row < rows; ++row) {
      const auto [first, recent] = windowOf(tile, row);
      int32_t* window = lists.data() + row * count + shape_.chosen;
      std::iota(window, window + recent, first);
    }
    // Two halves travel as one integer, since ggml would widen them.
    const std::byte* own = stream_.takeScratch(rows * count * width * sizeof(Half));
    {
      const Stream::Scope scope(stream_);
      const Tensor picks = graph_.input(lists.data(), GGML_TYPE_I32, lists.size());
      graph_.copy(graph_.part(picks, 0, {shape_.chosen, rows}, {1, count}),
                  chooseEntries(graph_, indexKeys_, tile, shape_));
      const Tensor all = graph_.at(keys_, GGML_TYPE_I32, {width / 2, room_});
      graph_.computeInto(graph_.at(own, GGML_TYPE_I32, {width / 2, lists.size()}),
                         ggml_get_rows(graph_.context(), all, picks));
    }

    // Rows whose windows are full all have the same mask.
    const size_t masks = windowOf(tile, 0).second == shape_.window ? 1 : rows;
    const Staging::Place place = stream_.stage((masks * heads + kMaskRows) * count * sizeof(Half));
    finish(tile, graph_.part(queriesOf(tile), 0, {width, heads, 1, rows}),
           graph_.at(own, GGML_TYPE_F16, {width, count, 1, rows}),
           graph_.at(place.device, GGML_TYPE_F16, {count, heads, 1, masks}), nullptr);
    for (size_t line = 0; line < masks * heads; ++line) {
      Half* mask = reinterpret_cast<Half*>(place.host) + line * count;
      const size_t seen = shape_.chosen + windowOf(tile, line / heads).second;
      std::fill(std::fill_n(mask, seen, 0), mask + count, kMinusInfinity);
      if (!shape_.sinks.empty()) mask[sinkPlace] = toHalf(shape_.sinks[line % heads]);
    }
  }

  Stream& stream_;
  const Stream::Scope scope_;
  const Graph graph_;
  const SparseShape& shape_;
  const SparseAttention rows_;
  const HeadWidths widths_;
  const size_t entries_, zeroKey_, room_;
  const Half* const keys_;
  const Half* indexKeys_ = nullptr;
};

}  // namespace

void attendSparse(Stream& stream, const SparseAttention& sequence, const SparseShape& shape) {
  const size_t rows = sequence.heads.count;
  size_t seeingAll = 0;
  while (seeingAll < rows && !shape.choosesAt(sequence.firstPosition + seeingAll)) ++seeingAll;
  if (seeingAll > 0) SparseRows(stream, sequence, 0, seeingAll, shape).attend();
  if (seeingAll < rows) SparseRows(stream, sequence, seeingAll, rows - seeingAll, shape).attend();
}

}  // namespace tributary
