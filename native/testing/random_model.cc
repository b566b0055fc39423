#include "testing/random_model.h"

#include <numeric>

#include "testing/random_weights.h"

namespace tributary {
namespace {

class RandomLayer {
 public:
  RandomLayer(Random& random, LayerWriter writer, const StoreOptions& store)
      : store(store), random_(random), writer_(std::move(writer)) {}

  const StoreOptions store;

  // Panels that end in the middle of a head, as real ones may.
  void matrix(const std::string& name, size_t rows, size_t columns,
              Encoding encoding = Encoding::packedBf16) {
    constexpr size_t kRowsPerPanel = 70, kRepeatedWeights = 1 << 19;
    const size_t most =
        store.repeatsRows ? roundUp(divideUp(kRepeatedWeights, columns), 48) : kRowsPerPanel;
    TensorLayout& tensor = tensors_[name] = {columns, {}};
    for (size_t first = 0; first < rows; first += most) {
      const std::tuple shape(std::min(most, rows - first), columns, encoding);
      if (!store.repeatsRows || !panels_.contains(shape)) {
        const TestMatrix panel = randomMatrix(random_, encoding, std::get<0>(shape), columns);
        panels_[shape] = {writer_.add(panel.bytes), panel.rows, panel.encoding};
      }
      tensor.panels.push_back(panels_[shape]);
    }
  }

  void vector(const std::string& name, size_t width) {
    const std::vector<float> values = random_.floats(width);
    const auto bytes = std::as_bytes(std::span(values));
    tensors_[name] = {width, {{writer_.add({bytes.begin(), bytes.end()}), 1, Encoding::f32}}};
  }

  // Some rows name an id twice.
  void table(const std::string& name, size_t rows, size_t columns, size_t ids) {
    std::vector<int64_t> values(rows * columns);
    for (int64_t& value : values) value = random_.below(ids);
    const auto bytes = std::as_bytes(std::span(values));
    tensors_[name] = {columns, {{writer_.add({bytes.begin(), bytes.end()}), rows, Encoding::i64}}};
  }

  void zeros(const std::string& name, size_t rows, size_t columns) {
    const std::vector<std::byte> bytes(rows * columns * sizeof(float));
    tensors_[name] = {columns, {{writer_.add(bytes), rows, Encoding::f32}}};
  }

  void mlp(const std::string& prefix, size_t hidden, size_t width,
           Encoding encoding = Encoding::packedBf16) {
    matrix(prefix + "gate_proj.weight", width, hidden, encoding);
    matrix(prefix + "up_proj.weight", width, hidden, encoding);
    matrix(prefix + "down_proj.weight", hidden, width, encoding);
  }

  void experts(size_t count, Encoding encoding, size_t inputWidth, size_t hiddenWidth) {
    constexpr size_t kRepeatedRows = 32;
    for (size_t id = 0; id < count; ++id) {
      if (store.repeatsRows && id > 0) {
        writer_.repeat(experts_->firstBlob);
        continue;
      }
      std::vector<std::byte> bytes;
      const auto append = [&](size_t rows, size_t columns) {
        const TestMatrix part =
            randomMatrix(random_, encoding, store.repeatsRows ? kRepeatedRows : rows, columns);
        const size_t offset = bytes.size();
        for (size_t row = 0; row < rows; row += part.rows) {
          bytes.insert(bytes.end(), part.bytes.begin(), part.bytes.end());
        }
        return ExpertMatrix{encoding, rows, columns, offset, offset + part.scaleOffset};
      };
      experts_ = {0, count, append(hiddenWidth, inputWidth), append(hiddenWidth, inputWidth),
                  append(inputWidth, hiddenWidth)};
      experts_->firstBlob = writer_.add(bytes) - id;
    }
  }

  LayerLayout finish() { return {writer_.table(), tensors_, experts_}; }

