#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "storage/drive_files.h"
#include "storage/layout.h"

namespace tributary {

// Drives in memory, named "drive0" and so on, that can be damaged and unplugged.
class MemoryDrives : public DriveFiles {
 public:
  static std::string folderOf(size_t drive) { return "drive" + std::to_string(drive); }
  static std::vector<DriveLocation> locations(size_t drives);

  size_t read(const std::string& path, uint64_t offset, std::span<std::byte> target) override;
  bool exists(const std::string& path) override;

  // Returns the offset that the bytes got.
  uint64_t append(const std::string& path, std::span<const std::byte> bytes);
  void setPlugged(size_t drive, bool plugged);
  // Reads of paths that contain this return zeros; "" ends it.
  void zeroReadsOf(std::string part);

  // Runs on the reading thread before each read. Set it before any.
  std::function<void(const std::string& path, uint64_t offset)> beforeRead;

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<std::byte>> files_;
  std::set<std::string> unplugged_;
  std::string zeroed_;
};

// Stripes blobs over the drives, each chunk on `copies` of them.
class LayerWriter {
 public:
  LayerWriter(MemoryDrives& files, std::string name, size_t drives, size_t copies)
      : files_(files), name_(std::move(name)), drives_(drives), copies_(copies) {}

  // Returns the blob's number.
  size_t add(std::vector<std::byte> bytes);
  // Adds a blob that lies where an earlier one does.
  size_t repeat(size_t earlier);
  BlobTable table() const;

 private:
  MemoryDrives& files_;
  std::string name_;
  size_t drives_, copies_;
  std::vector<uint32_t> blobs_, checksums_, extents_;
};

}  // namespace tributary
