#pragma once

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

namespace tributary {

// Which of several ways is fastest at steps of one size. Paces are in seconds per row.
class Contest {
 public:
  // For each way, the best pace that it could have. It gets no turn while another beats that, since
  // at such a size one turn could take minutes.
  explicit Contest(const std::vector<double>& limits) {
    for (double limit : limits) sides_.push_back({limit});
  }

  size_t next() const {
    const auto leader = std::ranges::min_element(sides_, {}, &Side::pace);
    std::vector<size_t> rivals;
    for (size_t index = 0; index < sides_.size(); ++index) {
      const Side& side = sides_[index];
      if (side.limit > leader->pace()) continue;
      if (side.turns < kTrialTurns) return index;
      if (&side != &*leader) rivals.push_back(index);
    }
    if (rivals.empty() || turns_ % kTurnsPerRematch != 0) return leader - sides_.begin();
    return rivals[turns_ / kTurnsPerRematch % rivals.size()];
  }

  void record(size_t way, double pace) {
    Side& side = sides_[way];
    side.earlierPace = std::exchange(side.latestPace, pace);
    ++side.turns;
    ++turns_;
  }

 private:
  // A first turn may move a sequence or touch fresh memory.
  static constexpr size_t kTrialTurns = 2;
  // A loser's trial may have come at a busy moment.
  static constexpr size_t kTurnsPerRematch = 256;
  static constexpr double kUntried = std::numeric_limits<double>::infinity();

  // Only recent turns count, as steps slow down when their contexts grow.
  struct Side {
    double limit;
    size_t turns = 0;
    double latestPace = kUntried, earlierPace = kUntried;

    double pace() const { return std::min(latestPace, earlierPace); }
  };

  std::vector<Side> sides_;
  size_t turns_ = 0;
};

}  // namespace tributary
