#pragma once

// Where a model's bytes are. app/addon/layout.ts describes each field; app/store owns the format.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/matrix.h"

namespace tributary {

inline constexpr size_t kMaxDrives = 64;

struct DriveLocation {
  std::string folder;
  std::string marker;
  double bytesPerSecond;
};

struct Extent {
  uint32_t drive;
  uint32_t firstChunk;
  uint32_t chunks;
  uint64_t fileOffset;

  bool holds(size_t chunk) const { return chunk >= firstChunk && chunk - firstChunk < chunks; }
};

// A panel or an expert. It points into its layer's BlobTable.
struct Blob {
  size_t chunkBytes;
  std::span<const uint32_t> checksums;
  std::span<const Extent> extents;
  std::span<const std::string> files;

  size_t chunks() const { return checksums.size(); }
  size_t bytes() const { return chunks() * chunkBytes; }
};

class BlobTable {
 public:
  // Takes the flat tables of a LayerLayout, and throws if they contradict each other.
  BlobTable(std::vector<std::string> files, std::span<const uint32_t> blobs,
            std::span<const uint32_t> checksums, std::span<const uint32_t> extents);
  BlobTable(BlobTable&&) = default;

  const Blob& at(size_t blob) const;
  size_t drives() const { return files_.size(); }
  size_t memoryBytes() const;

 private:
  std::vector<std::string> files_;
  std::vector<uint32_t> checksums_;
  std::vector<Extent> extents_;
  std::vector<Blob> blobs_;
};

struct PanelLayout {
  size_t blob;
  size_t rows;
  Encoding encoding;
};

struct TensorLayout {
  size_t columns;
  std::vector<PanelLayout> panels;
};

struct ExpertMatrix {
  Encoding encoding;
  size_t rows, columns;
  size_t offset, scaleOffset;

  MatrixView view(const std::byte* expert) const {
    return {encoding, expert + offset, expert + scaleOffset, rows, columns};
  }
};

struct ExpertLayout {
  size_t firstBlob, count;
  ExpertMatrix gate, up, down;
};

struct LayerLayout {
  BlobTable blobs;
  std::map<std::string, TensorLayout> tensors;
  std::optional<ExpertLayout> experts;
};

// These throw unless the layer has such weights, each within its blob.
const TensorLayout& requireTensor(const LayerLayout& layer, const std::string& name, size_t rows,
                                  size_t columns);
const ExpertLayout& requireExperts(const LayerLayout& layer, size_t count, size_t inputWidth,
                                   size_t hiddenWidth);

}  // namespace tributary
