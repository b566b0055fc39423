#include "support/paged_out.h"

#include "support/fail.h"

#ifdef __APPLE__
#include <mach/mach.h>
#else
#include <fstream>
#endif

namespace tributary {

#ifdef __APPLE__

size_t pagedOutBytes() {
  task_vm_info_data_t info = {};
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  if (task_info(mach_task_self(), TASK_VM_INFO, reinterpret_cast<task_info_t>(&info), &count) !=
      KERN_SUCCESS) {
    fail("macOS did not say how much memory it has compressed.");
  }
  return info.compressed;
}

#else

size_t pagedOutBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmSwap:")) return std::stoull(line.substr(line.find(':') + 1)) << 10;
  }
  return 0;
}

#endif

}  // namespace tributary
