#include "storage/expert_cache.h"

#include <algorithm>

namespace tributary {
namespace {

// Groups that may be in use at once: a GPU works on one while the next is prepared.
constexpr size_t kGroupsInUse = 3;

size_t mostExperts(std::span<const LayerLayout> layers) {
  size_t most = 0;
  for (const LayerLayout& layer : layers) {
    if (layer.experts) most = std::max(most, layer.experts->count);
  }
  return most;
}

}  // namespace

ExpertCache::ExpertCache(BlobReader& reader, ReadTallies& tallies, Wiring& wiring,
                         std::span<const LayerLayout> layers)
    : reader_(reader),
      tallies_(tallies),
      wiring_(wiring),
      layers_(layers),
      expertsPerLayer_(mostExperts(layers)),
      policy_(layers.size(), expertsPerLayer_) {
  for (const LayerLayout& layer : layers) {
    if (!layer.experts) continue;
    weightsPerExpert_ = 3 * layer.experts->gate.rows * layer.experts->gate.columns;
    for (size_t id = 0; id < layer.experts->count; ++id) {
      expertBytes_ = std::max(expertBytes_, layer.blobs.at(layer.experts->firstBlob + id).bytes());
    }
  }
}

void ExpertCache::setBudget(size_t cacheBytes, size_t bufferBytes) {
  if (expertBytes_ == 0) return;
  dropReads();
  const size_t capacity = cacheBytes / expertBytes_;
  for (size_t key : policy_.resize(capacity)) release(key);
  buffers_.configure(expertBytes_, capacity + std::max<size_t>(1, bufferBytes / expertBytes_));
}

bool ExpertCache::worthGuessing(size_t layer) const {
  for (uint32_t id = 0; id < expertsPerLayer_; ++id) {
    if (!kept_.contains(keyOf(layer, id))) return true;
  }
  return false;
}

void ExpertCache::guess(size_t layer, std::span<const uint32_t> experts) {
  dropReads();
  layer_ = layer;
  for (uint32_t id : experts) {
    if (buffers_.exhausted()) break;
    if (kept_.contains(keyOf(layer, id))) continue;
    fetch(id, Urgency::guessed);
    ++tallies_.guesses;
  }
}

void ExpertCache::request(size_t layer, std::span<const uint32_t> choices, size_t ranks) {
  if (layer != layer_) dropReads();
  layer_ = layer;
  policy_.observe(layer, choices, ranks);
  std::vector<bool> outstanding(expertsPerLayer_);
  for (uint32_t id : choices) outstanding[id] = true;

  for (Fetch& guessed : fetches_) {
    guessed.wanted = outstanding[guessed.id];
    if (!guessed.wanted) {
      reader_.cancel(guessed.read);
      continue;
    }
    reader_.makeNeeded(guessed.read);
    outstanding[guessed.id] = false;
    ++tallies_.guessesUsed;
    ++undelivered_;
  }
  for (uint32_t id = 0; id < outstanding.size(); ++id) {
    if (!outstanding[id]) continue;
    if (const auto kept = kept_.find(keyOf(layer, id)); kept != kept_.end()) {
      wiring_.wire(kept->second);
      hits_.push_back({id, &kept->second});
    } else {
      queued_.push_back(id);
      ++undelivered_;
    }
  }
  tallies_.expertHits += hits_.size();
  startQueued();
}

void ExpertCache::deliver(const ExpertConsumer& consume, size_t groupSize) {
  // Hits go first and come back first, before a newcomer can push one out.
  if (!hits_.empty()) inUse_.push_back({{}, consume(hits_)});
  hits_.clear();
  while (undelivered_ > 0 || !inUse_.empty()) {
    const bool room = inUse_.empty() || (inUse_.front().awaitUse && inUse_.size() < kGroupsInUse);
    if (room && handOverLanded(consume, groupSize)) continue;
    inUse_.empty() ? awaitAnyFetch() : takeBackOldest();
    startQueued();
  }
}

bool ExpertCache::handOverLanded(const ExpertConsumer& consume, size_t groupSize) {
  // A fetch is always in one of the two lists, where `dropReads` finds it.
  Group& group = inUse_.emplace_back();
  std::vector<LoadedExpert> loaded;
  for (auto next = fetches_.begin(); next != fetches_.end() && loaded.size() < groupSize;) {
    const auto fetch = next++;
    if (!fetch->wanted || !reader_.settled(fetch->read)) continue;
    reader_.await(fetch->read);
    loaded.push_back({fetch->id, &fetch->buffer});
    group.fetches.splice(group.fetches.end(), fetches_, fetch);
  }
  if (loaded.empty()) {
    inUse_.pop_back();
    return false;
  }
  undelivered_ -= loaded.size();
  group.awaitUse = consume(loaded);
  return true;
}

void ExpertCache::takeBackOldest() {
  Group& group = inUse_.front();
  if (group.awaitUse) group.awaitUse();
  for (Fetch& fetch : group.fetches) {
    ++tallies_.expertReads;
    tallies_.usefulBytes += blobOf(fetch.id).bytes();
    const size_t key = keyOf(layer_, fetch.id);
    kept_.emplace(key, std::move(fetch.buffer));
    if (const auto dropped = policy_.admit(key)) release(*dropped);
  }
  inUse_.pop_front();
}

void ExpertCache::dropReads() {
  for (Group& group : inUse_) fetches_.splice(fetches_.end(), group.fetches);
  inUse_.clear();
  for (const Fetch& fetch : fetches_) reader_.cancel(fetch.read);
  for (Fetch& fetch : fetches_) {
    fetch.read.reset();
    buffers_.giveBack(std::move(fetch.buffer));
  }
  fetches_.clear();
  hits_.clear();
  queued_.clear();
  undelivered_ = 0;
}

const Blob& ExpertCache::blobOf(uint32_t id) const {
  return layers_[layer_].blobs.at(layers_[layer_].experts->firstBlob + id);
}

void ExpertCache::fetch(uint32_t id, Urgency urgency) {
  fetches_.push_back({id, urgency == Urgency::needed, buffers_.take(), nullptr});
  wiring_.wire(fetches_.back().buffer);
  fetches_.back().read = reader_.start(blobOf(id), fetches_.back().buffer.data(), urgency);
}

// First takes back the buffers of wrong guesses that the drives have let go of.
void ExpertCache::startQueued() {
  std::erase_if(fetches_, [this](Fetch& fetch) {
    if (fetch.wanted || !reader_.settled(fetch.read)) return false;
    buffers_.giveBack(std::move(fetch.buffer));
    return true;
  });
  for (; !queued_.empty() && !buffers_.exhausted(); queued_.pop_front())
    fetch(queued_.front(), Urgency::needed);
}

void ExpertCache::awaitAnyFetch() {
  const ScopedTimer timer(tallies_.expertWait);
  std::vector<const BlobReader::Read*> reads;
  for (const Fetch& fetch : fetches_) reads.push_back(&fetch.read);
  reader_.awaitAnySettled(reads);
}

void ExpertCache::release(size_t key) { buffers_.giveBack(std::move(kept_.extract(key).mapped())); }

}  // namespace tributary
