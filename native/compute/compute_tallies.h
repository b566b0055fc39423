#pragma once

#include "support/clock.h"

namespace tributary {

struct ComputeTallies {
  TimeTally dense, experts, attention;
};

}  // namespace tributary
