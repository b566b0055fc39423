#pragma once

#include <string>

#include "support/fail.h"

namespace tributary {

// Why the module threw. The engine asks afterwards, as an exception's type may not be recognised
// across libraries.
struct Trouble {
  [[noreturn]] void breakDown(const std::string& reason) { fail(failure = reason); }
  [[noreturn]] void refuse(const std::string& reason) { fail(refusal = reason); }

  std::string failure, refusal;
  bool hangs = false;
};

}  // namespace tributary
