#include "storage/cache_policy.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tributary {
namespace {

// Chosen by replaying routes: see docs/performance.md.
constexpr float kRecentKept = 0.25f;
constexpr float kHabitKept = 0.95f;
constexpr float kHabitWeight = 0.02f;

// In real K3 routes the next token reuses rank 1 two times in three, and rank 16 one time in five.
float reuseChance(size_t rank, size_t ranks) { return 0.67f / (1 + 2.5f * rank / ranks); }

}  // namespace

CachePolicy::CachePolicy(size_t layers, size_t expertsPerLayer)
    : expertsPerLayer_(expertsPerLayer), usage_(layers * expertsPerLayer) {}

void CachePolicy::observe(size_t layer, std::span<const uint32_t> choices, size_t ranks) {
  const auto experts = std::span(usage_).subspan(layer * expertsPerLayer_, expertsPerLayer_);
  for (Usage& usage : experts) {
    usage.recent *= kRecentKept;
    usage.habit *= kHabitKept;
  }
  const float rowShare = static_cast<float>(ranks) / choices.size();
  for (size_t i = 0; i < choices.size(); ++i) {
    experts[choices[i]].recent += rowShare * reuseChance(i % ranks, ranks);
    experts[choices[i]].habit += rowShare * kHabitWeight;
  }
}

std::optional<size_t> CachePolicy::admit(size_t expert) {
  if (kept_.size() < capacity_) {
    kept_.push_back(expert);
    return std::nullopt;
  }
  const auto least =
      std::ranges::min_element(kept_, {}, [this](size_t kept) { return worth(kept); });
  if (least == kept_.end() || worth(*least) >= worth(expert)) return expert;
  return std::exchange(*least, expert);
}

std::vector<uint32_t> CachePolicy::likeliest(size_t layer) const {
  std::vector<uint32_t> ids(expertsPerLayer_);
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(
      ids, {}, [&](uint32_t id) { return std::pair(-worth(layer * expertsPerLayer_ + id), id); });
  return ids;
}

std::vector<size_t> CachePolicy::resize(size_t capacity) {
  capacity_ = capacity;
  if (kept_.size() <= capacity) return {};
  std::ranges::sort(kept_, std::greater(), [this](size_t expert) { return worth(expert); });
  std::vector<size_t> dropped(kept_.begin() + capacity, kept_.end());
  kept_.resize(capacity);
  return dropped;
}

}  // namespace tributary
