#pragma once

#include "storage/blob_reader.h"
#include "storage/read_tallies.h"
#include "support/rows.h"
#include "support/thread_pool.h"

namespace tributary {

// A token needs one row of a table of gigabytes, so only the chunks under that row are read.
class Embedding {
 public:
  Embedding(BlobReader& reader, ReadTallies& tallies, const LayerLayout& layer, size_t vocabulary,
            size_t width);

  size_t bufferBytes() const { return buffers_.size(); }
  void lookUp(std::span<const int32_t> tokens, Rows output, ThreadPool& pool);

 private:
  struct Place {
    const Blob* blob;
    Encoding encoding;
    size_t firstChunk, chunks;
    size_t offset;  // within the first chunk
  };

  // Rows of the output whose tokens start in one chunk, and so share a read.
  struct Cluster {
    Place place;
    std::vector<size_t> rows;
  };

  std::vector<Cluster> clustersOf(std::span<const int32_t> tokens) const;
  Place placeOf(size_t token) const;

  BlobReader& reader_;
  ReadTallies& tallies_;
  const LayerLayout& layer_;
  const TensorLayout& tensor_;
  Region buffers_;
};

}  // namespace tributary
