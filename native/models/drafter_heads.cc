#include "models/drafter_heads.h"

#include "kernels/matmul.h"

namespace tributary {

DrafterHeads::DrafterHeads(const DrafterArchitecture& a, const Runtime& runtime,
                           const LayerLayout& stored, const TrunkMatrix& head)
    : runtime_(runtime), epsilon_(a.epsilon), head_(head) {
  Trunk& trunk = runtime.trunk;
  const auto markov = [&](const std::string& name) {
    return trunk.addMatrix(stored, "markov_head." + name + ".weight", head.rows, a.markovRank,
                           Trunk::Keep::first);
  };
  codes_ = markov("markov_w1");
  codeLogits_ = markov("markov_w2");
  norm_ = trunk.addVector(stored, "norm.weight", head.columns);
  confidence_ = trunk.addVector(stored, "confidence_head.proj.weight", head.columns + a.markovRank);
  confidenceBias_ = trunk.addVector(stored, "confidence_head.proj.bias", 1);
}

Scratch DrafterHeads::scratch(const DrafterArchitecture& a, const CommonArchitecture& model) {
  return {model.hidden + model.vocabulary + stagedWidth(std::max(model.hidden, a.markovRank))};
}

std::vector<Draft> DrafterHeads::draw(Rows stream, std::span<const DraftEntry> entries,
                                      bool withLogits) const {
  const Arena::Scope scope(runtime_.arena);
  Device& device = *runtime_.device;
  const size_t blocks = entries.size(), depth = stream.count / blocks, rank = codes_.columns;
  const Rows outputs = runtime_.arena.rows(stream.count, stream.width);
  device.normalize(outputs, stream, norm_, epsilon_);
  const Rows base = runtime_.project(head_, outputs);
  const std::vector<float> scores = readScores(outputs);

  const Rows codes = runtime_.arena.rows(blocks, rank);
  const Rows logits = runtime_.arena.rows(blocks, base.width);
  std::vector<float> codeValues(blocks * rank);
  const Rows hostCodes{codeValues.data(), blocks, rank, rank};
  std::vector<Draft> drafts(blocks);
  std::vector<int32_t> previous;
  for (const DraftEntry& entry : entries) previous.push_back(entry.tokens.front());

  const auto drawNext = [&](size_t block, size_t row, Values own) {
    const auto& [sequence, known, temperature, topP, fractions] = entries[block];
    if (row + 1 < known.size()) return known[row + 1];
    Draft& draft = drafts[block];
    if (withLogits) draft.logits.insert(draft.logits.end(), own.begin(), own.end());
    const float score = scores[block * depth + row] + dot(confidence_.last(rank), hostCodes[block]);
    applySigmoid({&draft.confidences.emplace_back(score), 1});
    const double fraction = temperature > 0 ? fractions[draft.tokens.size()] : 0;
    return draft.tokens.emplace_back(drawToken(own, temperature, topP, fraction));
  };
  for (size_t row = 0; row < depth; ++row) {
    lookUpCodes(previous, hostCodes);
    device.write(codes, [&](Rows target, size_t first) {
      std::copy_n(hostCodes[first].begin(), target.count * rank, target.data);
    });
    runtime_.multiply(codeLogits_, codes, logits);
    device.addScaled(logits, {base[row].data(), blocks, base.width, depth * base.stride}, 1);
    device.read(logits, [&](Rows part, size_t first) {
      runtime_.pool.forEach(part.count, [&](size_t index) {
        previous[first + index] = drawNext(first + index, row, part[index]);
      });
    });
  }
  return drafts;
}

// Each row's part of its confidence, before the sigmoid.
std::vector<float> DrafterHeads::readScores(Rows outputs) const {
  std::vector<float> scores(outputs.count);
  runtime_.device->read(outputs, [&](Rows part, size_t first) {
    runtime_.pool.forEach(part.count, [&](size_t row) {
      scores[first + row] = dot(confidence_.first(part.width), part[row]) + confidenceBias_[0];
    });
  });
  return scores;
}

void DrafterHeads::lookUpCodes(std::span<const int32_t> tokens, Rows codes) const {
  runtime_.trunk.use(codes_, [&](std::span<const LoadedPanel> panels) {
    for (const auto& [weights, firstRow, memory] : panels) {
      for (size_t index = 0; index < tokens.size(); ++index) {
        const size_t row = tokens[index] - firstRow;
        if (row < weights.rows) decodeRow(weights, row, codes[index]);
      }
    }
  });
}

}  // namespace tributary
