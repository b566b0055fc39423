#include <ggml-cpp.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "gpu/gpu.h"
#include "support/region.h"

namespace tributary {
namespace {

// Builds graphs by hand, as the engine does, in one large buffer that is mostly never touched.
class MetalStandIn : public testing::Test {
 protected:
  using Shape = std::array<int64_t, GGML_MAX_DIMS>;
  using Values = std::vector<float>;
  static constexpr size_t kGiB = size_t{1} << 30;

  MetalStandIn() {
    const rlimit noCoreFiles{};
    setrlimit(RLIMIT_CORE, &noCoreFiles);
    start();
  }

  static ggml_backend_dev_t device() {
    static const auto init = reinterpret_cast<ggml_backend_reg_t (*)()>(
        loadSymbol(TRIBUTARY_GPU_FOLDER "/metal-stand-in.so", "ggml_backend_init"));
    return ggml_backend_reg_dev_get(init(), 0);
  }

  void start(const char* variable = "TRIBUTARY_GPU_FAULT", const char* value = "none 0") {
    setenv(variable, value, true);
    backend.reset(ggml_backend_dev_init(device(), nullptr));
    unsetenv(variable);
    buffer.reset(ggml_backend_alloc_buffer(backend.get(), 32 * kGiB));
    next = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
  }

  ggml_tensor* at(void* address, ggml_tensor* tensor) {
    tensor->buffer = buffer.get();
    tensor->data = address;
    return tensor;
  }

  ggml_tensor* place(ggml_tensor* tensor) {
    const size_t bytes = ggml_backend_buffer_get_alloc_size(buffer.get(), tensor);
    return at(std::exchange(next, next + roundUp(bytes, 64)), tensor);
  }

  ggml_tensor* atEnd(ggml_tensor* tensor) {
    char* base = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
    return at(base + ggml_backend_buffer_get_size(buffer.get()) - ggml_nbytes(tensor), tensor);
  }

  ggml_tensor* tensor(Shape shape, ggml_type type = GGML_TYPE_F32) {
    std::ranges::replace(shape, 0, 1);
    return place(ggml_new_tensor(c, type, GGML_MAX_DIMS, shape.data()));
  }
  ggml_tensor* halves(Shape shape) { return tensor(shape, GGML_TYPE_F16); }
  ggml_tensor* alias(ggml_tensor* of) { return at(of->data, ggml_dup_tensor(c, of)); }

  ggml_tensor* shifted(ggml_tensor* tensor, size_t bytes) {
    return at(static_cast<char*>(tensor->data) + bytes, tensor);
  }

  ggml_tensor* strided(ggml_tensor* tensor, size_t rowBytes) {
    tensor->nb[1] = rowBytes;
    tensor->nb[2] = rowBytes * tensor->ne[1];
    tensor->nb[3] = tensor->nb[2] * tensor->ne[2];
    return place(tensor);
  }

  ggml_tensor* holding(const Values& values, Shape shape, ggml_type type = GGML_TYPE_F32) {
    ggml_tensor* result = tensor(shape, type);
    ggml_quantize_chunk(type, values.data(), result->data, 0, ggml_nrows(result), shape[0],
                        nullptr);
    return result;
  }
  ggml_tensor* holding(const Values& values) { return holding(values, {std::ssize(values)}); }

  static Values valuesOf(const ggml_tensor* tensor) {
    const auto* first = static_cast<const float*>(tensor->data);
    return {first, first + ggml_nelements(tensor)};
  }

  ggml_tensor* attention(ggml_tensor* queries, ggml_tensor* keys, ggml_tensor* values,
                         ggml_tensor* mask = nullptr) {
    return ggml_flash_attn_ext(c, queries, keys, values, mask, 1, 0, 0);
  }
  ggml_tensor* attention(int64_t rows, int64_t keyWidth = 64, int64_t valueWidth = 64,
                         ggml_tensor* mask = nullptr) {
    return attention(tensor({keyWidth, rows}), halves({keyWidth, 64}), halves({valueWidth, 64}),
                     mask);
  }

