// Which graphs the stand-in refuses, and what it computes for the others.

#include <cmath>
#include <numeric>
#include <random>

#include "gpu/testing/metal/fixture.h"

namespace tributary {
namespace {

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

}  // namespace
}  // namespace tributary
