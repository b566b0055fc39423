#include "storage/blob_reader.h"

#include <future>

#include "storage/read_sizes.h"
#include "support/region.h"
#include "testing/checks.h"
#include "testing/memory_drives.h"
#include "testing/random_weights.h"

namespace tributary {
namespace {

// One blob of 16 chunks.
struct ReaderRig {
  ReaderRig(size_t drives, size_t copies)
      : table(write(drives, copies)),
        reader(MemoryDrives::locations(drives), files, [this] { return interrupted.load(); }) {}

  BlobTable write(size_t drives, size_t copies) {
    LayerWriter writer(files, "weights.bin", drives, copies);
    writer.add(stored);
    return writer.table();
  }

  bool readsCorrectly() {
    std::vector<std::byte> target(stored.size());
    reader.await(reader.start(table.at(0), target.data(), Urgency::needed));
    return target == stored;
  }

  const std::vector<std::byte> stored = [] {
    Random random(1);
    return randomMatrix(random, Encoding::f32, 16, kAlignment / sizeof(float)).bytes;
  }();
  MemoryDrives files;
  std::atomic<bool> interrupted = false;
  BlobTable table;
  BlobReader reader;
};

TEST(BlobReader, FetchesEachDrivesRunInOneRead) {
  ReaderRig rig(4, 1);
  EXPECT_TRUE(rig.readsCorrectly());
  for (const DriveCounters& drive : rig.reader.counters()) {
    EXPECT_EQ(drive.reads, 1u);
    EXPECT_EQ(drive.bytesRead, rig.stored.size() / 4);
  }
}

TEST(BlobReader, NamesTheDamagedDrive) {
  ReaderRig rig(4, 1);
  rig.files.zeroReadsOf("drive2/");
  EXPECT_TRUE(failsWith("drive2 is damaged: weights.bin fails its checksum",
                        [&] { rig.readsCorrectly(); }));
  EXPECT_EQ(rig.reader.counters()[2].damagedChunks, 4u);
}

TEST(BlobReader, TriesABadReadAgain) {
  ReaderRig rig(1, 1);
  rig.files.beforeRead = [&, reads = 0](auto&&...) mutable {
    rig.files.zeroReadsOf(reads++ ? "" : "drive0");
  };
  EXPECT_TRUE(rig.readsCorrectly());
  EXPECT_EQ(rig.reader.counters()[0].bytesRead, 2 * rig.stored.size());
}

TEST(BlobReader, TakesDamagedOrAbsentChunksFromACopy) {
  ReaderRig rig(4, 2);
  rig.files.zeroReadsOf("drive0/");
  rig.files.setPlugged(2, false);
  EXPECT_TRUE(rig.readsCorrectly());
}

TEST(BlobReader, WaitsForAnAbsentDrive) {
  ReaderRig rig(2, 1);
  rig.files.setPlugged(1, false);
  auto read = std::async(std::launch::async, [&] { return rig.readsCorrectly(); });
  waitUntil([&] { return rig.reader.suspended(); });
  EXPECT_TRUE(rig.reader.counters()[1].absent);
  rig.files.setPlugged(1, true);
  EXPECT_TRUE(read.get());
  EXPECT_EQ(rig.reader.counters()[1].damagedChunks, 0u);
}

TEST(BlobReader, AWaitCanBeInterrupted) {
  ReaderRig rig(2, 1);
  rig.reader.setDrive(1, "");
  auto read = std::async(std::launch::async, [&] { return rig.readsCorrectly(); });
  waitUntil([&] { return rig.reader.suspended(); });
  rig.interrupted = true;
  EXPECT_THROW(read.get(), Interrupted);
}

TEST(BlobReader, AStalledDriveLeavesTheRestToItsMirror) {
  ReaderRig rig(2, 2);
  const auto bytesFrom = [&](size_t drive) { return rig.reader.counters()[drive].bytesRead; };
  rig.files.beforeRead = [&](const std::string& path, uint64_t) {
    if (path.starts_with("drive0"))
      waitUntil([&] { return bytesFrom(1) >= rig.stored.size() / 2; });
  };
  EXPECT_TRUE(rig.readsCorrectly());
  EXPECT_EQ(bytesFrom(0) + bytesFrom(1), rig.stored.size());
}

TEST(BlobReader, GuessesWaitForNeededReads) {
  ReaderRig rig(1, 1);
  constexpr size_t kNeeded = 2 * kReadsPerDrive;
  std::atomic<size_t> neededBefore = 0;
  rig.files.beforeRead = [&](const std::string&, uint64_t offset) {
    if (offset == 0) neededBefore = rig.reader.counters()[0].reads;
  };
  // Everything queues up while the drive is away.
  rig.reader.setDrive(0, "");
  std::vector<std::byte> target(rig.stored.size());
  std::vector<BlobReader::Read> reads;
  for (size_t chunk = 0; chunk <= kNeeded; ++chunk) {
    reads.push_back(rig.reader.start(rig.table.at(0), chunk, 1, &target[chunk * kAlignment],
                                     chunk == 0 ? Urgency::guessed : Urgency::needed));
  }
  rig.reader.setDrive(0, "drive0");
  waitUntil([&] { return rig.reader.settled(reads[0]); });
  EXPECT_GT(neededBefore, kNeeded - kGuessesPerDrive);
}

TEST(BlobTable, RefusesAnExtentOutsideItsBlob) {
  const uint32_t blobs[] = {kAlignment, 2}, checksums[] = {0, 0}, extents[] = {0, 0, 1, 2, 0};
  EXPECT_TRUE(failsWith("outside blob 0", [&] { BlobTable({"file"}, blobs, checksums, extents); }));
}

}  // namespace
}  // namespace tributary
