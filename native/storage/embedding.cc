#include "storage/embedding.h"

#include <map>

#include "kernels/matmul.h"
#include "support/fail.h"

namespace tributary {
namespace {

constexpr size_t kReadsInFlight = 8;

}  // namespace

Embedding::Embedding(BlobReader& reader, ReadTallies& tallies, const LayerLayout& layer,
                     size_t vocabulary, size_t width)
    : reader_(reader),
      tallies_(tallies),
      layer_(layer),
      tensor_(requireTensor(layer, "embed_tokens.weight", vocabulary, width)) {
  size_t largest = 0;
  for (const PanelLayout& panel : tensor_.panels) {
    if (panel.encoding == Encoding::packedBf16) fail("The store's embedding must not be packed.");
    const size_t chunkBytes = layer.blobs.at(panel.blob).chunkBytes;
    largest = std::max(largest, roundUp(rowBytes(panel.encoding, width), chunkBytes) + chunkBytes);
  }
  buffers_ = Region(kReadsInFlight * largest, &tallies.trunkMemory);
}

Embedding::Place Embedding::placeOf(size_t token) const {
  auto panel = tensor_.panels.begin();
  for (; token >= panel->rows; ++panel) token -= panel->rows;
  const Blob& blob = layer_.blobs.at(panel->blob);
  const size_t length = rowBytes(panel->encoding, tensor_.columns);
  const size_t offset = token * length % blob.chunkBytes;
  return {&blob, panel->encoding, token * length / blob.chunkBytes,
          divideUp(offset + length, blob.chunkBytes), offset};
}

std::vector<Embedding::Cluster> Embedding::clustersOf(std::span<const int32_t> tokens) const {
  std::vector<Cluster> clusters;
  std::map<std::pair<const Blob*, size_t>, size_t> byChunk;
  for (size_t row = 0; row < tokens.size(); ++row) {
    const Place place = placeOf(tokens[row]);
    const auto [found, isNew] =
        byChunk.try_emplace({place.blob, place.firstChunk}, clusters.size());
    if (isNew) clusters.push_back({place, {}});
    Cluster& cluster = clusters[found->second];
    cluster.place.chunks = std::max(cluster.place.chunks, place.chunks);
    cluster.rows.push_back(row);
  }
  return clusters;
}

void Embedding::lookUp(std::span<const int32_t> tokens, Rows output, ThreadPool& pool) {
  const ScopedTimer timer(tallies_.trunkWait);
  const auto bufferOf = [this](size_t cluster) {
    return buffers_.data() + cluster % kReadsInFlight * (buffers_.size() / kReadsInFlight);
  };
  const std::vector<Cluster> clusters = clustersOf(tokens);
  std::deque<BlobReader::Read> reads;
  for (size_t index = 0, started = 0; index < clusters.size(); ++index, reads.pop_front()) {
    for (; started < std::min(clusters.size(), index + kReadsInFlight); ++started) {
      const Place& place = clusters[started].place;
      reads.push_back(reader_.start(*place.blob, place.firstChunk, place.chunks, bufferOf(started),
                                    Urgency::needed));
    }
    reader_.await(reads.front());
    const Cluster& cluster = clusters[index];
    tallies_.usefulBytes += cluster.place.chunks * cluster.place.blob->chunkBytes;
    pool.forEach(cluster.rows.size(), [&](size_t member) {
      const size_t row = cluster.rows[member];
      const std::byte* stored = bufferOf(index) + placeOf(tokens[row]).offset;
      decodeRow({cluster.place.encoding, stored, nullptr, 1, output.width}, 0, output[row]);
    });
  }
}

}  // namespace tributary