  ggml_tensor* deltaRule(int64_t width, int64_t tokens, int64_t sequences = 1) {
    ggml_tensor* rows = tensor({width, 1, tokens, sequences});
    return ggml_gated_delta_net(c, rows, rows, rows, rows, tensor({1, 1, tokens, sequences}),
                                tensor({width, width, 1, sequences}), 1);
  }

  ggml_cgraph* graphOf(std::initializer_list<ggml_tensor*> results) {
    ggml_cgraph* graph = ggml_new_graph_custom(c, 32, false);
    for (ggml_tensor* result : results) ggml_build_forward_expand(graph, result);
    for (int i = 0; i < ggml_graph_n_nodes(graph); ++i) {
      ggml_tensor* node = ggml_graph_node(graph, i);
      if (node->view_src) at(static_cast<char*>(node->view_src->data) + node->view_offs, node);
      if (!node->data) place(node);
    }
    return graph;
  }

  ggml_status submit(std::initializer_list<ggml_tensor*> results) {
    return ggml_backend_graph_compute_async(backend.get(), graphOf(results));
  }
  void wait() { ggml_backend_synchronize(backend.get()); }

  Values compute(ggml_tensor* result) {
    EXPECT_EQ(submit({result}), GGML_STATUS_SUCCESS);
    wait();
    return valuesOf(result);
  }

  void refuses(ggml_tensor* result, const char* reason) { EXPECT_DEATH(submit({result}), reason); }

  // Metal says that it supports the operation, and then does not run it properly.
  void traps(ggml_tensor* result, const char* reason) {
    EXPECT_TRUE(ggml_backend_dev_supports_op(device(), result)) << reason;
    refuses(result, reason);
  }

