#pragma once

#include <list>
#include <unordered_map>

#include "storage/blob_reader.h"
#include "storage/buffer_pool.h"
#include "storage/cache_policy.h"
#include "storage/read_tallies.h"
#include "storage/wiring.h"

namespace tributary {

struct LoadedExpert {
  uint32_t id;
  const Region* memory;
};

// Starts work on some experts. If the work goes on afterwards, it returns a wait for their memory.
using ExpertConsumer = std::function<std::function<void()>(std::span<const LoadedExpert>)>;

// Brings each expert that a layer chose into memory once, within a fixed number of buffers, and
// keeps the most promising between steps. For each layer: `guess` if wanted, `request`, `deliver`.
class ExpertCache {
 public:
  ExpertCache(BlobReader& reader, ReadTallies& tallies, Wiring& wiring,
              std::span<const LayerLayout> layers);

  size_t expertBytes() const { return expertBytes_; }
  size_t weightsPerExpert() const { return weightsPerExpert_; }
  void setBudget(size_t cacheBytes, size_t bufferBytes);

  // False when the layer's experts are all in memory.
  bool worthGuessing(size_t layer) const;
  // Reads these, likeliest first, while the drives have nothing better to do.
  void guess(size_t layer, std::span<const uint32_t> experts);
  // The same for all its experts, by how often they were chosen before.
  void guessAll(size_t layer) { guess(layer, policy_.likeliest(layer)); }

  // Starts reading what the router chose: `ranks` ids for each row, best first.
  void request(size_t layer, std::span<const uint32_t> choices, size_t ranks);
  // Hands over every requested expert once: those in memory together, and the others in groups of
  // at most `groupSize`, as they land.
  void deliver(const ExpertConsumer& consume, size_t groupSize);

  // Ends all reads, after a step that failed or was stopped. No work may still be using an expert.
  void dropReads();

 private:
  struct Fetch {
    uint32_t id;
    bool wanted;
    Region buffer;
    BlobReader::Read read;  // last, so that it ends before the buffer is unmapped
  };

  // Experts that have been handed over.
  struct Group {
    std::list<Fetch> fetches;
    std::function<void()> awaitUse = {};
  };

  size_t keyOf(size_t layer, uint32_t id) const { return layer * expertsPerLayer_ + id; }
  const Blob& blobOf(uint32_t id) const;
  void fetch(uint32_t id, Urgency urgency);
  void startQueued();
  void awaitAnyFetch();
  bool handOverLanded(const ExpertConsumer& consume, size_t groupSize);
  void takeBackOldest();
  void release(size_t key);

  BlobReader& reader_;
  ReadTallies& tallies_;
  Wiring& wiring_;
  std::span<const LayerLayout> layers_;
  size_t expertsPerLayer_;
  size_t expertBytes_ = 0, weightsPerExpert_ = 0;
  CachePolicy policy_;
  BufferPool buffers_{tallies_.expertMemory};
  std::unordered_map<size_t, Region> kept_;

  size_t layer_ = 0;
  std::vector<LoadedExpert> hits_;
  std::deque<uint32_t> queued_;
  size_t undelivered_ = 0;
  std::list<Fetch> fetches_;
  std::deque<Group> inUse_;
};

}  // namespace tributary
