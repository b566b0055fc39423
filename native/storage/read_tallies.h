#pragma once

#include "support/clock.h"
#include "support/region.h"

namespace tributary {

// What the trunk and the expert cache count; app/addon/index.ts describes each.
struct ReadTallies {
  std::atomic<size_t> expertHits = 0, expertReads = 0;
  std::atomic<size_t> guesses = 0, guessesUsed = 0;
  std::atomic<size_t> usefulBytes = 0;
  TimeTally expertWait, trunkWait;
  MemoryTally trunkMemory = 0, expertMemory = 0;
};

}  // namespace tributary