  const ggml_context_ptr context{
      ggml_init({.mem_size = 1 << 20, .mem_buffer = nullptr, .no_alloc = true})};
  ggml_context* const c = context.get();
  ggml_backend_buffer_ptr buffer;
  ggml_backend_ptr backend;
  char* next;
};

using MetalStandInDeathTest = MetalStandIn;

TEST_F(MetalStandInDeathTest, RefusesWhatMetalLacksAndWhatIsNotModelled) {
  for (const auto& [node, reason] : {
           std::pair{ggml_sqr(c, tensor({8})), "not modelled"},
           {ggml_mul_mat(c, tensor({32}, GGML_TYPE_Q4_0), tensor({32})), "not modelled"},
           {attention(1, 24, 24), "does not support"},
           {deltaRule(16, 1), "does not support"},
           {ggml_add(c, tensor({8}), halves({8})), "does not support"},
           {ggml_cast(c, tensor({8}, GGML_TYPE_BF16), GGML_TYPE_F16), "does not support"},
           {ggml_mul_mat(c, tensor({64, 8}), halves({64, 8})), "does not support"},
           {ggml_rms_norm(c, ggml_transpose(c, tensor({8, 8})), 0), "does not support"},
       }) {
    EXPECT_FALSE(ggml_backend_dev_supports_op(device(), node)) << ggml_op_desc(node);
    refuses(node, reason);
  }
}

TEST_F(MetalStandInDeathTest, StopsAtKernelsThatDoNotExist) {
  traps(attention(1, 128, 64), "no kernel for keys of 128 with values of 64");
  traps(attention(1, 576, 576), "no kernel for keys of 576");
  traps(deltaRule(96, 1), "no kernel for heads of 96");
  traps(ggml_rms_norm(c, halves({8}), 0), "only for f32");
  traps(attention(halves({64}), halves({64, 64}), halves({64, 64})), "queries must be f32");
}

TEST_F(MetalStandInDeathTest, StopsAtStridesThatKernelsIgnore) {
  traps(strided(ggml_scale(c, tensor({8, 4}), 2), 64), "ignores the strides of its result");
  traps(strided(ggml_add(c, tensor({8, 4}), tensor({8})), 64), "ignores the strides");
  traps(strided(ggml_mul_mat(c, tensor({8, 8}), tensor({8, 4})), 64), "ignores the strides");
  traps(strided(attention(tensor({64, 1, 2}), halves({64, 64}), halves({64, 64})), 512),
        "ignores the strides");
  traps(strided(deltaRule(32, 1), 256), "ignores the strides");
  traps(ggml_mul_mat(c, tensor({8, 8}), ggml_transpose(c, tensor({4, 8}))),
        "packed rows in its activations");
  traps(ggml_get_rows(c, ggml_transpose(c, tensor({4, 8})), tensor({1}, GGML_TYPE_I32)),
        "packed rows");
  traps(ggml_cpy(c, tensor({8, 4}), ggml_transpose(c, tensor({4, 8}))), "pieces hold 1");
  traps(ggml_cpy(c, tensor({32}), strided(tensor({8, 4}), 64)), "pieces hold 8");
  traps(ggml_mul_mat(c, strided(tensor({32, 4}, GGML_TYPE_MXFP4), 32), tensor({32})),
        "whole blocks");

  ggml_tensor* gated = ggml_swiglu(c, tensor({8, 2, 2}));
  gated->nb[2] *= 2;
  traps(gated, "by one stride");
}

TEST_F(MetalStandInDeathTest, StopsAtMisalignedVectors) {
  traps(ggml_silu(c, shifted(tensor({8}), 4)), "source must be multiples of 16");
  traps(ggml_sum_rows(c, strided(tensor({8, 2}), 36)), "source must be multiples of 16");
  traps(ggml_mul_mat(c, shifted(halves({64, 2}), 2), tensor({64})),
        "weights must be multiples of 8");
  traps(ggml_mul_mat(c, shifted(tensor({32, 2}, GGML_TYPE_Q8_0), 1), tensor({32})),
        "multiples of 2");
  traps(attention(tensor({64}), strided(halves({64, 64}), 130), halves({64, 64})), "keys must be");
}

TEST_F(MetalStandInDeathTest, StopsWhereIndicesOverflow) {
  traps(ggml_mul_mat(c, halves({64, 163840}), tensor({64, 16384})), "2684354560 results overflow");
  traps(ggml_mul_mat(c, halves({64, 2}), tensor({64, 1, 32768})), "32768 batches overflow");
  traps(ggml_mul_mat(c, halves({64, 2}), strided(tensor({64, 16}), kGiB / 2)),
        "strided activations");
  traps(attention(65536), "65536 queries or heads overflow");
  traps(deltaRule(32, 32768), "32768 tokens overflow");
  traps(ggml_cont(c, halves({65536, 32768})), "in one plane overflow");
}

TEST_F(MetalStandInDeathTest, StopsAtOperandsThatDoNotMatch) {
  traps(attention(20, 64, 64, halves({128, 24})), "mask is 128 wide for 64 keys");
  traps(attention(4, 64, 64, halves({64, 2})), "fewer rows");
  traps(attention(tensor({64}), halves({64, 64}), halves({64, 32})), "differ in number");

  ggml_tensor* scores = tensor({8});
  traps(ggml_soft_max_ext(c, scores, alias(scores), 1, 0), "ignores a mask");

  ggml_tensor* sharedQueries = deltaRule(32, 1, 2);
  sharedQueries->src[0] = tensor({32});
  traps(sharedQueries, "sequences of the values");
}

TEST_F(MetalStandInDeathTest, StopsAtReadsBeyondTheBuffer) {
  traps(ggml_mul_mat(c, atEnd(halves({64, 3})), tensor({64})), "128 bytes past its weights");
  traps(attention(20, 64, 64, atEnd(halves({64, 20}))), "512 bytes past its mask");
  traps(attention(tensor({64}), atEnd(strided(halves({64, 5}), 256)), halves({64, 5})),
        "128 bytes past its keys");
  traps(attention(tensor({32, 20}), halves({32, 64}), atEnd(halves({32, 64}))),
        "64 bytes past its values");
}

TEST_F(MetalStandInDeathTest, StopsAtTensorsOutOfPlace) {
  refuses(ggml_silu(c, shifted(atEnd(tensor({8})), 16)), "outside its buffer");
  refuses(ggml_silu(c, ggml_new_tensor_1d(c, GGML_TYPE_F32, 8)), "in no Metal buffer");
  refuses(atEnd(attention(1)), "with its scratch, which its buffer lacks");
  refuses(ggml_cont(c, ggml_view_2d(c, tensor({16}), 4, 2, 256, 0)),
          "outside the tensor that it views");

  ggml_cgraph* graph = graphOf({});
  ggml_graph_add_node(graph, place(ggml_silu(c, tensor({8}))));
  EXPECT_DEATH(ggml_backend_graph_compute(backend.get(), graph), "without the COMPUTE flag");
}

TEST_F(MetalStandInDeathTest, StopsAtResultsOverTheirSources) {
  ggml_tensor* rows = tensor({8, 8});
  refuses(shifted(at(rows->data, ggml_silu(c, rows)), 16), "overlaps the source");
  refuses(at(rows->data, ggml_mul_mat(c, tensor({8, 8}), rows)), "overlaps the source");
  refuses(at(rows->data, ggml_cont(c, ggml_transpose(c, rows))), "overlaps the source");
  refuses(at(rows->data, ggml_add(c, tensor({8, 8}), ggml_view_1d(c, rows, 8, 0))),
          "overlaps the source");

  ggml_tensor* room = tensor({64});
  refuses(at(room->data, attention(1)), "its scratch overlaps the source");
}

TEST_F(MetalStandIn, AllowsWorkInPlaceAndBetweenInterleavedColumns) {
  ggml_tensor* rows = holding({1, 2, 0, 0, 3, 4, 0, 0}, {4, 2});
  ggml_tensor *left = ggml_view_2d(c, rows, 2, 2, 16, 0),
              *right = ggml_view_2d(c, rows, 2, 2, 16, 8);
  submit({ggml_mul_inplace(c, ggml_cpy(c, left, right), holding({10}))});
  wait();
  EXPECT_EQ(valuesOf(rows), (Values{1, 2, 10, 20, 3, 4, 30, 40}));
}

TEST_F(MetalStandIn, AllowsTheDeltaRuleToUpdateItsStateInPlace) {
  ggml_tensor* apart = deltaRule(32, 2);
  std::fill_n(static_cast<float*>(apart->src[0]->data), 64, -0.1f);
  std::fill_n(static_cast<float*>(apart->src[4]->data), 2, 0.5f);
  const Values expected = compute(apart);
  ASSERT_NE(expected.back(), 0);

  ggml_tensor* const* from = apart->src;
  ggml_tensor* inPlace = place(
      ggml_gated_delta_net(c, from[0], from[1], from[2], from[3], from[4], alias(from[5]), 1));
  shifted(at(inPlace->data, inPlace->src[5]), 64 * sizeof(float));
  EXPECT_EQ(compute(inPlace), expected);
}

TEST_F(MetalStandInDeathTest, StopsWhereFusionSkipsAWriteOrMovesOne) {
  ggml_tensor *rows = tensor({8, 2}), *weights = tensor({8, 2});
  ggml_tensor* normed = place(ggml_rms_norm(c, rows, 1));
  EXPECT_DEATH(submit({ggml_mul(c, normed, weights), ggml_silu(c, alias(normed))}),
               "fusion never writes");
  ggml_tensor* sum = place(ggml_add(c, rows, weights));
  EXPECT_DEATH(submit({ggml_add(c, sum, weights), ggml_silu(c, alias(sum))}),
               "fusion never writes");
  refuses(strided(ggml_mul(c, normed, weights), 64), "strides of its chain's first node");
  refuses(shifted(at(rows->data, ggml_mul(c, normed, tensor({8}))), 16), "overlaps the source");
}

TEST_F(MetalStandIn, LeavesNanWhereFusionSkipsAWriteUnlessItIsAnOutput) {
  ggml_tensor *one = holding({1}), *sum = ggml_add(c, one, one);
  EXPECT_EQ(compute(ggml_add(c, sum, one)), Values{3});
  EXPECT_TRUE(std::isnan(valuesOf(sum)[0]));
  ggml_set_output(sum);
  compute(ggml_add(c, sum, one));
  EXPECT_EQ(valuesOf(sum), Values{2});
}

TEST_F(MetalStandInDeathTest, KeepsScratchBehindAttention) {
  ggml_tensor* keys = halves({576, 100});
  ggml_tensor* values = ggml_view_2d(c, keys, 512, 100, keys->nb[1], 0);
  ggml_tensor* result = place(attention(tensor({576, 5, 8}), keys, values, halves({100, 5})));
  // The last tile, the mask's tiles, the partial sums and the copy of the keys.
  const size_t scratch = 64 * (2 * 1152 + 10) + 32 + 4 * 5 * 8 * 32 * 514 + 115200;
  ASSERT_EQ(ggml_backend_buffer_get_alloc_size(buffer.get(), result),
            ggml_nbytes(result) + scratch);

  ggml_tensor* last = shifted(at(result->data, tensor({1})), ggml_nbytes(result) + scratch - 4);
  EXPECT_DEATH(submit({result, ggml_silu(c, last)}), "reads the scratch behind");
  EXPECT_EQ(compute(result).back(), 0);
  EXPECT_TRUE(std::isnan(valuesOf(last)[0]));
}

TEST_F(MetalStandIn, LetsANanUnderTheMaskSpoilAttention) {
  Values values(64, 1);
  values.back() = NAN;
  const Values result =
      compute(attention(tensor({32}), halves({32, 2}), holding(values, {32, 2}, GGML_TYPE_F16),
                        holding({0, -INFINITY}, {2}, GGML_TYPE_F16)));
  EXPECT_TRUE(std::isnan(result.back()));
}

TEST_F(MetalStandIn, MultipliesFewRowsWithoutRoundingThem) {
  constexpr int64_t kWidth = 256, kOutputs = 8;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  Values input(kWidth), weights(kWidth * kOutputs);
  for (Values* values : {&input, &weights})
    std::ranges::generate(*values, [&] { return normal(random); });
  for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q8_0, GGML_TYPE_MXFP4}) {
    ggml_tensor* matrix = holding(weights, {kWidth, kOutputs}, type);
    Values stored(weights.size());
    ggml_get_type_traits(type)->to_float(matrix->data, stored.data(), stored.size());
    const Values result = compute(ggml_mul_mat(c, matrix, holding(input)));
    for (int64_t row = 0; row < kOutputs; ++row) {
      // Halves would be off by about 0.003, and 8 bits by 0.1.
      EXPECT_NEAR(result[row],
                  std::inner_product(input.begin(), input.end(), &stored[row * kWidth], 0.0), 1e-3)
          << ggml_type_name(type);
    }
  }
}

