#include "gpu/contest.h"

#include <gtest/gtest.h>

namespace tributary {
namespace {

// How many of 1,000 steps go each way. The first one also touches fresh memory.
std::vector<size_t> turnsAt(const std::vector<double>& paces, const std::vector<double>& limits) {
  Contest contest(limits);
  std::vector<size_t> turns(paces.size());
  for (size_t i = 0; i < 1000; ++i) {
    const size_t way = contest.next();
    contest.record(way, i == 0 ? 1e6 : paces[way]);
    ++turns[way];
  }
  return turns;
}

TEST(Contest, NeverTriesAWayThatCannotWin) {
  EXPECT_EQ(turnsAt({0.5, 2}, {0, 1}), (std::vector<size_t>{1000, 0}));
}

TEST(Contest, SettlesOnTheFastestWayAndGivesTheOthersRareRematches) {
  EXPECT_EQ(turnsAt({2, 3}, {0, 1}), (std::vector<size_t>{995, 5}));
  EXPECT_EQ(turnsAt({3, 2}, {0, 1}), (std::vector<size_t>{5, 995}));
  EXPECT_EQ(turnsAt({4, 2, 3}, {0, 1, 1}), (std::vector<size_t>{3, 993, 4}));
}

}  // namespace
}  // namespace tributary
