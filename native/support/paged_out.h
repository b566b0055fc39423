#pragma once

#include <cstddef>

namespace tributary {

// This process's memory that the system has compressed or swapped, and leaves out of its resident
// size.
size_t pagedOutBytes();

}  // namespace tributary
