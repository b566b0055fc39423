#pragma once

// With residency sets, which keep its buffers wired between steps, Metal aborts a process that
// exits while it holds a buffer. This frees those that are left first.

#include <ggml-backend.h>

#include <shared_mutex>

namespace tributary {

// The back end must have started, so that it is destroyed after this has run.
void freeAtExit(ggml_backend_buffer_t buffer);
void freeNow(ggml_backend_buffer_t buffer);

// Held while buffers are made or used. It is never granted again once the process is exiting.
std::shared_lock<std::shared_timed_mutex> holdOffExit();

}  // namespace tributary
