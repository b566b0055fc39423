#include "testing/memory_drives.h"

#include <algorithm>
#include <system_error>

#include "kernels/crc32c.h"
#include "support/region.h"

namespace tributary {

std::vector<DriveLocation> MemoryDrives::locations(size_t drives) {
  std::vector<DriveLocation> all;
  for (size_t drive = 0; drive < drives; ++drive) all.push_back({folderOf(drive), "marker", 1e9});
  return all;
}

size_t MemoryDrives::read(const std::string& path, uint64_t offset, std::span<std::byte> target) {
  if (beforeRead) beforeRead(path, offset);
  if (!exists(path)) throw std::system_error(ENOENT, std::generic_category());
  std::copy_n(files_.at(path).begin() + offset, target.size(), target.begin());
  const std::lock_guard lock(mutex_);
  if (!zeroed_.empty() && path.find(zeroed_) != path.npos) std::ranges::fill(target, std::byte{0});
  return target.size();
}

bool MemoryDrives::exists(const std::string& path) {
  const std::lock_guard lock(mutex_);
  return !unplugged_.contains(path.substr(0, path.find('/')));
}

uint64_t MemoryDrives::append(const std::string& path, std::span<const std::byte> bytes) {
  std::vector<std::byte>& file = files_[path];
  file.insert(file.end(), bytes.begin(), bytes.end());
  return file.size() - bytes.size();
}

void MemoryDrives::setPlugged(size_t drive, bool plugged) {
  const std::lock_guard lock(mutex_);
  if (plugged) {
    unplugged_.erase(folderOf(drive));
  } else {
    unplugged_.insert(folderOf(drive));
  }
}

void MemoryDrives::zeroReadsOf(std::string part) {
  const std::lock_guard lock(mutex_);
  zeroed_ = std::move(part);
}

size_t LayerWriter::add(std::vector<std::byte> bytes) {
  const uint32_t blob = blobs_.size() / 2, chunks = divideUp(bytes.size(), kAlignment);
  bytes.resize(chunks * kAlignment);
  blobs_.insert(blobs_.end(), {uint32_t{kAlignment}, chunks});
  checksums_.resize(checksums_.size() + chunks);
  checksumChunks(bytes.data(), kAlignment, std::span(checksums_).last(chunks));

  for (size_t part = 0; part < drives_; ++part) {
    const uint32_t first = chunks * part / drives_, count = chunks * (part + 1) / drives_ - first;
    for (size_t copy = 0; count > 0 && copy < copies_; ++copy) {
      const uint32_t drive = (blob + part + copy) % drives_;
      const auto run = std::span(bytes).subspan(first * kAlignment, count * kAlignment);
      const uint32_t page =
          files_.append(MemoryDrives::folderOf(drive) + "/" + name_, run) / kAlignment;
      extents_.insert(extents_.end(), {blob, drive, first, count, page});
    }
  }
  return blob;
}

size_t LayerWriter::repeat(size_t earlier) {
  const uint32_t blob = blobs_.size() / 2, chunks = blobs_[2 * earlier + 1];
  size_t firstChecksum = 0;
  for (size_t before = 0; before < earlier; ++before) firstChecksum += blobs_[2 * before + 1];
  blobs_.insert(blobs_.end(), {uint32_t{kAlignment}, chunks});
  for (size_t i = 0; i < chunks; ++i) checksums_.push_back(checksums_[firstChecksum + i]);
  for (size_t at = 0, end = extents_.size(); at < end; at += 5) {
    if (extents_[at] != earlier) continue;
    extents_.insert(extents_.end(),
                    {blob, extents_[at + 1], extents_[at + 2], extents_[at + 3], extents_[at + 4]});
  }
  return blob;
}

BlobTable LayerWriter::table() const {
  return BlobTable(std::vector(drives_, name_), blobs_, checksums_, extents_);
}

}  // namespace tributary
