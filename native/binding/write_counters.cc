#include "binding/write_counters.h"

#include "binding/values.h"

namespace tributary {
namespace {

Napi::Object secondsOf(Napi::Env env, const Tallies& tallies) {
  return toNumbers(env, {{"dense", tallies.compute.dense.seconds()},
                         {"experts", tallies.compute.experts.seconds()},
                         {"attention", tallies.compute.attention.seconds()},
                         {"expertWait", tallies.reads.expertWait.seconds()},
                         {"trunkWait", tallies.reads.trunkWait.seconds()},
                         {"other", tallies.other.seconds()}});
}

Napi::Object gpuOf(Napi::Env env, const Engine& engine) {
  const GpuTallies& tallies = engine.tallies().gpu;
  Napi::Object gpu = toNumbers(env, {{"wholeSteps", tallies.wholeSteps.load()},
                                     {"splitSteps", tallies.splitSteps.load()},
                                     {"refusedSteps", tallies.refusedSteps.load()},
                                     {"lostSequences", tallies.lostSequences.load()},
                                     {"submissions", tallies.submissions.load()},
                                     {"valueWaits", tallies.valueWaits.load()},
                                     {"copiedExpertBytes", tallies.copiedExpertBytes.load()},
                                     {"uploadSeconds", tallies.upload.seconds()},
                                     {"computeSeconds", tallies.compute.seconds()},
                                     {"downloadSeconds", tallies.download.seconds()},
                                     {"compileSeconds", tallies.compile.seconds()},
                                     {"waitSeconds", tallies.wait.seconds()}});
  const std::string failure = engine.placer().failure(), refusal = engine.placer().refusal();
  if (!failure.empty()) gpu.Set("failure", failure);
  if (!refusal.empty()) gpu.Set("refusal", refusal);
  return gpu;
}

}  // namespace

Napi::Object countersOf(Napi::Env env, Engine& engine) {
  const Tallies& tallies = engine.tallies();
  const ReadTallies& reads = tallies.reads;
  Napi::Object counters = toNumbers(env, {{"expertHits", reads.expertHits.load()},
                                          {"expertReads", reads.expertReads.load()},
                                          {"guesses", reads.guesses.load()},
                                          {"guessesUsed", reads.guessesUsed.load()},
                                          {"usefulBytes", reads.usefulBytes.load()},
                                          {"wiredBytes", engine.wiring().wiredBytes()}});
  counters.Set("suspended", engine.reader().suspended());
  counters.Set("wiringRefused", engine.wiring().refused());
  counters.Set("gpu", gpuOf(env, engine));
  counters.Set("seconds", secondsOf(env, tallies));
  counters.Set("memory", toNumbers(env, {{"trunk", reads.trunkMemory.load()},
                                         {"expertCache", reads.expertMemory.load()},
                                         {"sequences", tallies.sequenceMemory.load()},
                                         {"work", tallies.workMemory + tallies.gpu.memory}}));
  counters.Set("drives", toArray(env, engine.reader().counters(), [&](const DriveCounters& drive) {
                 Napi::Object object = toNumbers(env, {{"bytesRead", drive.bytesRead},
                                                       {"reads", drive.reads},
                                                       {"readSeconds", drive.readSeconds},
                                                       {"busySeconds", drive.busySeconds},
                                                       {"waitedSeconds", drive.waitedSeconds},
                                                       {"damagedChunks", drive.damagedChunks}});
                 object.Set("absent", drive.absent);
                 return object;
               }));
  return counters;
}

}  // namespace tributary