TEST_F(MetalStandIn, RoundsBothOperandsOfManyRowsToHalves) {
  ggml_tensor* weights = holding(Values(64, 1));
  EXPECT_EQ(compute(ggml_mul_mat(c, weights, holding(Values(64 * 8, 70000), {64, 8})))[0],
            64 * 70000);
  EXPECT_EQ(compute(ggml_mul_mat(c, weights, holding(Values(64 * 9, 70000), {64, 9})))[0],
            INFINITY);
  EXPECT_EQ(
      compute(ggml_mul_mat(c, holding(Values(64, 2049)), holding(Values(64 * 9, 1), {64, 9})))[0],
      64 * 2048);
}

TEST_F(MetalStandInDeathTest, StopsAtTwoBuffersOverOneResult) {
  ggml_tensor* result = place(ggml_silu(c, tensor({8})));
  const ggml_backend_buffer_ptr second(
      ggml_backend_dev_buffer_from_host_ptr(device(), result->data, 32, 32));
  ggml_tensor* seenAgain = alias(result);
  seenAgain->buffer = second.get();
  EXPECT_DEATH(submit({result, ggml_tanh(c, seenAgain)}), "two buffers");
  submit({result});
  refuses(ggml_tanh(c, seenAgain), "two buffers");
  wait();
}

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
