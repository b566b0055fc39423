#include "binding/read_layout.h"

#include "binding/values.h"

namespace tributary {
namespace {

// Reads an object's fields by name, and names the one that is missing.
class Fields {
 public:
  explicit Fields(Napi::Value value) : object_(toObject(value)) {}

  bool has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  Napi::Value operator[](const char* name) const {
    if (!has(name)) fail("The model's layout has no ", name, ".");
    return object_.Get(name);
  }
  size_t size(const char* name) const { return toSize((*this)[name]); }
  float real(const char* name) const { return toNumber((*this)[name]); }
  std::vector<float> reals(const char* name) const {
    return toList((*this)[name], [](Napi::Value value) -> float { return toNumber(value); });
  }
  bool flag(const char* name) const { return (*this)[name].ToBoolean(); }

 private:
  Napi::Object object_;
};

CommonArchitecture toCommon(const Fields& fields) {
  return {.layers = fields.size("layers"),
          .hidden = fields.size("hidden"),
          .vocabulary = fields.size("vocabulary"),
          .epsilon = fields.real("epsilon"),
          .moeLayers = toList(fields["moeLayers"], toSize),
          .denseWidth = fields.size("denseWidth"),
          .experts = fields.size("experts"),
          .chosenExperts = fields.size("chosenExperts"),
          .expertWidth = fields.size("expertWidth")};
}

KimiArchitecture toKimi(const Fields& fields) {
  KimiArchitecture model = {};
  static_cast<CommonArchitecture&>(model) = toCommon(fields);
  model.residualBlock = fields.size("residualBlock");
  model.kdaLayers = toList(fields["kdaLayers"], toSize);
  model.kdaHeads = fields.size("kdaHeads");
  model.kdaHeadWidth = fields.size("kdaHeadWidth");
  model.convolutionWidth = fields.size("convolutionWidth");
  model.gateLowerBound = fields.real("gateLowerBound");
  model.mlaHeads = fields.size("mlaHeads");
  model.queryRank = fields.size("queryRank");
  model.kvRank = fields.size("kvRank");
  model.nopeWidth = fields.size("nopeWidth");
  model.ropeWidth = fields.size("ropeWidth");
  model.valueWidth = fields.size("valueWidth");
  if (fields.has("indexer")) {
    const Fields indexer(fields["indexer"]);
    model.indexer = {indexer.size("heads"), indexer.size("width"), indexer.size("kept")};
  }
  model.latentWidth = fields.size("latentWidth");
  model.sharedWidth = fields.size("sharedWidth");
  model.routedScale = fields.real("routedScale");
  model.gateCap = fields.real("gateCap");
  model.upCap = fields.real("upCap");
  return model;
}

DeepSeekArchitecture toDeepSeek(const Fields& fields) {
  DeepSeekArchitecture model = {};
  static_cast<CommonArchitecture&>(model) = toCommon(fields);
  model.streams = fields.size("streams");
  model.balancingRounds = fields.size("balancingRounds");
  model.streamEpsilon = fields.real("streamEpsilon");
  model.heads = fields.size("heads");
  model.headWidth = fields.size("headWidth");
  model.queryRank = fields.size("queryRank");
  model.outputGroups = fields.size("outputGroups");
  model.outputRank = fields.size("outputRank");
  model.window = fields.size("window");
  model.compressRatios = toList(fields["compressRatios"], toSize);
  model.indexHeads = fields.size("indexHeads");
  model.indexWidth = fields.size("indexWidth");
  model.chosenEntries = fields.size("chosenEntries");
  model.ropeFrequencies = fields.reals("ropeFrequencies");
  model.compressedRopeFrequencies = fields.reals("compressedRopeFrequencies");
  model.tableLayers = fields.size("tableLayers");
  model.routedScale = fields.real("routedScale");
  model.activationLimit = fields.real("activationLimit");
  return model;
}

DecoderArchitecture toDecoder(const Fields& fields) {
  DecoderArchitecture model = {};
  static_cast<CommonArchitecture&>(model) = toCommon(fields);
  model.heads = fields.size("heads");
  model.kvHeads = fields.size("kvHeads");
  model.headWidth = fields.size("headWidth");
  model.ropeFrequencies = fields.reals("ropeFrequencies");
  model.normalizeQueriesAndKeys = fields.flag("normalizeQueriesAndKeys");
  model.renormalize = fields.flag("renormalize");
  model.embeddingScale = fields.real("embeddingScale");
  model.attentionScale = fields.real("attentionScale");
  model.residualScale = fields.real("residualScale");
  model.logitScale = fields.real("logitScale");
  return model;
}

Encoding toEncoding(Napi::Value value) {
  const std::string name = toText(value);
  if (name == "f32") return Encoding::f32;
  if (name == "f16") return Encoding::f16;
  if (name == "bf16") return Encoding::bf16;
  if (name == "packed-bf16") return Encoding::packedBf16;
  if (name == "mxfp4") return Encoding::mxfp4;
  if (name == "mxfp4-blocks") return Encoding::mxfp4Blocks;
  if (name == "fp8") return Encoding::fp8;
  if (name == "i64") return Encoding::i64;
  fail("The weight encoding ", name, " is unknown. Update the app.");
}

PanelLayout toPanel(Napi::Value value) {
  const Fields fields(value);
  return {fields.size("blob"), fields.size("rows"), toEncoding(fields["encoding"])};
}

ExpertMatrix toExpertMatrix(Napi::Value value) {
  const Fields fields(value);
  const Encoding encoding = toEncoding(fields["encoding"]);
  return {encoding, fields.size("rows"), fields.size("columns"), fields.size("offset"),
          encoding == Encoding::mxfp4 ? fields.size("scaleOffset") : 0};
}

LayerLayout toLayer(Napi::Value value) {
  const Fields fields(value);
  LayerLayout layer{
      BlobTable(toList(fields["files"], toText), toSpan<uint32_t>(fields["blobs"]),
                toSpan<uint32_t>(fields["checksums"]), toSpan<uint32_t>(fields["extents"])),
      {},
      {}};
  const Napi::Object tensors = toObject(fields["tensors"]);
  for (const std::string& name : toList(tensors.GetPropertyNames(), toText)) {
    const Fields tensor(tensors.Get(name));
    layer.tensors[name] = {tensor.size("columns"), toList(tensor["panels"], toPanel)};
  }
  if (fields.has("experts")) {
    const Fields experts(fields["experts"]);
    layer.experts = {experts.size("firstBlob"), experts.size("count"),
                     toExpertMatrix(experts["gate"]), toExpertMatrix(experts["up"]),
                     toExpertMatrix(experts["down"])};
  }
  return layer;
}

DriveLocation toDrive(Napi::Value value) {
  const Fields fields(value);
  return {toText(fields["folder"]), toText(fields["marker"]), toNumber(fields["bytesPerSecond"])};
}

}  // namespace

Architecture toArchitecture(Napi::Value value) {
  const Fields fields(value);
  const std::string family = toText(fields["family"]);
  if (family == "kimi-k3") return toKimi(fields);
  if (family == "deepseek-v4") return toDeepSeek(fields);
  if (family == "decoder") return toDecoder(fields);
  fail("The model family ", family, " is unknown. Update the app.");
}

std::optional<DrafterArchitecture> toDrafter(Napi::Value value) {
  if (value.IsUndefined()) return std::nullopt;
  const Fields fields(value);
  return DrafterArchitecture{.taps = toList(fields["taps"], toSize),
                             .blockSize = fields.size("blockSize"),
                             .markovRank = fields.size("markovRank"),
                             .maskToken = fields.size("maskToken"),
                             .layers = fields.size("layers"),
                             .heads = fields.size("heads"),
                             .kvHeads = fields.size("kvHeads"),
                             .headWidth = fields.size("headWidth"),
                             .denseWidth = fields.size("denseWidth"),
                             .window = fields.size("window"),
                             .ropeTheta = toNumber(fields["ropeTheta"]),
                             .epsilon = fields.real("epsilon")};
}

ModelLayout toModelLayout(Napi::Value value) {
  const Fields fields(value);
  return {toArchitecture(fields["architecture"]), toList(fields["drives"], toDrive),
          toList(fields["layers"], toLayer), toDrafter(toObject(value)["drafter"])};
}

}  // namespace tributary
