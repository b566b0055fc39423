// The stand-in's buffers, and when its work runs and its errors show.

#include <sys/mman.h>

#include <chrono>

#include "gpu/testing/metal/fixture.h"

namespace tributary {
namespace {

TEST_F(MetalStandInDeathTest, LimitsBuffers) {
  const size_t largest = ggml_backend_get_max_size(backend.get());
  EXPECT_EQ(ggml_backend_alloc_buffer(backend.get(), largest + 1), nullptr);

  const size_t size = largest + kGiB;
  auto* memory =
      static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_DEATH(ggml_backend_dev_buffer_from_host_ptr(device(), memory, size, size),
               "can't be split");
  const ggml_backend_buffer_ptr split(
      ggml_backend_dev_buffer_from_host_ptr(device(), memory, size, 1024));
  ggml_tensor *across = at(memory + largest - (1 << 20), tensor({1 << 20})),
              *within = at(memory, tensor({8}));
  across->buffer = within->buffer = split.get();
  refuses(ggml_silu(c, across), "straddles");
  refuses(ggml_silu(c, within), "more than the working set");

  munmap(memory, size);
  EXPECT_EQ(ggml_backend_dev_buffer_from_host_ptr(device(), memory, kGiB, 1024), nullptr);
}

TEST_F(MetalStandInDeathTest, StopsAtAnExitWithALiveBuffer) {
  // A new process, since the device reads the variable once and other tests may have set it.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  unsetenv("GGML_METAL_NO_RESIDENCY");
  EXPECT_DEATH(std::exit(0), "still in a residency set");
}

TEST_F(MetalStandInDeathTest, ComputesOnlyWhenWaitedFor) {
  ggml_tensor *input = holding({1}), *result = ggml_scale(c, input, 2);
  submit({result});
  EXPECT_EQ(valuesOf(result), Values{0});
  EXPECT_DEATH(buffer.reset(), "freed while a pending graph uses it");
  *static_cast<float*>(input->data) = 5;
  // A graph need not outlive its submission.
  *input = {};
  wait();
  EXPECT_EQ(valuesOf(result), Values{10});
}

TEST_F(MetalStandIn, RunsCopiesAndEventsInOrder) {
  ggml_tensor *input = tensor({1}), *result = ggml_scale(c, input, 2);
  const ggml_backend_event_ptr event(ggml_backend_event_new(device()));
  float value = 3;
  ggml_backend_tensor_set_async(backend.get(), input, &value, 0, sizeof value);
  submit({result});
  ggml_backend_event_record(event.get(), backend.get());
  ggml_backend_tensor_get_async(backend.get(), result, &value, 0, sizeof value);
  ggml_backend_event_synchronize(event.get());
  EXPECT_EQ(valuesOf(result), Values{6});
  EXPECT_EQ(value, 3);
  wait();
  EXPECT_EQ(value, 6);
}

TEST_F(MetalStandIn, ReportsAnErrorOneGraphLateAndForGood) {
  start("TRIBUTARY_GPU_FAULT", "error 1");
  ggml_tensor* result = ggml_scale(c, holding({1}), 2);
  EXPECT_EQ(compute(result), Values{2});
  EXPECT_EQ(compute(result), Values{0});
  EXPECT_EQ(submit({}), GGML_STATUS_FAILED);
  wait();
  EXPECT_EQ(submit({result}), GGML_STATUS_FAILED);
}

TEST_F(MetalStandIn, NeverNoticesAnErrorThatAnotherGraphFollows) {
  start("TRIBUTARY_GPU_FAULT", "error-once 0");
  ggml_tensor* lost = ggml_scale(c, holding({1}), 2);
  submit({lost});
  EXPECT_EQ(compute(ggml_scale(c, holding({1}), 3)), Values{3});
  EXPECT_EQ(valuesOf(lost), Values{0});
  EXPECT_EQ(submit({}), GGML_STATUS_SUCCESS);
}

TEST_F(MetalStandIn, TakesTimeToCompileEachNewShader) {
  start("TRIBUTARY_GPU_FAULT", "compile 20");
  // Each count of batches has a shader of its own.
  for (const int64_t batches : {31, 37}) {
    ggml_tensor* product = ggml_mul_mat(c, tensor({8, 2}), tensor({8, 1, batches}));
    const auto before = std::chrono::steady_clock::now();
    submit({product});
    EXPECT_GE(std::chrono::steady_clock::now() - before, std::chrono::milliseconds(20));
  }
}

TEST_F(MetalStandInDeathTest, PlansWithoutTouchingMemory) {
  start("TRIBUTARY_GPU_PLAN_ONLY", "1");
  ASSERT_EQ(mprotect(next, ggml_backend_buffer_get_size(buffer.get()), PROT_NONE), 0);
  ggml_backend_buffer_clear(buffer.get(), 1);
  ggml_tensor* result = attention(tensor({576, 16384, 96}), halves({576, 16384}),
                                  halves({512, 16384}), halves({16384, 16384}));
  EXPECT_EQ(submit({result}), GGML_STATUS_SUCCESS);
  wait();
  refuses(deltaRule(96, 1), "no kernel");
}

}  // namespace
}  // namespace tributary
