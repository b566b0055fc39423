#pragma once

// Runs whole steps of each family on the GPU and on the CPU, and prints how far they differ.
//
//   check-gpu MODULE BACKEND [THREADS MEMORY]
//
// The lines are the device's name, its working set in bytes, and then each step with a tab and its
// relative error. Given threads and the bytes of memory that it may use, it goes on after an empty
// line with more of the device's limits and with both devices' speeds, in the same form. A failure
// goes to standard error, and the exit code is 2 if no GPU opened.
//
// The app runs this in a process of its own before it trusts a GPU, since a driver can crash or
// hang. It is a library so that the process can be the app's own executable: drivers keep compiled
// shaders by program, and those that this compiles are then there for the engine.

#include <string>
#include <vector>

namespace tributary {

// Takes the arguments after the program's name, and returns the exit code.
using CheckGpu = int(const std::vector<std::string>& arguments);

extern "C" __attribute__((visibility("default"))) CheckGpu tributaryCheckGpu;

}  // namespace tributary
