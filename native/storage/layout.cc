#include "storage/layout.h"

#include <algorithm>

#include "kernels/packed_bf16.h"
#include "support/fail.h"
#include "support/region.h"

namespace tributary {
namespace {

constexpr size_t kBlobFields = 2;
constexpr size_t kExtentFields = 5;

bool fits(const ExpertMatrix& matrix, size_t rows, size_t columns, size_t blobBytes) {
  if (matrix.rows != rows || matrix.columns != columns) return false;
  if (matrix.offset + rows * rowBytes(matrix.encoding, columns) > blobBytes) return false;
  if (!isMxfp4(matrix.encoding)) {
    using enum Encoding;
    return matrix.encoding == f32 || matrix.encoding == f16 || matrix.encoding == bf16;
  }
  return columns % kBlockColumns == 0 &&
         matrix.scaleOffset + rows * columns / kBlockColumns <= blobBytes;
}

size_t leastBytes(const PanelLayout& panel, size_t columns) {
  if (panel.encoding == Encoding::packedBf16) return PackedLayout(panel.rows, columns).misses;
  const size_t scales =
      panel.encoding == Encoding::fp8 ? fp8Squares(panel.rows) * fp8Squares(columns) : 0;
  return panel.rows * rowBytes(panel.encoding, columns) + scales;
}

}  // namespace

BlobTable::BlobTable(std::vector<std::string> files, std::span<const uint32_t> blobs,
                     std::span<const uint32_t> checksums, std::span<const uint32_t> extents)
    : files_(std::move(files)), checksums_(checksums.begin(), checksums.end()) {
  std::vector<std::vector<Extent>> byBlob(blobs.size() / kBlobFields);
  for (; extents.size() >= kExtentFields; extents = extents.subspan(kExtentFields)) {
    const size_t blob = extents[0];
    const Extent extent{extents[1], extents[2], extents[3], extents[4] * uint64_t{kAlignment}};
    if (blob >= byBlob.size() || extent.drive >= files_.size() ||
        uint64_t{extent.firstChunk} + extent.chunks > blobs[blob * kBlobFields + 1]) {
      fail("The store's layout has an extent outside blob ", blob, ".");
    }
    byBlob[blob].push_back(extent);
  }
  for (const auto& own : byBlob) extents_.insert(extents_.end(), own.begin(), own.end());

  std::span<const uint32_t> unusedChecksums = checksums_;
  std::span<const Extent> unusedExtents = extents_;
  for (size_t blob = 0; blob < byBlob.size(); ++blob) {
    const size_t chunkBytes = blobs[blob * kBlobFields], chunks = blobs[blob * kBlobFields + 1];
    if (chunkBytes * chunks == 0 || chunkBytes % kAlignment != 0 ||
        chunks > unusedChecksums.size()) {
      fail("The store's layout gives blob ", blob, " impossible chunks.");
    }
    const size_t ownExtents = byBlob[blob].size();
    blobs_.push_back(
        {chunkBytes, unusedChecksums.first(chunks), unusedExtents.first(ownExtents), files_});
    unusedChecksums = unusedChecksums.subspan(chunks);
    unusedExtents = unusedExtents.subspan(ownExtents);
  }
}

const Blob& BlobTable::at(size_t blob) const {
  if (blob >= blobs_.size()) fail("The store's layout has no blob ", blob, ".");
  return blobs_[blob];
}

size_t BlobTable::memoryBytes() const {
  return std::span(checksums_).size_bytes() + std::span(extents_).size_bytes() +
         std::span(blobs_).size_bytes();
}

const TensorLayout& requireTensor(const LayerLayout& layer, const std::string& name, size_t rows,
                                  size_t columns) {
  const auto found = layer.tensors.find(name);
  if (found == layer.tensors.end()) fail("The store has no tensor ", name, ".");
  const TensorLayout& tensor = found->second;
  size_t storedRows = 0;
  for (const PanelLayout& panel : tensor.panels) {
    const size_t bytes = leastBytes(panel, tensor.columns);
    if (panel.rows == 0 || isMxfp4(panel.encoding) || bytes > layer.blobs.at(panel.blob).bytes()) {
      fail("A panel of ", name, " does not fit its blob.");
    }
    storedRows += panel.rows;
  }
  if (storedRows != rows || tensor.columns != columns) {
    fail("The store's ", name, " is ", storedRows, " × ", tensor.columns, ", not ", rows, " × ",
         columns, ".");
  }
  return tensor;
}

const ExpertLayout& requireExperts(const LayerLayout& layer, size_t count, size_t inputWidth,
                                   size_t hiddenWidth) {
  if (!layer.experts || layer.experts->count != count) {
    fail("A layer of the store does not have ", count, " experts.");
  }
  const ExpertLayout& experts = *layer.experts;
  for (size_t expert = 0; expert < count; ++expert) {
    const size_t bytes = layer.blobs.at(experts.firstBlob + expert).bytes();
    if (!fits(experts.gate, hiddenWidth, inputWidth, bytes) ||
        !fits(experts.up, hiddenWidth, inputWidth, bytes) ||
        !fits(experts.down, inputWidth, hiddenWidth, bytes)) {
      fail("The store's experts are not ", hiddenWidth, " × ", inputWidth, ".");
    }
  }
  return experts;
}

}  // namespace tributary