 private:
  Random& random_;
  LayerWriter writer_;
  std::map<std::string, TensorLayout> tensors_;
  std::map<std::tuple<size_t, size_t, Encoding>, PanelLayout> panels_;
  std::optional<ExpertLayout> experts_;
};

void fillKda(RandomLayer& layer, const KimiArchitecture& a) {
  const size_t channels = a.kdaHeads * a.kdaHeadWidth;
  for (const std::string name : {"self_attn.q", "self_attn.k", "self_attn.v"}) {
    layer.matrix(name + "_proj.weight", channels, a.hidden);
    layer.matrix(name + "_conv1d.weight", channels, a.convolutionWidth, Encoding::f32);
  }
  layer.matrix("self_attn.f_a_proj.weight", a.kdaHeadWidth, a.hidden);
  layer.matrix("self_attn.f_b_proj.weight", channels, a.kdaHeadWidth);
  layer.matrix("self_attn.b_proj.weight", a.kdaHeads, a.hidden);
  layer.matrix("self_attn.g_proj.weight", channels, a.hidden);
  layer.matrix("self_attn.o_proj.weight", a.hidden, channels);
  layer.vector("self_attn.A_log", a.kdaHeadWidth);
  layer.vector("self_attn.dt_bias", channels);
  layer.vector("self_attn.o_norm.weight", a.kdaHeadWidth);
}

void fillMla(RandomLayer& layer, const KimiArchitecture& a) {
  layer.matrix("self_attn.q_a_proj.weight", a.queryRank, a.hidden);
  layer.matrix("self_attn.q_b_proj.weight", a.mlaHeads * (a.nopeWidth + a.ropeWidth), a.queryRank);
  layer.matrix("self_attn.key_up.weight", a.mlaHeads * a.kvRank, a.nopeWidth);
  layer.matrix("self_attn.kv_a_proj_with_mqa.weight", a.kvRank + a.ropeWidth, a.hidden);
  layer.matrix("self_attn.value_up.weight", a.mlaHeads * a.valueWidth, a.kvRank);
  layer.matrix("self_attn.g_proj.weight", a.mlaHeads * a.valueWidth, a.hidden);
  layer.matrix("self_attn.o_proj.weight", a.hidden, a.mlaHeads * a.valueWidth);
  layer.vector("self_attn.q_a_layernorm.weight", a.queryRank);
  layer.vector("self_attn.kv_a_layernorm.weight", a.kvRank);
  if (!a.indexer) return;
  const std::string indexer = "self_attn.indexer.", headWeights = indexer + "weights_proj.weight";
  layer.matrix(indexer + "wq_b.weight", a.indexer->heads * a.indexer->width, a.queryRank);
  layer.matrix(indexer + "wk.weight", a.indexer->width, a.hidden);
  layer.vector(indexer + "k_norm.weight", a.indexer->width);
  layer.vector(indexer + "k_norm.bias", a.indexer->width);
  layer.store.tiesScores ? layer.zeros(headWeights, a.indexer->heads, a.hidden)
                         : layer.matrix(headWeights, a.indexer->heads, a.hidden);
}

void fillLayer(RandomLayer& layer, const KimiArchitecture& a, size_t index) {
  for (const std::string mix : {"self_attention_res", "mlp_res", "output_attn_res"}) {
    layer.vector(mix + "_norm.weight", a.hidden);
    layer.matrix(mix + "_proj.weight", 1, a.hidden);
  }
  a.isKda(index) ? fillKda(layer, a) : fillMla(layer, a);
  if (!a.isMoe(index)) return layer.mlp("mlp.", a.hidden, a.denseWidth);
  const std::string moe = "block_sparse_moe.";
  layer.matrix(moe + "gate.weight", a.experts, a.hidden);
  layer.matrix(moe + "gate.e_score_correction_bias", 1, a.experts, Encoding::f16);
  layer.matrix(moe + "routed_expert_down_proj.weight", a.latentWidth, a.hidden);
  layer.matrix(moe + "routed_expert_up_proj.weight", a.hidden, a.latentWidth);
  layer.vector(moe + "routed_expert_norm.weight", a.latentWidth);
  layer.mlp(moe + "shared_experts.", a.hidden, a.sharedWidth);
  layer.experts(a.experts, layer.store.mxfp4, a.latentWidth, a.expertWidth);
}

void fillLayer(RandomLayer& layer, const DecoderArchitecture& a, size_t index) {
  layer.matrix("self_attn.q_proj.weight", a.heads * a.headWidth, a.hidden);
  layer.matrix("self_attn.k_proj.weight", a.kvHeads * a.headWidth, a.hidden, Encoding::f16);
  layer.matrix("self_attn.v_proj.weight", a.kvHeads * a.headWidth, a.hidden, Encoding::f32);
  layer.matrix("self_attn.o_proj.weight", a.hidden, a.heads * a.headWidth);
  layer.vector("self_attn.q_norm.weight", a.headWidth);
  layer.vector("self_attn.k_norm.weight", a.headWidth);
  if (!a.isMoe(index)) return layer.mlp("mlp.", a.hidden, a.denseWidth);
  layer.matrix("mlp.gate.weight", a.experts, a.hidden);
  layer.experts(a.experts, Encoding::bf16, a.hidden, a.expertWidth);
}

void fillStreamMix(RandomLayer& layer, const DeepSeekArchitecture& a, const std::string& name) {
  const size_t shares = name == "head" ? a.streams : a.streams * (a.streams + 2);
  layer.matrix("hc_" + name + "_fn", shares, a.streams * a.hidden, Encoding::f32);
  layer.vector("hc_" + name + "_base", shares);
  layer.vector("hc_" + name + "_scale", name == "head" ? 1 : 3);
  layer.vector(name + "_norm.weight", a.hidden);
}

void fillCompressor(RandomLayer& layer, const std::string& prefix, size_t hidden, size_t ratio,
                    size_t width) {
  const size_t channels = ratio == DeepSeekArchitecture::kIndexedRatio ? 2 * width : width;
  layer.matrix(prefix + "wkv.weight", channels, hidden);
  layer.matrix(prefix + "wgate.weight", channels, hidden);
  layer.matrix(prefix + "ape", ratio, channels, Encoding::f32);
  layer.vector(prefix + "norm.weight", width);
}

void fillLayer(RandomLayer& layer, const DeepSeekArchitecture& a, size_t index) {
  if (index == a.layers) return fillStreamMix(layer, a, "head");
  const size_t channels = a.heads * a.headWidth, outputs = a.outputGroups * a.outputRank;
  const size_t ratio = a.compressRatios[index];
  for (const char* name : {"attn", "ffn"}) fillStreamMix(layer, a, name);
  layer.matrix("attn.wq_a.weight", a.queryRank, a.hidden, Encoding::fp8);
  layer.matrix("attn.wq_b.weight", channels, a.queryRank, Encoding::fp8);
  layer.matrix("attn.wkv.weight", a.headWidth, a.hidden, Encoding::fp8);
  layer.matrix("attn.wo_a.weight", outputs, channels / a.outputGroups, Encoding::fp8);
  layer.matrix("attn.wo_b.weight", a.hidden, outputs, Encoding::fp8);
  layer.vector("attn.q_norm.weight", a.queryRank);
  layer.vector("attn.kv_norm.weight", a.headWidth);
  layer.vector("attn.attn_sink", a.heads);
  if (ratio > 0) fillCompressor(layer, "attn.compressor.", a.hidden, ratio, a.headWidth);
  if (ratio == a.kIndexedRatio) {
    fillCompressor(layer, "attn.indexer.compressor.", a.hidden, ratio, a.indexWidth);
    layer.matrix("attn.indexer.wq_b.weight", a.indexHeads * a.indexWidth, a.queryRank,
                 Encoding::fp8);
    layer.matrix("attn.indexer.weights_proj.weight", a.indexHeads, a.hidden);
  }
  layer.matrix("ffn.gate.weight", a.experts, a.hidden);
  layer.matrix("ffn.gate.bias", 1, a.experts, Encoding::f16);
  layer.table("ffn.gate.tid2eid", a.vocabulary, a.chosenExperts, a.experts);
  layer.mlp("ffn.shared_experts.", a.hidden, a.expertWidth, Encoding::fp8);
  layer.experts(a.experts, layer.store.mxfp4, a.hidden, a.expertWidth);
}

void fillDrafter(RandomLayer& part, const DrafterArchitecture& a, const CommonArchitecture& model) {
  const size_t hidden = model.hidden;
  part.matrix("fc.weight", hidden, a.taps.size() * hidden);
  part.vector("hidden_norm.weight", hidden);
  part.vector("norm.weight", hidden);
  part.matrix("markov_head.markov_w1.weight", model.vocabulary, a.markovRank, Encoding::bf16);
  part.matrix("markov_head.markov_w2.weight", model.vocabulary, a.markovRank);
  part.vector("confidence_head.proj.weight", hidden + a.markovRank);
  part.vector("confidence_head.proj.bias", 1);
  for (size_t index = 0; index < a.layers; ++index) {
    const std::string layer = "layers." + std::to_string(index) + ".";
    part.vector(layer + "input_layernorm.weight", hidden);
    part.vector(layer + "post_attention_layernorm.weight", hidden);
    part.matrix(layer + "self_attn.q_proj.weight", a.heads * a.headWidth, hidden);
    part.matrix(layer + "self_attn.k_proj.weight", a.kvHeads * a.headWidth, hidden);
    part.matrix(layer + "self_attn.v_proj.weight", a.kvHeads * a.headWidth, hidden);
    part.matrix(layer + "self_attn.o_proj.weight", hidden, a.heads * a.headWidth);
    part.vector(layer + "self_attn.q_norm.weight", a.headWidth);
    part.vector(layer + "self_attn.k_norm.weight", a.headWidth);
    part.mlp(layer + "mlp.", hidden, a.denseWidth);
  }
}

}  // namespace

std::vector<std::vector<uint32_t>> randomRoutes(const CommonArchitecture& a, size_t rows) {
  Random random(2);
  std::vector<uint32_t> ids(a.experts);
  std::iota(ids.begin(), ids.end(), 0);
  std::vector<std::vector<uint32_t>> routes(a.layers);
  for (size_t layer : a.moeLayers) {
    for (size_t pair = 0; pair < rows * a.chosenExperts; ++pair) {
      const size_t rank = pair % a.chosenExperts;
      std::swap(ids[rank], ids[rank + random.below(ids.size() - rank)]);
      routes[layer].push_back(ids[rank]);
    }
  }
  return routes;
}

ModelLayout writeRandomModel(const Architecture& architecture, MemoryDrives& files,
                             const StoreOptions& store) {
  const CommonArchitecture& a = commonPart(architecture);
  ModelLayout layout{architecture, MemoryDrives::locations(store.drives), {}};
  Random random(1);
  for (size_t index = 0; index <= a.layers; ++index) {
    RandomLayer layer(random, LayerWriter(files, layerFile(index), store.drives, store.copies),
                      store);
    std::visit([&](const auto& family) { fillLayer(layer, family, index); }, architecture);
    for (const std::string norm : {"input_layernorm", "post_attention_layernorm", "norm"}) {
      layer.vector(norm + ".weight", a.hidden);
    }
    if (index == a.layers) {
      layer.matrix("embed_tokens.weight", a.vocabulary, a.hidden, Encoding::bf16);
      layer.matrix("lm_head.weight", a.vocabulary, a.hidden);
    }
    layout.layers.push_back(layer.finish());
  }
  if ((layout.drafter = store.drafter)) {
    RandomLayer part(
        random, LayerWriter(files, layerFile(a.layers + 1), store.drives, store.copies), store);
    fillDrafter(part, *store.drafter, a);
    layout.layers.push_back(part.finish());
  }
  return layout;
}

}  // namespace tributary
