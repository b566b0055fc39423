#include "gpu/ggml/expert_runner.h"

#include "gpu/ggml/convert.h"
#include "gpu/ggml/product.h"
#include "gpu/ggml/row_operations.h"

namespace tributary {
namespace {

size_t bytesOf(const MatrixView& matrix) {
  return matrix.rows * ggml_row_size(nativeType(matrix.encoding), matrix.columns);
}

size_t placeBytes(const MatrixView& matrix) {
  return roundUp(bytesOf(matrix), Staging::kPlaceAlignment);
}

size_t placeBytes(const FeedForward& network) {
  return placeBytes(network.gate) + placeBytes(network.up) + placeBytes(network.down);
}

}  // namespace

// The networks of one list are alike.
void ExpertRunner::run(std::span<const FeedForward> networks, const Activation& activation) {
  while (!networks.empty()) {
    const FeedForward& like = networks.front();
    const bool inPlace = readsInPlace(like);
    const size_t room = inPlace ? networks.size() : stream_.stagingRoom(placeBytes(like));
    std::vector<Placed> placed;
    for (const FeedForward& network : networks.first(std::min(room, networks.size()))) {
      if (inPlace) stream_.buffers().share(*network.memory);
      placed.push_back(
          inPlace ? Placed{network.gate.data, network.up.data, network.down.data, network.rows}
                  : stage(network));
    }
    compute(placed, like, activation);
    networks = networks.subspan(placed.size());
  }
}

// ggml can't copy a quantized matrix to an aligned address, as it can the others.
bool ExpertRunner::readsInPlace(const FeedForward& network) const {
  const size_t alignment = ggml_backend_buft_get_alignment(stream_.backend().bufferType());
  const auto readable = [=](const MatrixView& matrix) {
    return !isMxfp4(matrix.encoding) || (matrix.encoding == Encoding::mxfp4Blocks &&
                                         reinterpret_cast<uintptr_t>(matrix.data) % alignment == 0);
  };
  return stream_.backend().sharesMemory() && readable(network.gate) && readable(network.up) &&
         readable(network.down);
}

ExpertRunner::Placed ExpertRunner::stage(const FeedForward& network) {
  const bool shared = stream_.backend().sharesMemory();
  Staging::Place next = stream_.takePlace(placeBytes(network));
  const auto place = [&](const MatrixView& matrix) {
    const size_t bytes = bytesOf(matrix), step = placeBytes(matrix);
    const Staging::Place own = std::exchange(next, {next.host + step, next.device + step});
    if (shared || matrix.encoding == Encoding::mxfp4) {
      pool_.forEach(matrix.rows, [&](size_t row) {
        convertRow(matrix, row, GGML_TYPE_MXFP4, own.host + row * (bytes / matrix.rows));
      });
      tallies_.copiedExpertBytes += bytes;
      if (!shared) stream_.upload(own.host, own.device, bytes);
    } else {
      if (!stream_.buffers().share(*network.memory)) tallies_.copiedExpertBytes += bytes;
      stream_.upload(matrix.data, own.device, bytes);
    }
    return own.device;
  };
  return {place(network.gate), place(network.up), place(network.down), network.rows};
}

// A tile is a range of all the networks' rows laid end to end, which share one activation.
void ExpertRunner::compute(std::span<const Placed> networks, const FeedForward& like,
                           const Activation& activation) {
  const size_t width = like.gate.rows;
  size_t total = 0;
  for (const Placed& network : networks) total += network.rows.count;
  stream_.inTiles(total, [&](size_t first, size_t count) {
    const auto forEachPart = [&](const auto& visit) {
      size_t start = 0;
      for (const Placed& network : networks) {
        const size_t from = std::max(start, first);
        const size_t to = std::min(start + network.rows.count, first + count);
        if (from < to) {
          const auto partOf = [&](Tensor all) {
            return graph_.part(all, (from - first) * width, {width, to - from});
          };
          visit(network, graph_.of(network.rows.slice(from - start, to - from)), partOf);
        }
        start += network.rows.count;
      }
    };
    const Tensor gates = graph_.temporary(GGML_TYPE_F32, {width, count});
    const Tensor ups = graph_.temporary(GGML_TYPE_F32, {width, count});
    forEachPart([&](const Placed& network, Tensor rows, const auto& partOf) {
      multiply(network.gate, like.gate, rows, partOf(gates));
      multiply(network.up, like.up, rows, partOf(ups));
    });
    graph_.update(activationOf(graph_, gates, ups, activation));
    forEachPart([&](const Placed& network, Tensor rows, const auto& partOf) {
      multiply(network.down, like.down, partOf(gates), rows);
    });
  });
}

void ExpertRunner::multiply(const std::byte* address, const MatrixView& like, Tensor input,
                            Tensor output) {
  const Stream::Scope scope(stream_);
  Tensor weights = graph_.at(address, nativeType(like.encoding), {like.columns, like.rows});
  // Beside BF16 weights, ggml would round the rows to BF16 too.
  if (weights->type == GGML_TYPE_BF16) {
    const Tensor wide = graph_.temporary(GGML_TYPE_F32, Shape(weights));
    graph_.copy(wide, weights);
    weights = wide;
  }
  graph_.computeInto(output, productOf(graph_, weights, input));
}

}  // namespace tributary
